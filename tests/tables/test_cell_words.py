"""What people write in a schedule's cells. The source, the check and the command read it alike."""

import json
from datetime import UTC, datetime

import pytest
from click.testing import CliRunner

from support.looking import look, start_run
from watchclock.cli.table import command
from watchclock.tables.due_rows import rows_to_work_on
from watchclock.tables.rows import set_cells

NOW = "2026-10-15T09:00:00Z"
COLUMNS = {"due": "Due", "done": "Sent"}
NOT_YET = [
    "Not started", "To do", "To-Do", "TODO", "Draft", "**draft**", "not yet sent", "Not done yet", "Unpublished",
    "🔴 Not started", "⬜ To do", "(pending)", "Backlog", "Planned", "Open", "No", "FALSE", "[ ]", "☐", "&nbsp;",
    "<!-- date -->", "未", "【未】", "未着手", "未完了", "未送信", "まだ", "下書き", "これから", "送信待ち", "ＴＯＤＯ",
    "Yet to start", "None yet", "無し", "作成予定",
]  # fmt: skip
DONE = [
    "2026-10-02", "2026/10/2 (#3)", "10/2", "10月2日", "Oct 2", "https://example.com/draft/1", "[mail](out/a.md)",
    "#12", "abc1234", "✅", "✔️", "[x]", "x", "○", ":white_check_mark:", "Done", "done.", "Sent to 3 lists",
    "Yes", "OK",
    "✅ Published", "~~Draft~~ Sent", "Done (from the draft)", "済", "済み",
    "送信済", "対応完了", "10/2 済", "済（予定通り）", "Written", "２０２６年１０月２日", "2026-10-02 by Bob",
]  # fmt: skip
UNCLEAR = [
    "In progress", "WIP", "On hold", "Blocked by #12", "Cancelled", "Skip", "failed", "Failed 2026-10-02", "Bob", "?",
    "done?", "Almost done", "Done except Bob", "Not needed", "Scheduled for 2026-10-20", "~~2026-10-02~~", "×", "△",
    "Complete rewrite needed", "Yes, later", "Sent tomorrow", "完了していない",
    "Started 2026-10-02", "Deferred to Oct 20", "by 10/20", "Rejected #12", "10/2 着手",
    "対応中", "保留", "中止", "予約済み", "完了予定", "10/20 予定", "一部完了", "未送信（10/2 確認）", "[ ] sent",
]  # fmt: skip
PLANS_AND_EXCUSES = [
    "To be sent 2026-10-20", "Tentative 10/20", "Missed 10/2", "needs #12", "Open #12", "Sent: no", "OK to send",
    "10/20 頃", "10/20（仮）", "10/2 差し戻し", "完了見込 10/20",
]  # fmt: skip
DUE_CELLS = {
    "quiet": ["済", "Done", "✅", "2026-10-01 済", "-", "Due", "~~2026-10-01~~ 2026-11-01"],
    "named": ["TBD", "未定", "ASAP", "next week", "10/1", "2026-02-30", "03/04/2026", "#12", "2026-10-01 予定"],
}


def table(*rows):
    return "| Name | Due | Sent |\n|-|-|-|\n" + "".join(f"| {' | '.join(row)} |\n" for row in rows)


ROWS = [(f"row {cell}", "2026-10-01", cell) for cell in NOT_YET + DONE + UNCLEAR]
ROWS += [(f"due {cell}", cell, "") for cells in DUE_CELLS.values() for cell in cells]
ROWS += [("later", "2026-11-01", "On hold"), ("sent with no date", "TBD", "Done")]
DUE = [f"row {cell}" for cell in NOT_YET]
NAMED = [f"row {cell}" for cell in UNCLEAR] + [f"due {cell}" for cell in DUE_CELLS["named"]]


def items(text):
    return rows_to_work_on(
        text.encode(), "t.md", **COLUMNS, key=None, recurring=False, now=datetime(2026, 10, 15, tzinfo=UTC)
    )


def test_the_source():
    found = items(table(*ROWS))
    assert [row.key for row in found.rows] == DUE
    assert [row.key for row in found.passed_over] == NAMED


def test_a_date_or_a_link_in_a_plan_or_an_excuse_is_not_done():
    found = items(table(*((cell, "2026-10-01", cell) for cell in PLANS_AND_EXCUSES)))
    assert [row.key for row in found.passed_over] == PLANS_AND_EXCUSES


def test_the_command(tmp_path):
    (tmp_path / "t.md").write_text(table(*ROWS))
    words = ["due", "t.md", "--due", "Due", "--done", "Sent", "-C", str(tmp_path), "--now", NOW, "--json"]
    answer = json.loads(CliRunner().invoke(command, words).stdout)
    assert [row["Name"] for row in answer["rows"]] == DUE
    assert [row["key"] for row in answer["passed_over"]] == NAMED


def test_the_check(project):
    project.commit("Plan", {"t.md": table(*ROWS)}, date="2026-10-01T00:00:00Z")
    evidence = look(project, "table", {"path": "t.md", **COLUMNS}, NOW).evidence
    assert [row["key"] for row in evidence["rows"]] == DUE
    assert [row["key"] for row in evidence["passed_over"]] == NAMED


@pytest.mark.parametrize("word", ["Not started", "⬜ To do", "下書き"])
def test_a_word_for_not_yet_is_stamped_over(word):
    stamped = set_cells(table(("a", "2026-10-01", word)).encode(), "t.md", "a", {"Sent": "x"}, where={"Sent": word})
    assert stamped.decode() == table(("a", "2026-10-01", "x"))


ANSWERS = {
    "Done": ("ok", "Skipped 1 row. 'b' at t.md:4"),
    "To do": ("failed", "no new reason"),
    "failed": ("failed", "neither a date nor a word for done"),
}


@pytest.mark.parametrize(("word", "expected"), ANSWERS.items())
def test_in_a_run_only_a_word_for_done_is_done_and_an_old_fault_fails_nothing(project, word, expected):
    project.write("t.md", table(("a", "2026-10-01", "Draft"), ("b", "TBD", "")))
    scope = start_run(project, NOW, "a")
    project.write("t.md", table(("a", "2026-10-01", word), ("b", "TBD", "")))
    finding = look(project, "table", {"path": "t.md", **COLUMNS}, NOW, scope=scope)
    assert finding.status == expected[0] and expected[1] in finding.summary
