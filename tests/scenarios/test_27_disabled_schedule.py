"""GitHub disabled a public repository's schedule after 60 quiet days."""

from support.watching import checks, cli, install


def test_the_watch_warns_before_and_reports_after(hosted, github):
    nightly = install(hosted, github)
    tip = hosted.remote_git("rev-parse", "main")
    cli(hosted.on_actions(), "run", "nightly", now="2026-11-24T03:05:00Z")
    warned = cli(hosted, "watch", "--alert", now="2026-11-24T09:00:00Z")
    assert (warned.code, checks(warned, "waiting")) == (0, ["inactive"])
    assert "60-day limit" in github.issues("open")[0].title

    nightly.state = "disabled_inactivity"
    assert checks(cli(hosted, "watch", "--alert", now="2026-12-02T09:00:00Z")) == ["overdue", "disabled"]
    [issue] = github.issues("open")
    assert "gh workflow enable nightly.yml" in issue.body
    assert hosted.remote_git("rev-parse", "main") == tip
    assert all("/issues" in request.path for request in github.writes())
