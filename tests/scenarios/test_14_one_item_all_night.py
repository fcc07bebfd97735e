"""One item was picked all night: $313. Attempts per item, budgets and the breaker each end such a loop."""

from support.ticking import DONE, command, day, job_text, said, tick

HOURLY = 'schedule: "7 * * * *"'


def test_an_item_runs_out_of_attempts_and_blocks_no_other(hosted, github):
    keys = (
        'when: {command: "echo bad; echo good"}',
        command('test "$WATCHCLOCK_ITEM" = good'),
        "limits: {attempts: 2}",
    )
    hosted.job("nightly", job_text(HOURLY, *keys))
    results = [tick(hosted, day(1, f"0{hour}:10"), "--alert") for hour in range(4)]
    assert [result.json["items"] for result in results] == [["bad"], ["bad"], ["good"], []]
    assert ["bad" in issue.body for issue in github.issues("open")] == [True]


def test_the_budget_pauses_a_job_on_a_subscription_too(hosted, github, claude, model):
    hosted.env |= claude.subscription_env
    hosted.job("nightly", job_text(HOURLY, "limits: {usd_per_day: 0.001}"))
    model.script(DONE)
    answers = [said(tick(hosted, day(1, f"0{hour}:10"), "--alert")) for hour in range(3)]
    assert answers == ["unverified", "skip paused", "skip paused"]
    assert (len(model.requests), len(github.notifications)) == (1, 1)


def test_the_breaker_pauses_until_its_issue_is_closed(hosted, github):
    hosted.job("nightly", job_text(HOURLY, "expect: [{file: never.md}]", "limits: {attempts: 1, failures: 2}"))

    def attempt(hour):
        github.set_time(now := day(1, f"0{hour}:10"))
        hosted.watchclock("gate", "nightly", "--alert", now=now)
        return said(hosted.watchclock("settle", "nightly", now=now))

    assert [attempt(hour) for hour in range(3)] == ["failed missing-artifact"] * 2 + ["skip paused"]
    (issue,) = github.issues("open")
    assert "paused" in issue.title
    github.close_issue(issue.number)
    assert attempt(3) == "failed missing-artifact"
