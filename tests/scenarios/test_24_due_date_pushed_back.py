"""An agent could not do a chore, so it moved the due date to next month, and the table looked as if all was done."""

from support.service import audit

NOW = "2026-10-15T09:00:00Z"
TABLE = "| 作業 | 最終実施 | 次回 | メモ |\n|---|---|---|---|\n| 依存更新 | 2026/09/15 | 2026/10/15 | #12 |\n"
CHECK = {"path": "chores.md", "due": "次回", "done": "最終実施", "note": "メモ", "evidence_matches": r"#\d+"}


def test_the_moved_date_fails_and_an_honest_reason_passes(project):
    project.commit("Plan", {"chores.md": TABLE}, date="2026-09-15T00:00:00Z")

    project.watchclock("table", "set", "chores.md", "依存更新", "次回=2026/11/15")
    assert project.watchclock("table", "due", "chores.md", "--due", "次回", now=NOW).json["rows"] == []
    code, finding = audit(project, "table", CHECK, "--since", "1h", now=NOW)
    assert code == 1 and "moved from '2026/10/15' to '2026/11/15'" in finding["summary"]

    project.watchclock("table", "set", "chores.md", "依存更新", "次回=2026/10/15", "メモ=レジストリが停止中")
    code, finding = audit(project, "table", CHECK, "--since", "1h", now=NOW)
    assert (code, finding["evidence"]["rows"][0]["answer"]) == (0, "explained")
