"""What a failed attempt posted counts for its retry, marked or not."""

from dataclasses import replace
from datetime import timedelta

import pytest

from support.github import BOT
from support.scoped_checks import begin_run, look
from support.ticking import DAILY, command, day, job_text, said, tick
from watchclock.base.markers import PastAttempt

KEYS = (DAILY, "expect: [issue: {max: 1}, command: test -e ~/fixed]", "limits: {retry_after: off, repairs: 0}")
FAILED = "failed missing-artifact"


def attempt(hosted, github, now, *, opens):
    """The gate, somebody's work, and settle."""
    prompt = hosted.watchclock("gate", "nightly", now=now).json["prompt"]
    issue = github.add_issue("Weekly report", author=BOT) if opens else None
    return prompt, issue, said(hosted.watchclock("settle", "nightly", now=now))


@pytest.mark.parametrize(("opens_again", "verdict"), [(False, "delivered"), (True, FAILED)])
def test_a_retry_is_told_of_the_issue_and_answers_for_it(hosted, github, opens_again, verdict):
    hosted.job("nightly", job_text(*KEYS))
    prompt, issue, first = attempt(hosted, github, day(1), opens=True)
    assert first == FAILED and "earlier attempt" not in prompt
    github.numbered[issue.number].created_at -= timedelta(hours=2)
    (hosted.home / "fixed").touch()
    prompt, _, second = attempt(hosted, github, day(1, "05:10"), opens=opens_again)
    assert f"/issues/{issue.number} (issue, #{issue.number}) Weekly report" in prompt
    assert second == verdict


def test_another_slots_attempt_is_not_an_earlier_one(project):
    project.job("nightly", job_text(DAILY, command("false"), "limits: {retry_after: off}"))
    for now in (day(1), day(1, "04:00"), day(2)):
        tick(project, now)
    claims = [record for record in project.ledger("nightly", local=True) if record["type"] == "claim"]
    assert [len(claim.get("earlier", ())) for claim in claims] == [0, 1, 0]


POSTS = {
    "made while it ran": (5, BOT, {}, "ok"),
    "made between the attempts": (30, BOT, {}, "failed"),
    "a stranger's": (5, "stranger", {}, "failed"),
    "it had other items too": (5, BOT, {"shared": True}, "failed"),
}


@pytest.mark.parametrize(("minute", "author", "more", "status"), POSTS.values(), ids=POSTS)
def test_what_an_attempt_did_not_see_is_known_by_its_time(hosted, github, minute, author, more, status):
    run = begin_run(hosted)
    start = run.started - timedelta(days=1)
    at = start + timedelta(minutes=minute)
    github.add_comment(github.add_issue(author=author, at=at).number, author=author, at=at)
    github.add_pull(author=author, at=at)
    run = replace(run, earlier=(PastAttempt(start, start + timedelta(minutes=10), **more),))
    assert [finding.status for finding in look(hosted, "[issue, comment, pr]", run)] == [status] * 3
