"""GitHub's cron ran 3 to 19 hours late, or never."""

from support.watching import checks, cli, install


def test_a_late_slot_is_dispatched_and_the_late_cron_does_not_repeat_it(hosted, github):
    install(hosted, github)
    late = cli(hosted.on_actions(workflow="watch"), "watch", "--alert", now="2026-10-01T05:10:00Z")
    assert (late.code, checks(late, "waiting")) == (0, ["slot", "dispatch"])
    [started] = github.runs
    assert (started.event, started.branch) == ("workflow_dispatch", "main")

    work = cli(hosted.on_actions("workflow_dispatch", started.id), "run", "nightly", now="2026-10-01T05:12:00Z")
    cron = cli(hosted.on_actions(run_id=7), "run", "nightly", now="2026-10-01T22:00:00Z")
    assert (work.json["outcome"], cron.json["reason"]) == ("delivered", "done")
    assert github.notifications == []


def test_a_tick_that_never_comes_is_one_issue_until_one_does(hosted, github):
    install(hosted, github)
    cli(hosted.on_actions(), "run", "nightly", now="2026-10-01T03:05:00Z")
    assert checks(cli(hosted, "watch", "--alert", now="2026-10-03T04:00:00Z")) == ["overdue"]
    [issue] = github.issues("open")
    cli(hosted.on_actions(run_id=7), "run", "nightly", "--alert", now="2026-10-03T05:00:00Z")
    assert issue.state == "closed"
