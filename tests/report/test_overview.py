"""How a ledger becomes slots, days and totals."""

from datetime import timedelta

import pytest
from hypothesis import given
from hypothesis import strategies as st

from support.example_ledgers import DAILY, NOW, claim, due, ran, skipped
from support.watching import World
from watchclock.base.outcomes import Outcome
from watchclock.base.times import spoken_duration
from watchclock.job.config import parse_config
from watchclock.job.job_file import parse_job
from watchclock.ledger.history import History
from watchclock.ledger.records import new_record
from watchclock.ledger.watch_state import WatchState
from watchclock.report.days import period_of
from watchclock.report.overview import standing_of
from watchclock.watch.facts import WatchedJob
from watchclock.watch.survey import WatchFacts, survey

JOB = parse_job(DAILY, "docs.md", "docs", parse_config())


def standing(records, now=NOW, job=JOB):
    watched = WatchedJob(job, History(records), schedules=(job.schedule,))
    return standing_of(watched, survey(WatchFacts([watched]), WatchState(), now, dispatching=False), now)


SLOTS = {
    "no run yet": ([], []),
    "a retry mends its slot": (ran(0, "failed", "api-error") + ran(0, late=30), [("delivered", None)]),
    "a failure keeps its cause": (ran(0, "failed", "denied"), [("failed", "denied")]),
    "a live claim": ([claim(0, late=370)], [("running", None)]),
    "a claim past its lease": ([claim(0)], [("unsettled", None)]),
    "no work": (skipped("idle", 0), [("idle", None)]),
    "work after an idle tick": (skipped("idle", 0) + ran(0, late=60), [("delivered", None)]),
    "a wait": (skipped("idle", 0, why="open-prs"), [("waiting", "open-prs")]),
    "a first tick that came too late": (skipped("idle", 0, why="late"), [("missed", "late")]),
    "a recorded miss": (skipped("missed", 1) + ran(0), [("missed", None), ("delivered", None)]),
    "ticks have stopped": (ran(2), [("delivered", None), ("missed", None), ("due", None)]),
    "a paused job owes nothing": ([*ran(2), new_record("pause", due(1), why="manual")], [("delivered", None)]),
    "a run outside the gate": ([new_record("settle", NOW, outcome="failed", cause="auth")], [("failed", "auth")]),
}


@pytest.mark.parametrize(("records", "expected"), SLOTS.values(), ids=SLOTS)
def test_slots(records, expected):
    assert [(slot.outcome, slot.cause) for slot in standing(records).slots] == expected


def test_a_job_that_no_tick_reaches_is_a_problem_once_it_is_overdue():
    assert standing(ran(1)).problems == []
    assert [problem.cause for problem in standing(ran(2)).problems] == ["overdue"]


def test_days_follow_the_zone_and_failures_count_towards_the_cost_of_a_delivery():
    records = ran(95, cost=9) + ran(2, late=10) + ran(1, "failed", "lost", cost=None, late=90) + ran(0, late=20)

    period = period_of(standing(records), NOW)

    today = period.days[-1]
    assert (str(today.date), today.outcomes, today.cost_usd) == ("2026-10-15", {"delivered": 1}, 1.0)
    assert (period.cost_usd, period.reserved_usd, period.cost_per_delivery) == (7.0, 5.0, 3.5)
    assert period.median_delay == timedelta(minutes=20)


def test_a_slot_with_nothing_to_do_counts_against_nothing():
    period = period_of(standing(ran(3, cost=3) + skipped("idle", 2) + ran(1, "empty") + ran(0, "failed")), NOW)
    assert (period.outcomes["delivered"], period.with_work, str(period.most_expensive.date)) == (1, 2, "2026-10-12")


@pytest.mark.parametrize("ended", [False, True], ids=["going on", "recorded"])
def test_an_outage_is_drawn_on_each_of_its_days(ended):
    world = World("schedule: '0 * * * *'").at(1, 0, 5)
    world.tick()
    world.at(21, 0, 5)
    if ended:
        world.tick()
    days = period_of(standing(world.records, world.now, world.job), world.now).days[-21:]
    assert [day.outcomes["missed"] for day in days] == [23, *[24] * 19, 0]
    assert [len(day.rows) for day in days[1:20]] == [1] * 19


@given(st.dictionaries(st.integers(0, 70), st.tuples(st.sampled_from(Outcome), st.integers(0, 9))), st.integers(0, 6))
def test_the_calendar_loses_no_run_and_no_dollar(runs, days_later):
    records = [record for day in sorted(runs, reverse=True) for record in ran(day, runs[day][0], cost=runs[day][1])]
    now = NOW + timedelta(days=days_later)

    period = period_of(standing(records, now), now)

    assert period.days[0].date.weekday() == 0 and 85 <= len(period.days) <= 91
    assert sum(period.outcomes[outcome] for outcome in Outcome) == len(runs)
    assert period.cost_usd == sum(cost for _, cost in runs.values())


@pytest.mark.parametrize(
    ("minutes", "said"),
    [(179, "2 hours 59 minutes"), (185, "3 hours"), (90, "90 minutes"), (71 * 60, "2 days 23 hours"), (0, "0 seconds")],
)
def test_a_duration_is_never_far_from_the_truth(minutes, said):
    assert spoken_duration(timedelta(minutes=minutes)) == said
