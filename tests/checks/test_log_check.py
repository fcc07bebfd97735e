"""The `log` check."""

import pytest

from support.looking import look, start_run
from watchclock.base.errors import UsageError

NOW = "2026-10-15T09:00:00Z"
OLD = "2026-10-01 08:00:00 ERROR disk full\n"


def check(project, text, **options):
    project.write("run.log", text)
    return look(project, "log", {"path": "run.log", "max_age": "2h", **options}, NOW)


SPELLINGS = {
    "iso": (OLD + "2026-10-15T08:00:00Z ok\n", {}),
    "offset and fraction": (OLD + "2026-10-15 17:00:00,000 +0900 ok", {}),
    "crlf, bom and empty lines": ("\ufeff" + (OLD + "[2026/10/15 08:00] ok\n\n\n").replace("\n", "\r\n"), {}),
    "japanese": ("２０２６年１０月１５日（木）　１７時００分　成功\n", {"timezone": "Asia/Tokyo"}),
    "level first, in colour": (OLD + "\x1b[32mINFO\x1b[0m 2026-10-15 08:00:00 ok\n", {}),
    "inside a sentence": ("Finished at 2026-10-15 08:00\n", {}),
    "other dates in the body": ("2026-10-15 08:00 ok\nnext run: 2026-10-16 08:00\n  2026-01-01 archived\n", {}),
    "markdown headings": ("# Log\n## Run of 2026-10-15 08:00\n- 2026-10-20 is next\n", {}),
    "markdown list": ("# Since 2026-01-01\n- **2026-10-15 08:00** ok\n", {}),
    "markdown table": ("| Job | At |\n|-|-|\n| docs | 2026-10-15 08:00 |\n", {}),
    "json lines": ('{"msg": "sent 2026-01-01", "time": "2026-10-15T08:00:00Z"}\n', {}),
    "date": ("Thu Oct 15 17:00:00 JST 2026 ok\n", {}),
    "date in Britain": ("Thu 15 Oct 08:00:00 UTC 2026 ok\n", {}),
    "date in Japan": ("2026年 10月 15日 木曜日 17:00:00 JST ok\n", {}),
    "as in a file's name": ("20261015-080000 ok\n", {}),
    "mail": ("Thu, 15 Oct 2026 08:00:00 GMT ok\n", {}),
    "web server": ('host - - [15/Oct/2026:17:00:00 +0900] "GET /"\n', {}),
    "no failures counted": ("2026-10-15 08:00 PASSED=3 FAILED=0, 0 errors\n", {}),
    "stray bytes": (b"2026-10-15 08:00 \xff\n", {}),
    "own format": ("[15.10.26 08h00] ok\n", {"time_format": "%d.%m.%y %Hh%M"}),
    "no year": ("Oct 15 08:00:00 host job: ok\n", {"time_format": "%b %e %T"}),
    "a format by name": (OLD + "2026-10-15T08:00:00Z status=ok\n", {"time_format": "ISO-8601"}),
    "a zone by name": ("2026-10-15 17:00 JST ok\n", {"time_format": "%F %R %Z"}),
    "an offset with a colon": ("2026-10-15T17:00:00+09:00 ok\n", {"time_format": "%FT%T%:z"}),
    "seconds since 1970": ("1792051200 ok\n", {"time_format": "%s"}),
}


@pytest.mark.parametrize(("text", "options"), SPELLINGS.values(), ids=SPELLINGS)
def test_every_spelling_gives_the_same_age(project, text, options):
    finding = check(project, text, **options)
    assert (finding.status, finding.evidence.get("age_seconds")) == ("ok", 3600), finding


