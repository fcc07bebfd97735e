"""When something must have been made to count, on the machine's clock and under --now."""

from datetime import timedelta

import pytest

from support.git import moment
from support.github import BOT
from support.scoped_checks import CLAUDE, LONG_AGO, begin_run, look
from support.ticking import DAILY, job_text
from support.watching import cli

YEARS = [2022, 2222]


def die_at(hosted, now, expect="pr"):
    hosted.job("nightly", job_text(DAILY, f"expect: [{expect}]"))
    assert cli(hosted, "gate", "nightly", "--ledger", "origin", now=now).json["decision"] == "run"


def outcome_found_at(hosted, now):
    cli(hosted.clone(), "gate", "nightly", "--ledger", "origin", now=now)
    settle = next(record for record in hosted.ledger("nightly") if record["type"] == "settle")
    return settle.get("cause") or settle["outcome"]


@pytest.mark.parametrize("year", YEARS)
@pytest.mark.parametrize(("minutes", "outcome"), [(5, "delivered"), (120, "lost"), (3000, "lost")])
def test_a_dead_run_is_credited_only_within_its_lease(hosted, github, year, minutes, outcome):
    start = moment(f"{year}-10-02T03:10:00Z")
    die_at(hosted, start)
    github.add_pull(author=BOT, at=start + timedelta(minutes=minutes))
    assert outcome_found_at(hosted, start + timedelta(days=3)) == outcome


@pytest.mark.parametrize("year", YEARS)
@pytest.mark.parametrize(("seconds_ago", "outcome"), [(0, "delivered"), (60, "lost")])
def test_a_dead_run_under_another_clock_knows_when_it_really_began(hosted, github, year, seconds_ago, outcome):
    die_at(hosted, f"{year}-10-02T03:10:00Z")
    github.add_pull(author=BOT, at=github.now() - timedelta(seconds=seconds_ago))
    assert outcome_found_at(hosted, f"{year}-10-02T05:10:00Z") == outcome


def dead_run(hosted, github):
    started = github.now() - timedelta(days=2)
    ended = started + timedelta(minutes=40)
    return begin_run(hosted, baseline=None, started=started, started_epoch=started.timestamp(), ended=ended)


def test_grace_keeps_the_window_open(hosted, github):
    run = dead_run(hosted, github)
    github.add_issue(author=BOT, at=run.started + timedelta(days=1))
    assert [found.status for found in look(hosted, "[issue, issue: {grace: 3d}]", run)] == ["failed", "ok"]


def test_a_later_comment_does_not_hide_a_dead_runs_push(hosted, github):
    run = dead_run(hosted, github)
    github.add_pull(author="claude[bot]", head="old", at=LONG_AGO)
    github.git.commit("old", {"b": "b"}, author=CLAUDE, date=run.started + timedelta(minutes=5))
    github.add_comment(1)
    assert look(hosted, "pr", run)[0].status == "ok"


def test_what_is_dated_after_now_does_not_count(hosted, github):
    github.git.commit("main", {"a": "a"}, date="2022-10-20T00:00:00Z")
    github.add_comment(github.add_issue(at="2022-10-20T00:00:00Z").number, at="2022-10-20T00:00:00Z")
    github.add_pull(at="2022-10-20T00:00:00Z")
    for now, status in [("2022-10-12T00:00:00Z", "failed"), ("2022-10-20T01:00:00Z", "ok")]:
        assert [found.status for found in look(hosted, "[pr, issue, comment, commit]", now=now)] == [status] * 4
