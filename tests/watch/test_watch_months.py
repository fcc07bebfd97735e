"""Whole months, with the gate's and the watch's real rules, and alerts on the fake GitHub."""

import random
from datetime import timedelta

import pytest

from support.alerts import Desk
from support.watching import DAILY, World
from watchclock.base.item import Item
from watchclock.ledger.health import assess
from watchclock.ledger.history import History
from watchclock.watch.facts import OpenPull


def tell(desk, world, said):
    desk.github.set_time(world.now)
    desk.report(said.problems, said.recoveries)


def tick(desk, world, **ending):
    world.run().tick(**ending)
    tell(desk, world, assess(world.job, History(world.records), world.now))


@pytest.mark.parametrize("seed", range(2))
def test_a_healthy_month_notifies_nobody(tmp_path, seed):
    """Crons come up to 19 hours late or never, weekends have no work, and the quota runs out for three days."""
    desk, world, dice = Desk(tmp_path), World(f"{DAILY}\nwhen: {{command: list-work}}"), random.Random(seed)
    arrivals = {24 * day + 3 + dice.randint(0, 19) for day in range(30) if dice.random() > 0.2}
    reset, dispatched = world.at(16, 9).now, 0
    for hour in range(30 * 24):
        day = world.at(1, hour).now
        knocks = hour in arrivals
        if hour % 3 == 0:
            result = world.watch()
            tell(desk, world, result)
            assert {finding.status for finding in result.findings} <= {"ok", "waiting"}
            knocks, dispatched = knocks or bool(result.dispatch), dispatched + len(result.dispatch)
        if knocks:
            items = [Item(f"task-{day.day}")] if day.weekday() < 5 else []
            spent = reset - timedelta(days=3) <= day < reset
            quota = {"outcome": "waiting", "cause": "usage-limit", "retry_at": reset} if spent else {}
            tick(desk, world, items=items, cost=dice.uniform(0.4, 0.9), **quota)
    assert desk.github.notifications == []
    assert dispatched > 10
    assert {record.get("outcome") for record in world.records} >= {"delivered", "waiting"}


def test_a_month_of_outage_is_one_issue(tmp_path):
    desk, world = Desk(tmp_path), World()
    tick(desk, world.at(1, 3))
    for hour in range(4, 32 * 24, 3):
        tell(desk, world, world.at(1, hour).watch())
    tick(desk, world)
    [issue] = desk.github.issues()
    assert (issue.state, "overdue" in issue.title) == ("closed", True)
    assert len(desk.messages()) <= 6


def test_daily_deliveries_do_not_close_the_issue_about_an_old_pull_request(tmp_path):
    desk, world = Desk(tmp_path), World()
    world.pulls = [OpenPull(99, world.now, "", frozenset({"nightly"}))]
    for day in range(1, 25):
        tick(desk, world.at(day, 3))
        tell(desk, world, world.at(day, 9).watch())
    assert [each.kind for each in desk.github.notifications] == ["opened"]
