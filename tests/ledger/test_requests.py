"""The pure rules of answering."""

import random
import re
from dataclasses import replace

import pytest

from support.ledgers import HOURLY, TickingJob, shrink
from watchclock.base.account import account_of, call_lines
from watchclock.base.ending import Ending
from watchclock.job.limits import Limits
from watchclock.ledger.decision import Facts, Go
from watchclock.ledger.gate_records import claim_record, records_before_claim
from watchclock.ledger.health import assess
from watchclock.ledger.next_step import on_the_page
from watchclock.ledger.records import new_record
from watchclock.ledger.replies import is_ours, retry_note
from watchclock.ledger.request_decision import decide_request, wait_of
from watchclock.ledger.requests import breaker_lifted, is_stuck, retry_record, undelivered
from watchclock.ledger.tick import Tick
from watchclock.run.opening import with_ledger_at


@pytest.mark.parametrize(
    ("body", "note"),
    [
        ("/retry", ""),
        (" /Retry: use port 80\r\nand TLS", "use port 80\nand TLS"),
        ("／ｒｅｔｒｙ　直しました", "直しました"),
        ("/retry直しました", "直しました"),
        ("`/retry`", ""),
        ("I added the rule.\n/retry", "I added the rule."),
        ("/retry\n\nOn Mon, 5 Oct 2026, bot <notifications@github.com> wrote:\n> It failed", ""),
        ("\u00a0/retry! It is fixed", "It is fixed"),
        ("/retry\n\n2026年10月5日(月) 9:00 bot ***@***.***>:\n\n> 失敗", ""),
        ("On Monday, bot ***@***.***> wrote:\n> It failed\n\n/retry below it", "below it"),
        ("On Monday Bob wrote:\n/retry", "On Monday Bob wrote:"),
        ("Thanks\n\nFrom: bot ***@***.***>\nSent: Monday\n\n/retry", None),
        ("/retrying is slow", None),
        ("Should I /retry?", None),
        ("> /retry", None),
        ("```\n/retry\n```", None),
    ],
)
def test_what_counts_as_retry(body, note):
    assert retry_note(body) == note


def test_a_quotation_of_our_comment_is_the_persons():
    assert is_ours("Which port?\n\n<!-- watchclock:ended 1 -->")
    assert not is_ours("> Which port?\n> <!-- watchclock:ended 1 -->\n\n8080")
    assert not is_ours("8080\n\nFrom: bot ***@***.***>\n\nWhich port?\n<!-- watchclock:ended 1 -->\n\nUnsubscribe")
    assert is_ours("Shall I write to bot ***@***.***>?\n\n<!-- watchclock:ended 1 -->")


@pytest.mark.parametrize(
    ("remedy", "step"),
    [
        ("Correct it; a later tick tries again. It sees old files.", "Correct it. It sees old files. Then comment"),
        ("The next attempt does the work again, on the new files.", "Comment"),
    ],
)
def test_the_next_step_promises_no_attempt_that_is_not_left(remedy, step):
    job = TickingJob(HOURLY, "limits: {attempts: 1, failures: 1}")
    job.tick("failed", remedy=remedy)
    assert on_the_page(job.job, job.unfolded().attempts[-1]) == f"{step} `/retry` here to try again."
    job.later(hours=1).tick()
    (paused,) = assess(job.job, job.unfolded(), job.now).problems
    assert not re.search("later tick|next attempt", paused.issue_remedy)


def test_a_request_does_not_end_the_pause_of_a_job_that_has_had_its_runs():
    job = TickingJob(HOURLY, "limits: {runs: 1}")
    job.tick("stopped")
    assert job.later(hours=1).tick().why == "runs"
    history = job.unfolded()
    assert records_before_claim(job.job, history, Tick(job.now, "1"), history.attempts[0].slot, is_asked=True) == []


def test_with_no_ledger_an_alert_asks_for_no_reply():
    job = TickingJob(HOURLY)
    job.tick("stopped")
    assert on_the_page(with_ledger_at(job.job, "none"), job.unfolded().attempts[-1]) == "Start the job again."


