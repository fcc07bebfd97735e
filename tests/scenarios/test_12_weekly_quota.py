"""The weekly quota ran out, and 75 runs failed in a row. The job waits for the reset, quietly."""

from datetime import UTC, datetime, timedelta

from support.model import usage_limit
from support.ticking import DONE, job_text, said, tick


def test_ticks_wait_until_the_reset(hosted, github, claude, model):
    hosted.env |= claude.subscription_env
    hosted.job("nightly", job_text('schedule: "7 * * * *"', "limits: {attempts: 1, failures: 1}"))
    now = datetime.now(UTC)
    model.script(usage_limit(now + timedelta(days=3)))

    limited = tick(hosted, now, "--alert")
    assert (limited.code, said(limited)) == (0, "waiting usage-limit")
    requests = len(model.requests)
    for hours in (1, 30, 71):
        assert said(tick(hosted, now + timedelta(hours=hours), "--alert")) == "skip waiting"
    assert len(model.requests) == requests

    model.script(DONE)
    assert said(tick(hosted, now + timedelta(hours=73), "--alert")) == "unverified"
    assert github.notifications == []
