"""A slot that ends undelivered between two rounds of the watch is still told, and only once."""

from datetime import timedelta

import pytest

from support.alerts import Desk
from support.watching import World, checks, cli, install
from watchclock.ledger.history import History
from watchclock.watch.facts import WatchedJob
from watchclock.watch.lateness import sight_of
from watchclock.watch.missed_slots import watch_missed


def missed(world):
    watched = WatchedJob(world.job, History(world.records), schedules=(world.job.schedule,))
    sight = sight_of(watched, world.state.sights.get("nightly"), world.committed, world.now)
    problems, _ = watch_missed(watched, sight, world.now)
    return [problem.unless_told_since.day for problem in problems]


@pytest.mark.parametrize(
    ("second_day", "told"),
    [([], [2]), (["failed"], [2]), (["failed", "delivered"], []), (["empty"], []), (["waiting"], [])],
)
def test_a_slot_is_missed_once_a_later_one_begins(second_day, told):
    world = World()
    world.at(1, 4).tick()
    for hour, outcome in enumerate(second_day, 4):
        world.at(2, hour).tick(outcome)
    assert missed(world) == []
    world.at(3, 4).tick()
    assert (missed(world), missed(world.at(6, 5))) == (told, [])


@pytest.mark.parametrize(("was_watched", "told"), [(True, [1]), (False, [])])
def test_a_new_jobs_first_slot_is_missed_if_the_watch_was_there_before_its_first_tick(was_watched, told):
    world = World()
    if was_watched:
        world.at(1, 5).watch()
    world.at(2, 4).tick()
    assert missed(world) == told


def test_a_slot_is_missed_whose_tick_was_the_jobs_first_and_had_an_error():
    world = World()
    world.at(1, 4).add("error", why="service", summary="git fetch failed.").at(2, 4).tick()
    assert missed(world) == [1]


@pytest.mark.parametrize("why", ["switch", "manual"])
def test_a_slot_is_not_missed_while_a_person_keeps_the_job_off(why):
    world = World()
    world.at(1, 4).tick()
    world.at(2, 4).add("pause", why=why).at(4, 4).add("resume", why=why).tick()
    assert missed(world) == []
    world.at(6, 4).tick()
    assert missed(world) == [5]


def test_a_slot_after_the_end_of_a_pause_is_missed():
    world = World()
    world.at(1, 4).tick()
    world.at(2, 1).add("pause", why="manual").at(3, 12).add("resume").at(5, 4).tick()
    assert missed(world) == [4]


def test_a_frequent_job_may_lose_ticks_for_less_than_its_overdue_limit():
    world = World("schedule: '0 * * * *'")
    for day, hour in ((1, 1), (1, 20)):
        world.at(day, hour).tick()
    assert missed(world) == []
    world.at(2, 22).tick()
    assert missed(world) == [1]


@pytest.mark.parametrize(("cause", "is_news"), [("overdue", False), ("auth", False), ("cost-jump", True)])
def test_it_is_no_news_after_an_alert_that_said_so(tmp_path, cause, is_news):
    desk = Desk(tmp_path)
    due = desk.github.now()
    desk.wait(hours=25)
    desk.fail(cause=cause)
    desk.wait(hours=1)
    desk.recover()
    assert bool(desk.fail(cause="missed", unless_told_since=due)) is is_news
    desk.wait(days=2)
    desk.fail(cause="missed", unless_told_since=desk.github.now() - timedelta(days=1))
    assert len(desk.open_numbers()) == 1


def test_the_alert_names_the_slot_and_its_remedy_closes_it(hosted, github):
    install(hosted, github)
    for day in (1, 3):
        cli(hosted, "run", "nightly", "--ledger", "origin", now=f"2026-10-0{day}T04:00:00Z")
    result = cli(hosted, "watch", "--alert", now="2026-10-03T05:00:00Z")
    [alert] = github.issues("open")
    assert (checks(result), "retry nightly --slot 2026-10-02T03:00:00Z" in alert.body) == ([], True)
    cli(hosted, "watch", "--alert", "--ledger", "origin", now="2026-10-03T05:00:00Z")  # The job can read this one.
    assert "comment `/retry` here" in alert.body
    github.add_comment(alert.number, "/retry")
    again = cli(hosted, "run", "nightly", "--ledger", "origin", now="2026-10-03T06:00:00Z")
    assert (again.json["slot"], again.json["outcome"]) == ("2026-10-02T03:00:00Z", "delivered")
    before = len(github.requests)
    cli(hosted, "run", "nightly", "--ledger", "origin", now="2026-10-03T06:00:00Z")
    assert len(github.requests) == before
    cli(hosted, "watch", "--alert", now="2026-10-03T06:00:00Z")
    assert github.issues("open") == []