VERDICTS = {
    "stale": ("2026-10-15 06:00 ok\n", {}, "failed", "3 hours old"),
    "stale, within grace": ("2026-10-15 06:00 ok\n", {"since": "1h", "grace": "2h"}, "waiting", "time until"),
    "before since": ("2026-10-15 06:00 ok\n", {"max_age": None, "since": "1h"}, "failed", "no entry since"),
    "a bare date covers its day": ("2026-10-15 ok\n", {}, "ok", "no failure"),
    "failure below the date": ("2026-10-15 08:00 start\nTraceback (most recent call last):\n", {}, "failed", "Trace"),
    "a status field": ("2026-10-15 08:00 status=failed\n", {}, "failed", "status=failed"),
    "a status in JSON": ('{"ts": "2026-10-15T08:00:00Z", "status": "error"}\n', {}, "failed", "reports a failure"),
    "a status in a list": ("## 2026-10-15\n- **Status:** failed\n", {}, "failed", "Status"),
    "a cell": ("| At | Result |\n|-|-|\n| 2026-10-15 08:00 | 失敗 |\n", {}, "failed", "失敗"),
    "a column's name": ("at,status,error\n2026-10-15 08:00,done,\n", {}, "ok", "no failure"),
    "own failure": ("## 2026-10-15\n結果: 失敗\n", {"failure": "^結果: 失敗"}, "failed", "失敗"),
    "future": (OLD + "2026-10-15 17:00 ok\n", {}, "unknown", "in the future"),
    "ambiguous": (OLD + "10/11/2026 08:00 ok\n", {}, "unknown", "ambiguous"),
    "no dates": ("ok\n", {}, "unknown", "has a date"),
    "empty": ("\n", {}, "failed", "is empty"),
    "missing": ("", {"path": "other.log"}, "failed", "does not exist"),
    "a secret": ("2026-10-15 08:00 ERROR ghp_" + "a" * 36, {}, "failed", "ERROR ***"),
}


@pytest.mark.parametrize(("text", "options", "status", "words"), VERDICTS.values(), ids=VERDICTS)
def test_the_last_entry_decides(project, text, options, status, words):
    finding = check(project, text, **options)
    assert finding.status == status and words in finding.summary, finding


def log(*lines):
    return "".join(f"2026-10-15 {line}\n" if line[0].isdigit() else f"{line}\n" for line in lines)


RUNS = {
    "an error, then the closing line": (log("08:00:00 ERROR: upload refused", "08:00:01 finished"), "failed"),
    "in Japanese": (log("08:00:00 処理開始", "08:00:09 送信に失敗しました", "08:30:00 処理終了"), "failed"),
    "a long run": (log("07:10 run started", "07:11 ERROR x", "07:50 step 2 done", "08:30 run finished"), "failed"),
    "a step that starts": (
        log("08:00:00 sync started", "08:00:01 ERROR", "08:00:02 starting rm", "08:00:03 end"),
        "failed",
    ),
    "minutes before the closing line": (log("08:00 ERROR x", "08:04 finished"), "failed"),
    "output above its closing line": (log("07:00 finished", "API Error: 401", "08:00 finished"), "failed"),
    "the same in a first run": (log("API Error: 401", "08:00 finished"), "failed"),
    "a good run after it": (log("07:00:00 ERROR x", "07:00:01 finished", "08:00:00 sent", "08:00:01 finished"), "ok"),
    "a retry at once": (log("08:00:00 start", "08:00:01 ERROR x", "08:00:05 start", "08:00:06 finished"), "ok"),
    "a retry with no start": (log("08:00:00 ERROR x", "08:00:01 finished", "08:00:20 finished"), "ok"),
    "one line a run": (log("08:00 ERROR x", "08:05 ok"), "ok"),
    "a server that recovered": (log("05:00 server started", "06:00 ERROR x", "07:00 synced 3", "08:00 synced 5"), "ok"),
    "an earlier run's details": (log("07:00 done", "  ERROR x", "08:00 done"), "ok"),
    "two sections of a day": ("## 2026-10-15 08:00\nERROR\n## 2026-10-15 08:00\nok\n", "ok"),
}


@pytest.mark.parametrize(("text", "status"), RUNS.values(), ids=RUNS)
def test_the_whole_last_run_is_judged_and_no_earlier_one(project, text, status):
    assert check(project, text).status == status


