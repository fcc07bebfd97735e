"""A problem that comes and goes is told a few times, and still ends."""

import random
from datetime import timedelta

import pytest


def flap(desk, minutes, ticks, subject="job:docs", cause="command-failed", seed=1):
    dice = random.Random(seed)
    for _ in range(ticks):
        desk.fail(subject, cause) if dice.random() < 0.5 else desk.recover(subject)
        desk.wait(minutes=minutes)


@pytest.mark.parametrize(
    ("minutes", "subject", "cause"),
    [
        (5, "job:docs", "command-failed"),
        (5, "key:backup", "raised"),
        (5, "job:docs", "auth"),
        (60, "check:a", "failed"),
    ],
)
def test_many_flaps_are_one_issue_and_a_few_messages(desk, inbox, minutes, subject, cause):
    desk.env["WATCHCLOCK_NOTIFY"] = inbox.url
    flap(desk, minutes, 36, subject, cause)
    desk.fail(subject, cause)
    assert (len(desk.github.issues()), desk.open_numbers()) == (1, [1])
    assert len(desk.messages()) <= 4 and len(inbox.messages) <= 7


def held(desk, cause="command-failed"):
    for _ in range(3):
        desk.fail(cause=cause)
        desk.wait(minutes=5)
        last = desk.recover()
        desk.wait(minutes=5)
    return last


def test_it_closes_after_a_calm_hour_whoever_reports_next(desk):
    assert held(desk) == [("updated", 1)]
    assert "**Healthy** since Thu 1 Oct 00:25 UTC" in desk.github.issue(1).body
    desk.wait(minutes=50)
    assert desk.recover() == []
    desk.wait(minutes=5)
    assert desk.recover("job:other") == [("resolved", 1)]
    assert desk.github.comments()[-1].body.startswith("Recovered after 5 minutes.")


def test_a_failure_starts_the_calm_again_but_old_news_does_not(desk):
    held(desk)
    desk.wait(minutes=30)
    desk.fail(cause="command-failed")
    desk.recover()
    desk.wait(minutes=40)
    desk.fail(cause="command-failed", at=desk.github.now() - timedelta(minutes=50))
    assert desk.open_numbers() == [1]
    desk.wait(minutes=20)
    assert desk.recover() == [("resolved", 1)]


def test_an_issue_that_only_waits_for_calm_hides_no_symptom(desk):
    held(desk)
    assert desk.fail(cause="overdue") == [("opened", 2)]


def test_a_pause_always_ends_at_once(desk):
    assert held(desk, "paused-manual") == [("resolved", 1)]
