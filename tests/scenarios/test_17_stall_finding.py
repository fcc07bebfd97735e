"""A step hung until its timeout and left no log."""

from support.watching import checks, cli, install


def test_a_hung_run_is_found_and_cancelled_only_when_asked(hosted, github):
    install(hosted, github)
    hung = github.add_run(status="in_progress", at="2026-10-01T03:05:00Z")
    cli(hosted.on_actions(run_id=hung.id), "gate", "nightly", now="2026-10-01T03:05:00Z")
    watcher = hosted.clone().on_actions(run_id=7, workflow="watch")

    assert checks(cli(watcher, "watch", "--alert", now="2026-10-01T04:00:00Z")) == ["stuck"]
    assert hung.status == "in_progress"
    cli(watcher, "watch", "--cancel", now="2026-10-01T04:10:00Z")
    assert hung.conclusion == "cancelled"
    assert checks(cli(watcher, "watch", "--alert", now="2026-10-01T04:20:00Z")) == ["lost"]
    [issue] = github.issues()

    retry = cli(hosted.clone().on_actions(run_id=8), "run", "nightly", "--alert", now="2026-10-01T05:00:00Z")
    assert (retry.json["outcome"], issue.state) == ("delivered", "closed")
