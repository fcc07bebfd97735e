"""An expired credential sat behind green checks. `auth` opens one issue at once, and names the secret."""

from support.model import UNAUTHORIZED, write
from support.ticking import DAILY, DONE, day, job_text, said, tick


def test_one_issue_at_once_and_no_attempt_used(hosted, github, claude, model):
    hosted.env |= claude.subscription_env
    hosted.job("nightly", job_text(DAILY, "expect: [{file: README.md}]", "limits: {attempts: 2}"))
    model.script(UNAUTHORIZED)

    for clock in ("03:10", "04:10"):
        assert said(tick(hosted, day(1, clock), "--alert")) == "failed auth"
        (issue,) = github.issues("open")
    assert "CLAUDE_CODE_OAUTH_TOKEN" in issue.body
    assert len(github.notifications) == 1

    model.script(write("README.md", "New"), DONE)
    mended = tick(hosted, day(1, "05:10"), "--alert")
    assert (said(mended), mended.json["attempt"], github.issues("open")) == ("delivered", 1, [])
