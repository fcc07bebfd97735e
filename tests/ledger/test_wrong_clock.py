"""One tick by a wrong clock silences nothing, and repeats nothing."""

from datetime import datetime, timedelta

import pytest

from support.github.events import event_payload
from support.ledgers import HOURLY, ITEMS, TickingJob, shrink
from support.ticking import DAILY, command, day, job_text, said, tick
from watchclock.alerts.plan import plan
from watchclock.base.item import Item
from watchclock.base.problem import Problem, Recovery
from watchclock.ledger.clock import clock_error
from watchclock.ledger.decision import Go
from watchclock.ledger.ledger import LedgerWrite
from watchclock.ledger.records import new_record
from watchclock.ledger.tick import Tick
from watchclock.ledger.watch_state import Dispatches, WatchState, encode, parse
from watchclock.run.clock_check import check_clock

NEXT_YEAR, LAST_YEAR = day(2).replace("2026", "2027"), day(2).replace("2026", "2025")
COUNT = command('echo "$WATCHCLOCK_SLOT" >> "$HOME/ran"')


def runs(project):
    return [slot[:10] for slot in (project.home / "ran").read_text().split()]


def test_a_run_keeps_its_slot_on_machines_whose_clock_is_behind_the_gates(project):
    project.job("nightly", job_text(DAILY, COUNT))
    ticket = project.watchclock("gate", "nightly", "--ledger", "origin", now=day(3)).json["ticket"]
    options, other = ("nightly", "--ticket", ticket, "--bundle", project.directory / "bundle"), project.clone()
    other.watchclock("work", *options, now=day(2))
    settled = other.watchclock("settle", *options, now=day(2)).json
    assert (runs(other), settled["slot"][:10], settled["outcome"]) == (["2026-10-03"], "2026-10-03", "delivered")


def test_after_a_tick_a_year_ahead_present_slots_are_served_once(project):
    project.job("nightly", job_text(DAILY, COUNT))
    answers = [said(tick(project, now)) for now in (day(1), day(2), NEXT_YEAR, day(2, "05:00"), day(3), day(3))]
    assert answers == ["delivered", "delivered", "delivered", "skip done", "delivered", "skip done"]
    status = project.watchclock("status", now=day(3, "06:00")).json["jobs"][0]
    scheduled = [(each["slot"][:10], each["outcome"]) for each in status["slots"] if each["slot"][0].isdigit()]
    assert scheduled == [(f"2026-10-0{number}", "delivered") for number in (3, 2, 1)]
    assert project.watchclock("watch", now=day(3, "06:00")).code == 0
    assert "No tick has run" in project.watchclock("watch", now=day(6)).stdout


def test_a_ledger_that_is_wholly_ahead_is_one_alert_and_its_remedy_works(hosted, github):
    hosted.job("nightly", job_text(DAILY, COUNT))
    tick(hosted.on_actions(), NEXT_YEAR)
    assert "ahead of the clock" in hosted.on_actions().watchclock("watch", "--alert", now=day(3)).stdout
    refused = [tick(hosted.on_actions(), day(number), "--alert") for number in (3, 4)]
    assert [result.code for result in refused] == [3, 3]
    [alert] = github.issues("all")
    assert "watchclock resume nightly" in alert.body
    hosted.watchclock("resume", "nightly", now=day(4, "05:00"))
    assert said(tick(hosted.on_actions(), day(4, "06:00"), "--alert")) == "delivered"
    assert github.issues("open") == []


@pytest.mark.parametrize("event", ["issue_comment", "schedule"])
def test_a_writers_retry_on_that_alert_does_the_same(hosted, github, event):
    hosted.job("nightly", job_text(DAILY, COUNT))
    tick(hosted.on_actions(), NEXT_YEAR)
    tick(hosted.on_actions(run_id=2), day(3), "--alert")
    [alert] = github.issues()
    assert "comment `/retry`" in alert.body
    github.add_comment(alert.number, "/retry", author="mallory")
    assert tick(hosted.on_actions(run_id=3), day(3, "04:00"), "--alert").code == 3
    comment = github.add_comment(alert.number, "/retry", author="octocat")
    payload = event_payload(github, event, comment) if event == "issue_comment" else {}
    assert said(tick(hosted.on_actions(event, 4, payload), day(3, "05:00"), "--alert")) == "delivered"
    assert (runs(hosted), github.issues("open")) == (["2027-10-02", "2026-10-03"], [])
    assert sum("takes the present time" in each.body for each in github.comments(alert.number)) == 1


@pytest.mark.parametrize("wrong", [LAST_YEAR, day(1, "09:00")], ids=["a year", "two slots"])
def test_a_clock_that_is_behind_repeats_nothing_and_leaves_no_harm(project, wrong):
    project.job("nightly", job_text(DAILY, COUNT))
    for number in (1, 2, 3):
        tick(project, day(number))
    assert "ahead of the clock" in tick(project, wrong).json["error"]
    assert [said(tick(project, now)) for now in (day(3, "09:00"), day(4))] == ["skip done", "delivered"]
    assert runs(project) == [f"2026-10-0{number}" for number in (1, 2, 3, 4)]


def a_year_ahead(job, *args, **options):
    job.later(days=365).tick(*args, **options)
    job.later(days=-365)


def gated(job, **options):
    check_clock(job.ledger(), Tick(job.now, "1"), dry_run=False)
    return job.tick(**options)