def test_an_old_slot_that_is_delivered_late_answers_no_question_of_a_later_one():
    job = TickingJob(HOURLY)
    job.tick("stopped")
    request = retry_record(job.job, job.unfolded(), "2026-09-28T05:07:00Z", job.now, why="retry")
    claim = claim_record(job.job, Tick(job.now, "1"), request["slot"], Go(1), base=None, branch=None)
    ended = new_record("settle", job.now, claim=claim["id"], slot=claim["slot"], outcome="delivered")
    job.add(request, claim | {"request": request["id"]}, ended)
    assert [each.outcome for each in undelivered(job.job, job.unfolded(), job.now)] == ["stopped"]
    assert [each.cause for each in assess(job.job, job.unfolded(), job.now).problems] == ["stopped"]


def test_a_request_waits_for_a_lost_run_whose_work_turns_out_to_be_finished():
    job = TickingJob(HOURLY)
    job.tick(None)
    (lost,) = undelivered(job.job, job.unfolded(), job.later(hours=2).now)
    job.add(retry_record(job.job, job.unfolded(), lost, job.now, why="retry"))
    job.add(new_record("settle", job.now, claim=lost.id, slot=lost.slot, outcome="waiting", unfinished=True))
    history = job.unfolded()
    assert wait_of(job.job, history, Tick(job.now, "1"), history.open_requests[0]).reason == "waiting"


def test_an_account_is_masked_before_it_is_cut():
    secret = "hunter2-" * 4
    ending = Ending(calls=tuple(f"Bash {'x' * 100} {secret}" for _ in range(500)), last_words=secret + "y" * 590)
    account = account_of(replace(ending, call_count=500), (secret,))
    assert "unter2" not in str(account)
    assert (len(account["calls"]), call_lines(account)[5]) == (20, "… 480 more")


@pytest.mark.parametrize("seed", range(4))
def test_folding_neither_ends_nor_reopens_a_request(monkeypatch, seed):
    shrink(monkeypatch)
    rng, job = random.Random(seed), TickingJob(HOURLY, "limits: {attempts: 2, failures: off}")

    def standing(history):
        return [(request.id, request.failures) for request in history.open_requests]

    for _ in range(60):
        history = job.later(hours=1).ledger().history
        assert standing(history) == standing(job.unfolded())
        outcome = rng.choice(["delivered", "failed", "failed", "stopped"])
        stuck = [each for each in undelivered(job.job, history, job.now) if is_stuck(job.job, history, each)]
        if stuck and rng.random() < 0.7:
            job.add(retry_record(job.job, history, stuck[-1], job.now, why="retry"))
        elif history.open_requests and rng.random() < 0.2:
            request = history.open_requests[0]
            claim = claim_record(job.job, Tick(job.now, "1"), request.record["slot"], Go(1), base=None, branch=None)
            ended = {"outcome": outcome, "uses_attempt": outcome == "failed" or None, "slot": claim["slot"]}
            job.add(claim | {"request": request.id}, new_record("settle", job.now, claim=claim["id"], **ended))
        else:
            job.tick(outcome)
    assert job.unfolded().requests and job.ledger().history.snapshot


def test_a_request_passes_the_breaker_and_no_budget_or_pause():
    job = TickingJob(HOURLY, "limits: {attempts: 1, failures: 1, usd_per_day: 1, open_prs: 1, start_within: 10m}")
    job.tick("failed")
    assert job.later(hours=1).tick().why == "breaker"
    history = job.ledger().history
    request = retry_record(job.job, history, history.attempts[-1], job.now, why="retry")
    job.add(*breaker_lifted(history, [request], job.now), request)

    def decision(*more, **tick):
        history = job.unfolded().of([*job.written, *more])
        facts = Facts(Limits(), [], open_prs=1)
        return decide_request(job.job, history, Tick(job.now, "1", **tick), history.open_requests[0], facts)

    assert (job.unfolded().pauses, decision()) == ({}, Go(1))
    assert decision(switched_off=True).why == "switch"
    assert decision(new_record("pause", job.now, why="manual")).why == "manual"
    assert decision(new_record("settle", job.now, cost_usd=0.5, cost_source="reported")).why == "budget"
