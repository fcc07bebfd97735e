"""A failing job put 68 comments on one issue. Elsewhere each failure opened an issue, until alerts were turned off."""


def test_repeated_failures_notify_once(hosted, github):
    for day in range(1, 6):
        failure = ["--title", "The sync failed", "--body", f"Attempt {day} timed out"]
        assert hosted.watchclock("alert", "raise", "sync", *failure, now=f"2026-10-0{day}T03:00:00Z").code == 0
    [issue] = github.issues()
    assert "Attempt 5 timed out" in issue.body
    assert [notification.kind for notification in github.notifications] == ["opened"]

    hosted.watchclock("alert", "resolve", "sync", now="2026-10-06T03:00:00Z")
    assert issue.state == "closed"
    assert [comment.body.splitlines()[0] for comment in issue.comments] == ["Recovered after 5 days."]


def test_a_failure_that_the_next_try_mends_is_never_reported(hosted, github):
    job = "---\nschedule: '0 3 * * *'\nrun: test -n \"$SERVICE_IS_UP\"\n---\n"
    hosted.job("sync", job, date="2026-10-01T00:00:00Z")
    first = hosted.watchclock("run", "sync", "--alert", now="2026-10-01T03:05:00Z")
    second = hosted.watchclock("run", "sync", "--alert", now="2026-10-01T04:05:00Z", env={"SERVICE_IS_UP": "1"})
    assert (first.json["outcome"], second.json["outcome"]) == ("failed", "delivered")
    assert github.notifications == []