LAST_WORDS = [
    "API Error: 401 {}", "Invalid API key · Please run /login", "Credit balance is too low", "Execution error",
    "You've hit your limit · resets 3pm", "Claude AI usage limit reached|1792051200", "Error: Reached max turns (5)",
    '{"type":"result","subtype":"success","is_error":true,"num_turns":1}', "job.sh: line 3: claude: command not found",
    "/bin/sh: 1: claude: not found", "env: node: No such file or directory", "./job.sh: Permission denied", "Killed",
    "Segmentation fault (core dumped)", "fatal: not a git repository", "error: failed to push some refs",
    "[INFO] Invalid API key", "  ⎿ API Error: 529", "zsh:1: no such file or directory: ./job",
    "KeyError: 'a'", "npm ERR! code 1", "curl: (6) Could not resolve host", "exit=1", "exited with code 137",
    "bash: claude: コマンドが見つかりません", "エラー: 接続できません", "異常終了しました", "終了コード: 1",
    "Unable to connect to API (ConnectionRefused)", "There's an issue with the selected model (x).", "Bus error",
    "This organization has been disabled.", "! [rejected] main -> main", "gh: Bad credentials (HTTP 401)",
    "ssh: connect to host x port 22: Connection refused", "rsync error: some files (code 23)", "Exceeded USD budget",
    "Usage limit reached", "Failed to push", "Upload failed: timeout", "送信失敗", "  fatal: no", '{"exit_code": 1}',
    "Host key verification failed.", "tee: x: Disk quota exceeded", "finished with errors", "- 結果: 失敗",
]  # fmt: skip
HARMLESS = [
    "exit=0", "exit code 0", "error: none", "エラー: なし", "失敗: 0件", "Fixed the KeyError: it was a typo",
    "Documented API Error handling", "2 pages not found in the index", "Killed 3 stale sessions",
    "no ERROR found", "3 passed, 0 failed", "failed: 0", "nothing failed", "WARN failed to fetch", "Fixed failed tests",
    "Failed to fetch, retrying", "Permission denied errors are now handled",
]  # fmt: skip


def test_the_usual_last_words_of_claude_and_the_shell(project):
    def verdicts(line):
        return {check(project, log(*lines)).status for lines in (["08:00 start", line], [f"08:00 {line}"])}

    assert [line for line in LAST_WORDS if verdicts(line) != {"failed"}] == []
    assert [line for line in HARMLESS if verdicts("- " * line[0].isdigit() + line) != {"ok"}] == []


def test_a_job_is_judged_by_what_it_added(project):
    failed = log("08:59:58 ERROR x")
    project.write("run.log", failed)
    scope = start_run(project, NOW)
    project.write("run.log", failed + log("08:59:59 sent"))
    assert look(project, "log", "run.log", NOW, scope=scope).status == "ok"
    project.write("run.log", failed + log("08:00 ERROR y", "08:59:59 ok"))
    assert "ERROR y" in look(project, "log", "run.log", NOW, scope=scope).summary


def test_only_the_end_of_a_huge_log_is_read(project):
    with project.write("run.log", "").open("r+b") as file:
        file.seek(2**32)  # A hole: 4 GB that take no room.
        file.write(b"\n2026-10-15 08:00 ok\n")
    assert look(project, "log", "run.log", NOW).status == "ok"
    (project.path / "run.log").unlink()


def test_an_earlier_runs_entry_is_not_this_runs(project):
    project.write("run.log", "2026-10-15 08:59 ok\n")
    scope = start_run(project, NOW)
    assert "added nothing" in look(project, "log", "run.log", NOW, scope=scope).summary
    project.write("run.log", "2026-10-15 08:59 ok\n2026-10-15 09:00 ok\n")
    assert look(project, "log", "run.log", NOW, scope=scope).status == "ok"


@pytest.mark.parametrize("time_format", ["YYYY-MM-DD", "%H:%M", "%d %Q", "%d %d"])
def test_a_format_that_reads_no_date_is_refused(project, time_format):
    with pytest.raises(UsageError, match="not a format for a date"):
        check(project, "", time_format=time_format)
