import json
from datetime import timedelta

import pytest

from support.github import BOT
from support.scoped_checks import CLAUDE, LONG_AGO

NO_WAIT = "pr: {min: 0}"  # Counts, and never waits for a list.


def found(result):
    return [pull["number"] for pull in result.json["findings"][0]["evidence"]["found"]]


def test_off_actions_the_window_is_a_day_and_anybody_counts(hosted, github):
    for hours in (30, 2):
        github.add_pull(at=github.now() - timedelta(hours=hours))
    assert found(hosted.watchclock("audit", "--expect", "pr")) == [2]
    assert found(hosted.watchclock("audit", "--expect", "pr", "--since", "2d")) == [2, 1]
    assert github.writes() == []


def test_on_actions_the_window_opens_with_the_run_or_else_with_the_checkout(hosted, github):
    github.add_run(run_id=1001, status="in_progress", at=github.now() - timedelta(minutes=10))
    for minutes in (20, 5, 0):
        github.add_pull(author=BOT, at=github.now() - timedelta(minutes=minutes))
    github.add_pull()
    assert found(hosted.on_actions().watchclock("audit", "--expect", NO_WAIT)) == [3, 2]
    github.private, github.permissions["actions"] = True, "none"
    assert found(hosted.watchclock("audit", "--expect", NO_WAIT)) == [3]


def test_a_shallow_checkout_whose_origin_holds_a_revoked_token(hosted, github):
    hosted.commit(files={"old.md": "a"}, date=LONG_AGO)
    hosted.push()
    runner = hosted.clone(depth=1).on_actions()
    runner.commit(files={"report.md": "a"}, author=CLAUDE)
    runner.push()
    runner.git("remote", "set-url", "origin", hosted.url.replace("://", "://x-access-token:revoked@"))
    github.private, github.permissions["contents"] = True, "read"
    expect = "[commit, file: {path: report.md, changed: true}, file: {path: old.md, changed: true}]"
    result = runner.watchclock("audit", "--expect", expect)
    assert [finding["status"] for finding in result.json["findings"]] == ["ok", "ok", "failed"]
    assert runner.outputs()["status"] == "failed"


def test_an_audit_in_a_later_job_sees_what_the_run_pushed(hosted, github):
    github.add_run(run_id=1001, status="in_progress", at=github.now() - timedelta(minutes=10))
    for minutes, name, author in [(20, "old", CLAUDE), (5, "report", CLAUDE), (3, "theirs", "octocat")]:
        github.git.commit("main", {f"{name}.md": "a"}, author=author, date=github.now() - timedelta(minutes=minutes))
    expect = json.dumps([{"file": {"path": f"{name}.md", "changed": True}} for name in ("old", "report", "theirs")])
    result = hosted.clone(depth=1).on_actions().watchclock("audit", "--expect", expect)
    assert [finding["status"] for finding in result.json["findings"]] == ["failed", "ok", "failed"]


def test_every_expect_counts_and_the_usual_spellings_work(hosted, github):
    github.add_pull(head="docs")
    expects = ["file: new.md", f"file: {hosted.path}/README.md", "pr: true", "commit: {branch: origin/docs}"]
    result = hosted.watchclock("audit", *(f"--expect={text}" for text in expects))
    assert [finding["status"] for finding in result.json["findings"]] == ["failed", "ok", "ok", "ok"]


def test_the_execution_file_explains_a_failure_and_changes_no_verdict(project):
    log = [{"type": "result", "subtype": "error_max_turns", "is_error": True, "num_turns": 9, "session_id": "s"}]
    project.write("log.json", json.dumps(log))
    result = project.watchclock("audit", "--expect", "file: new.md", "--execution-file", "log.json")
    assert (result.code, result.json["findings"][0]["evidence"]["ending"]["cause"]) == (1, "max-turns")
    for path in ("log.json", "absent.json"):
        assert project.watchclock("audit", "--expect", "file: README.md", "--execution-file", path).code == 0


def test_an_alert_opens_and_closes(hosted, github):
    hosted.write("checks.yml", "\ufeffexpect:\r\n  - file: new.md\r\n")
    assert hosted.watchclock("audit", "--expect", "checks.yml", "--alert").code == 1
    assert [issue.state for issue in github.issues()] == ["open"]
    hosted.write("new.md", "a")
    github.advance(seconds=5)
    assert hosted.watchclock("audit", "--expect", "checks.yml", "--alert", now=github.now()).code == 0
    assert [issue.state for issue in github.issues()] == ["closed"]


COMMANDS = {
    "audit": (["audit", "--expect", "file: new.md"], ["audit", "--expect", "file: README.md"]),
    "heartbeat": (["heartbeat", "--max-age", "1d"], ["heartbeat", "--max-age", "9000d"]),
}


@pytest.mark.parametrize(("failing", "passing"), COMMANDS.values(), ids=COMMANDS)
def test_an_alert_that_cannot_be_delivered_is_an_error(hosted, github, failing, passing):
    github.private = True
    reader, blind = ({"GITHUB_TOKEN": github.add_token(BOT, issues=access)} for access in ("read", "none"))
    result = hosted.on_actions().watchclock(*failing, "--alert", env=reader)
    assert (result.code, result.json["status"]) == (3, "failed")
    assert "::error" in result.stderr and "issues: write" in result.stderr and "No alert" in hosted.summary()
    assert hosted.watchclock(*failing, "--alert=auto", env=reader).code == 1
    assert [hosted.watchclock(*passing, "--alert", env=token).code for token in (reader, blind)] == [0, 0]

    assert hosted.watchclock(*failing, "--alert").code == 1
    github.advance(seconds=5)
    flags = ("--alert", "--alert=auto")
    assert [hosted.watchclock(*passing, flag, env=reader, now=github.now()).code for flag in flags] == [3, 0]


def test_an_alert_with_nowhere_to_go_is_an_error(project):
    result = project.watchclock("audit", "--expect", "file: new.md", "--alert")
    assert result.code == 3 and "GITHUB_TOKEN" in result.stderr


MISUSE = {
    "no check": (["--expect", ""], 2, "nothing could fail"),
    "the agent's word alone": (["--expect", "result"], 2, "proves nothing"),
    "a file that is not there": (["--expect", "checks.yml"], 2, "checks.yml cannot be read"),
    "a since that is no time": (["--expect", "pr", "--since", "lately"], 2, "'lately'"),
    "no token": (["--expect", "pr"], 3, "GITHUB_TOKEN"),
}


@pytest.mark.parametrize(("arguments", "code", "words"), MISUSE.values(), ids=MISUSE)
def test_misuse(project, arguments, code, words):
    result = project.watchclock("audit", *arguments, json=False)
    assert result.code == code and words in result.stdout + result.stderr