def test_a_lease_from_the_future_runs_from_the_tick_that_finds_it():
    job = TickingJob(HOURLY)
    job.tick()
    a_year_ahead(job, None)
    assert gated(job.later(hours=1)).reason == "running"
    assert job.later(minutes=39).ledger().history.live(job.now)
    assert not job.later(minutes=2).ledger().history.live(job.now)


@pytest.mark.parametrize("cause", ["usage-limit", "max-turns"])
def test_a_retry_time_from_the_future_keeps_its_length(cause):
    job, items = TickingJob(HOURLY, ITEMS), [Item("a")]
    job.tick()
    a_year_ahead(job, "failed", items, cause=cause, retry_at=job.now + timedelta(days=365, hours=2))
    assert gated(job.later(hours=1), items=items).reason == "waiting"
    assert isinstance(gated(job.later(hours=2), items=items), Go)


def test_a_jump_keeps_the_budget_the_items_and_the_saved_work():
    job, items = TickingJob(HOURLY, ITEMS, "limits: {usd_per_day: 10}"), [Item("a"), Item("b")]
    job.tick("failed", items[:1], cost_usd=6, saved="It is saved.")
    job.later(hours=1).tick(items=items[:1], cost_usd=2)
    a_year_ahead(job, items=items, cost_usd=1)
    assert gated(job.later(hours=1), items=items).reason == "idle"
    assert "saved" in job.ledger().history.attempts[0].last
    job.later(hours=1).tick(items=[Item("c")], cost_usd=1)
    assert "$10.00 of $10.00" in gated(job.later(hours=1)).sentence
    assert isinstance(gated(job.later(days=1), items=[Item("d")]), Go)


@pytest.mark.parametrize("earlier", range(6))
@pytest.mark.parametrize("first", [None, "error"])
def test_a_jump_repeats_no_slot_however_full_the_ledger_is(monkeypatch, earlier, first):
    shrink(monkeypatch)
    job = TickingJob(HOURLY)
    for _ in range(earlier + 1):
        job.later(hours=1).tick()
    if first:
        job.add(new_record(first, job.later(days=365).now, summary="It could not start."))
        job.later(days=-365)
    a_year_ahead(job)
    assert gated(job.later(minutes=20)).reason == "done"


def test_the_ledger_goes_on_folding_after_a_jump(monkeypatch):
    shrink(monkeypatch)
    job = TickingJob(HOURLY)
    for hour in range(40):
        assert isinstance(gated(job.later(hours=1)), Go)
        if hour == 10:
            a_year_ahead(job)
    assert len(job.ledger().history.attempts) < 10
    assert len(job.ledger().whole_history().attempts) == 41
    assert "missed" not in job.ledger().whole_history().snapshot.get("outcomes", {})


def test_spend_that_was_folded_by_a_wrong_clock_counts_once(monkeypatch):
    shrink(monkeypatch)
    job = TickingJob(HOURLY, "limits: {usd_per_month: 10}")
    job.tick()
    job.later(days=365)
    for _ in range(20):
        job.later(hours=1).tick(cost_usd=1)
    assert "spent" in gated(job.later(days=-365)).sentence
    assert isinstance(gated(job.later(days=3)), Go)


def test_the_tail_is_found_where_it_began_with_a_missed_slot_of_the_future():
    job = TickingJob('schedule: "7 0 * * 1"')
    job.tick("failed", saved="It is saved.")
    job.later(weeks=1).tick()
    job.later(weeks=1).tick()
    a_year_ahead(job)
    history = job.ledger().history
    assert [record["type"] for record in history.records[history.tail_start :]] == ["claim", "settle"]


def test_a_clock_that_is_behind_rewrites_nothing(monkeypatch):
    shrink(monkeypatch)
    job = TickingJob(HOURLY)
    for _ in range(9):
        job.later(hours=1).tick()
    before = job.ledger().history.records
    job.later(hours=-5)
    assert clock_error("nightly", job.ledger().history)
    job.ledger().update(
        lambda _: LedgerWrite(
            [{**before[-1], "id": "x", "type": "pause", "note": "x" * 4000, "at": "2026-09-29T04:00:00Z"}]
        )
    )
    assert job.later(hours=5).ledger().history.records[:-1] == before


def test_an_alert_from_the_future_closes_and_can_open_again(hosted, github):
    hosted.job("nightly", job_text(DAILY, command('test ! -e "$HOME/broken"'), "limits: {attempts: 1}"))
    broken, open_alerts = hosted.home / "broken", []
    for now, fails in ((day(1), False), (NEXT_YEAR, True), (day(2), False), (day(3), True)):
        broken.touch() if fails else broken.unlink(missing_ok=True)
        tick(hosted.on_actions(), now, "--alert")
        open_alerts.append(len(github.issues("open")))
    assert open_alerts == [0, 1, 0, 1]


def test_a_recovery_from_the_future_hides_no_failure():
    now = datetime.fromisoformat(day(2))
    problem, later = Problem("job:a", "auth", "Title", "Summary", "Remedy", now), now + timedelta(days=365)
    [opened] = plan([], [problem], [], now, None)
    [closed] = plan([opened.after], [], [Recovery("job:a", later)], later, None)
    [again] = plan([closed.after], [problem], [], now, None)
    assert again.after.open


def test_a_dispatch_from_the_future_holds_back_no_other():
    now = datetime.fromisoformat(day(2))
    later = now + timedelta(days=365)
    state = WatchState(
        dispatches={"a": Dispatches(later, 3, later), "b": Dispatches(now, 1, now)}, subjects={"job:a": later}
    )
    assert parse(encode(state), now) == WatchState(dispatches={"b": Dispatches(now, 1, now)}, subjects={"job:a": now})
