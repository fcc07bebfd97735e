"""The watcher was an AI and died with the quota. Another stopped with the scheduler, and nobody noticed."""

from support.watching import BORN, cli, install, workflow


def test_jobs_notice_a_watch_that_has_gone_quiet(hosted, github):
    install(hosted, github)
    watch = workflow("{uses: OWNER/watchclock/actions/watch@v1}", "23 */6 * * *")
    hosted.commit("Add the watch", files={".github/workflows/watch.yml": watch}, date=BORN)
    hosted.push()
    # It needs no Claude and no credential for one: this environment has neither.
    assert cli(hosted.on_actions(workflow="watch"), "watch", "--alert", now="2026-10-01T00:30:00Z").code == 0

    cli(hosted.on_actions(run_id=2), "run", "nightly", "--alert", now="2026-10-02T03:05:00Z")
    assert github.issues() == []
    tick = cli(hosted.on_actions(run_id=3), "run", "nightly", "--alert", now="2026-10-03T03:05:00Z")
    [issue] = github.issues("open")
    assert (tick.json["outcome"], issue.title) == ("delivered", "watchclock: the watch has stopped running")

    cli(hosted.on_actions(workflow="watch"), "watch", "--alert", now="2026-10-03T06:30:00Z")
    assert issue.state == "closed"
