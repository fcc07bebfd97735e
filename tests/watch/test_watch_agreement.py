"""The watch, the heartbeat and the gate tell one story, and their own errors reach a person."""

import pytest

from support.alerts import Desk
from support.watching import DAILY, World, checks, cli, install
from watchclock.base.problem import Problem

SOON, LATE, OVERDUE = "2026-10-01T03:30:00Z", "2026-10-01T06:00:00Z", "2026-10-03T00:00:00Z"


def titles(github):
    return [issue.title.removeprefix("watchclock: ") for issue in github.issues("open")]


@pytest.fixture
def paused(hosted, github):
    install(hosted, github)
    github.set_time(SOON)
    cli(hosted.on_actions(), "pause", "nightly", "--alert", now=SOON)
    return hosted


@pytest.mark.parametrize("flags", [[], ["--job", "nightly"]])
def test_a_paused_job_gets_no_heartbeat_alert(paused, github, flags):
    assert cli(paused, "heartbeat", "--author", "claude[bot]", "--alert", *flags, now=OVERDUE).code == 1
    assert titles(github) == ["nightly is paused"]


def test_a_heartbeat_of_another_job_is_still_raised(paused, github):
    cli(paused, "heartbeat", "--alert", "--job", "other", now=OVERDUE)
    assert len(titles(github)) == 2


def test_a_closed_pause_issue_is_a_resume_for_everybody_and_only_the_gate_records_it(paused, github):
    github.close_issue(1)
    assert cli(paused, "run", "nightly", "--dry-run", now=LATE).json["decision"] == "run"
    assert checks(cli(paused, "watch", "--alert", now=LATE), "waiting") == ["slot", "dispatch"]
    assert cli(paused, "run", "nightly", "--alert", now=LATE).json["outcome"] == "delivered"
    assert titles(github) == []


def test_a_resumed_job_that_no_tick_reaches_becomes_overdue(paused, github):
    github.close_issue(1)
    cli(paused, "watch", "--alert", now=OVERDUE)
    assert titles(github) == ["nightly has never started"]


def test_an_issue_that_an_app_closed_resumes_nothing(paused, github):
    github.close_issue(1, by="stale[bot]")
    assert checks(cli(paused, "watch", now=LATE), "waiting") == ["paused-manual"]


def test_a_broken_config_is_one_alert_until_it_is_corrected(hosted, github):
    hosted.config("alerts: {assignees: [ada]}\nwacth: {}\n")
    commands = [("watch",), ("heartbeat", "--max-age", "9000d")]
    assert [cli(hosted, *each, "--alert", now=now).code for now in (SOON, LATE) for each in commands] == [2] * 4
    [issue] = github.issues()
    assert ("wacth" in issue.body, issue.assignees) == (True, ["ada"])
    hosted.config("")
    assert (cli(hosted, "watch", "--alert", now=OVERDUE).code, issue.state) == (0, "closed")


def test_a_broken_config_that_ends_every_job_and_the_watch_is_one_issue(hosted, github):
    for name in "ab":
        install(hosted, github, name)
    commands = [("run", "a"), ("run", "b"), ("watch",)]
    for config, now, left in [("wacth: {}", SOON, 1), ("wacth: {}", LATE, 1), ("", OVERDUE, 0)]:
        hosted.config(config)
        for command in commands:
            cli(hosted.on_actions(), *command, "--alert", now=now)
        assert (len(github.issues()), len(titles(github))) == (1, left)


def test_a_source_that_errors_for_days_is_one_issue_in_one_zone(hosted, github):
    install(hosted, github, keys=f"{DAILY}\ntimezone: Asia/Tokyo\nwhen: {{command: 'exit 2'}}")
    for day in (2, 3, 5):
        cli(hosted.on_actions(run_id=day), "run", "nightly", "--alert", now=f"2026-10-0{day}T04:00:00Z")
        assert " UTC" not in github.issue(1).body
        cli(hosted, "watch", "--alert", now=f"2026-10-0{day}T09:00:00Z")
    assert (len(github.issues()), titles(github)) == (1, ["nightly ends with an error"])


def test_a_broken_config_holds_back_no_other_alert(hosted, github):
    hosted.config("alerts: [")
    result = cli(hosted, "alert", "raise", "backup")
    assert (result.code, titles(github), "config.yml" in result.stderr) == (0, ["backup needs attention"], True)


def test_a_heartbeats_wrong_input_is_an_alert_until_it_is_corrected(hosted, github):
    assert cli(hosted, "heartbeat", "--max-age", "six", "--alert", now=SOON).code == 2
    assert titles(github) == ["heartbeat ends with an error"]
    cli(hosted, "heartbeat", "--max-age", "1s", "--alert", now="2027-03-01")
    assert titles(github) == ["heartbeat sees no recent work"]


def test_a_fault_of_our_own_is_an_alert_too(hosted, github, monkeypatch):
    monkeypatch.setattr("watchclock.cli.watch.watch", lambda *_: 1 / 0)
    with pytest.raises(ZeroDivisionError):
        cli(hosted, "watch", "--alert")
    assert titles(github) == ["the watch ends with an error"]


@pytest.mark.parametrize("file", ["sound", "broken", "gone"])
def test_the_watch_leaves_a_ticks_error_alone(hosted, github, file):

    install(hosted, github)
    cli(hosted.on_actions(), "watch", "--alert", now=SOON)
    if file != "sound":
        hosted.write(".github/watchclock/nightly.md", "---\nshedule: x\n---\n")
    if file == "gone":
        (hosted.path / ".github/watchclock/nightly.md").unlink()
    desk = Desk(hosted.directory)
    desk.github, desk.env = github, dict(github.env)
    github.set_time(LATE)
    desk.report([Problem("job:nightly", "error", "nightly ends with an error", "A bad cell.", "", github.now())])
    cli(hosted, "watch", "--alert", "--dispatch=false", now=OVERDUE)
    assert (len(github.issues()), titles(github)) == (1, ["nightly ends with an error"])


def test_a_run_that_stays_queued_holds_back_no_dispatch():
    world = World().at(1, 0).run("queued")
    result = world.at(1, 6).watch()
    assert (list(result.dispatch), [problem.cause for problem in result.problems]) == (["nightly.yml"], ["stuck"])


def test_a_queued_run_that_a_later_one_went_past_is_no_problem_even_a_week_later(hosted, github):
    install(hosted, github, keys="schedule: '0 3 1 * *'")
    cli(hosted.on_actions(), "run", "nightly", now=SOON)
    github.add_run("nightly.yml", status="queued", at="2026-09-20T00:00:00Z")
    github.add_run("nightly.yml", at=SOON)
    github.faults.fail("POST", "/cancel$", status=409)
    result = cli(hosted, "watch", "--cancel", now="2026-10-08T00:00:00Z")
    assert (result.code, checks(result, "waiting")) == (0, ["stuck", "cancel"])
    assert "is still queued: GitHub refused" in result.json["findings"][-1]["summary"]


def test_an_alert_has_one_time_zone(tmp_path):
    desk = Desk(tmp_path)
    world = World(f"{DAILY}\ntimezone: Asia/Tokyo").at(4)
    desk.report(world.watch().problems)
    desk.wait(days=4)
    desk.recover("job:nightly")
    body = desk.github.issue(1).body.partition("-->")[2]
    assert (body.count(" JST"), body.count(" UTC")) == (3, 0)
