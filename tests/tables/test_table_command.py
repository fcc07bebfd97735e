"""`watchclock table`."""

import pytest

NOW = "2026-10-14T16:00:00Z"
CHORES = (
    "\ufeff# 定期作業\r\n| 作業 | 最終実施 | 次回 |\r\n|---|---|---|\r\n"
    "| 依存更新 | 2026/10/01 (#3) | 2026/10/14 |\r\n| 請求 | 2026/10/14 | 2026/10/14 |\r\n"
    "| 挨拶 | 済 | 2026/10/01 |\r\n| 週報 | 未 | 2026年10月15日 |\r\n"
)
DUE = ("table", "due", "t.md", "--due", "次回", "--done", "最終実施")
ZONES = {
    "utc": ((), {}, ["依存更新"]),
    "flag": (("--timezone", "Asia/Tokyo"), {"WATCHCLOCK_TIMEZONE": "UTC"}, ["依存更新", "週報"]),
    "a job's": ((), {"WATCHCLOCK_TIMEZONE": "Asia/Tokyo"}, ["依存更新", "週報"]),
}


@pytest.mark.parametrize(("flags", "env", "keys"), ZONES.values(), ids=ZONES)
def test_due_lists_rows_by_header(project, flags, env, keys):
    project.write("t.md", CHORES)
    result = project.watchclock(*DUE, *flags, now=NOW, env=env)
    assert (result.code, [row["作業"] for row in result.json["rows"]]) == (0, keys)


def test_set_keeps_the_other_bytes_the_mode_and_a_link(project):
    real = project.write("data/real.md", CHORES)
    real.chmod(0o640)
    (project.path / "t.md").symlink_to("data/real.md")
    result = project.watchclock("table", "set", "t.md", "週報", "最終実施=a=b|c", "次回=2026-10-22")
    assert result.json["rows"] == [{"作業": "週報", "最終実施": "a=b|c", "次回": "2026-10-22"}]
    assert project.read("data/real.md") == CHORES.replace("未 | 2026年10月15日", "a=b\\|c | 2026-10-22")
    assert (project.path / "t.md").is_symlink() and real.stat().st_mode & 0o777 == 0o640
    assert list(real.parent.iterdir()) == [real]


def test_no_edit_is_lost_when_several_run_at_once(project):
    # The long tail widens the moment between one's read and its write.
    project.write("t.md", "| n | v |\n|-|-|\n" + "".join(f"| {number} | |\n" for number in range(5000)))
    running = [project.start("table", "set", "t.md", number, "v=done") for number in range(4)]
    assert [project.finish(process).code for process in running] == [0] * 4
    assert project.read("t.md").count("done") == 4


MISTAKES = {
    "no such row": (("t.md", "週報告", "次回=x"), "Did you mean '週報'"),
    "one bad column of two": (("t.md", "週報", "次回=x", "最終=y"), "Did you mean '最終実施'"),
    "no equals sign": (("t.md", "週報", "次回"), "not COLUMN=VALUE"),
    "a column twice": (("t.md", "週報", "次回=x", "次回=y"), "given twice"),
    "no such file": (("u.md", "週報", "次回=x"), "u.md is not a file"),
}


@pytest.mark.parametrize(("args", "message"), MISTAKES.values(), ids=MISTAKES)
def test_a_mistake_changes_nothing(project, args, message):
    project.write("t.md", CHORES)
    result = project.watchclock("table", "set", *args)
    assert (result.code, project.read("t.md")) == (2, CHORES)
    assert message in result.stderr
