import pytest

from support.model import write
from support.ticking import DAILY, DONE, RESEARCH, command, day, job_text, said, tick

MISTAKES = {
    "a wrong key": (job_text("expect: [{fiel: a}]"), {}, 2, "nightly.md:2: 'fiel' is not a kind of check"),
    "no claude": (job_text(), {"PATH": "/usr/bin:/bin"}, 2, "`claude` is not on PATH"),
    "no token": (job_text(RESEARCH, command("true")), {}, 3, "Set GITHUB_TOKEN or GH_TOKEN"),
}


@pytest.mark.parametrize("name", MISTAKES)
def test_a_mistake_gets_one_line_and_spends_nothing(project, name):
    text, env, code, message = MISTAKES[name]
    project.job("nightly", text)
    result = tick(project, env=env, json=False)
    assert (result.code, len(result.stderr.splitlines()), message in result.stderr) == (code, 1, True)
    assert project.ledger("nightly") == project.ledger("nightly", local=True) == []


@pytest.mark.parametrize(
    ("args", "message"),
    [(["run"], "No job was given"), (["run", "x"], "There is no job 'x'"), (["settle", "x"], "No gate has run"),
     (["run", "x", "-C", ".."], "not in a git repository"), (["run", "x", "--now", "soon"], "'soon' is not a date")],
)  # fmt: skip
def test_wrong_usage(project, args, message):
    result = project.watchclock(*args)
    assert (result.code, message in result.stderr) == (2, True)


def test_a_dry_run_shows_everything_and_changes_nothing(hosted, github):
    hosted.job("nightly", job_text(DAILY, RESEARCH, "limits: {turns: 7}", prompt="Report on {{ date }}."))
    before = hosted.git("for-each-ref"), hosted.remote_git("for-each-ref")
    answer = tick(hosted, day(1), "--dry-run", "--alert").json
    assert (answer["decision"], answer["prompt"]) == ("run", "Report on 2026-10-01.")
    assert answer["args"][answer["args"].index("--max-turns") + 1] == "7"
    assert "RESULT done=" in answer["house_rules"]
    assert "PreToolUse" in answer["settings"]["hooks"]
    assert (hosted.git("for-each-ref"), hosted.remote_git("for-each-ref")) == before
    assert (github.writes(), list((hosted.directory / "tmp").iterdir())) == ([], [])


def test_only_a_dry_run_goes_on_with_nowhere_to_publish(project):
    project.job("nightly", job_text(DAILY, "publish: {as: pr}", "limits: {open_prs: 1}", prompt="Report."))
    project.git("remote", "remove", "origin")
    dry, real = tick(project, day(1), "--dry-run"), tick(project, day(1))
    assert (dry.code, dry.json["prompt"], real.code) == (0, "Report.", 2)
    assert all("no remote `origin`" in result.stderr for result in (dry, real))
    assert "leaves out `limits.open_prs`" in dry.stderr


def test_an_alert_that_cannot_be_delivered_is_said(hosted, github):
    hosted.job("nightly", job_text(command("false"), "limits: {attempts: 1}"))
    github.permissions["issues"] = "read"
    result = tick(hosted, None, "--alert")
    assert (result.code, [finding["check"] for finding in result.json["findings"]]) == (1, ["alert"])


def test_a_slot_that_ends_undelivered_alerts_and_a_delivery_closes_it(hosted, github):
    hosted.job("nightly", job_text(DAILY, command("test -e $HOME/mended")))
    tick(hosted, day(1), "--alert")
    assert github.issues() == []
    tick(hosted, day(2), "--alert")
    assert [issue.title for issue in github.issues("open")] == ["watchclock: nightly has a failing command"]
    (hosted.home / "mended").touch()
    tick(hosted, day(2, "04:00"), "--alert")
    assert github.issues("open") == []


def test_the_stop_hook_sends_the_agent_back_with_what_is_missing(project, claude, model):
    project.env |= claude.env
    project.job("nightly", job_text("expect: [{file: {path: report.md, changed: true}}]"))
    model.script(DONE, write(project.path / "report.md", "Findings"), DONE)
    assert said(tick(project)) == "delivered"
    assert "report.md" in model.requests[1].text


def test_repairs_count_down(project, claude, model):
    project.env |= claude.env
    project.job("nightly", job_text("expect: [{file: report.md}]", "limits: {repairs: 1}"))
    model.script(DONE, write(project.path / "other.md", "x"), DONE)
    assert (said(tick(project)), len(model.requests)) == ("failed missing-artifact", 3)


def test_an_agent_that_stops_with_a_reason_is_not_sent_back_or_tried_again(hosted, github, claude, model):
    hosted.env |= claude.env
    hosted.job("nightly", job_text(DAILY, RESEARCH))
    model.script('RESULT done=0 stopped=1 reason="@octocat の承認が必要"')
    assert [said(tick(hosted, day(1, clock), "--alert")) for clock in ("03:10", "09:00")] == ["stopped", "skip done"]
    (issue,) = github.issues("open")
    assert (len(model.requests), "の承認が必要" in issue.body, "@octocat" in issue.body) == (1, True, False)


def test_what_the_stop_hooks_checks_write_is_not_the_agents_work(project, claude, model):
    project.env |= claude.env
    project.job("nightly", job_text("publish: {as: push}", "expect: [{command: 'date +%N > report.txt'}]"))
    model.script(DONE, DONE, write("notes.md", "Findings"), DONE)
    assert said(tick(project)) == "delivered"
    assert project.remote_git("diff", "--name-only", "main^", "main") == "notes.md"


def test_a_broken_gate_leaves_no_earlier_success_for_settle_to_repeat(project):
    project.job("nightly", job_text('when: {command: "cat items || exit 2"}', command("true")))
    project.write("items", "a\n")
    project.watchclock("gate", "nightly")
    assert said(project.watchclock("gate", "nightly", env={"WATCHCLOCK_PAUSED": "1"})) == "skip paused"
    assert said(project.watchclock("settle", "nightly", "--status", "success")) == "delivered"
    (project.path / "items").unlink()
    assert [project.watchclock(half, "nightly").code for half in ("gate", "settle")] == [3, 2]
