from datetime import timedelta

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from support.watching import CLAUDE, DAILY, World, starting, workflow
from watchclock.watch.dispatch import TRIES
from watchclock.watch.facts import ListedWorkflow

HOURLY = "schedule: '0 * * * *'"


@pytest.mark.parametrize(
    ("keys", "served", "when", "causes"),
    [
        pytest.param(DAILY, False, (1, 2), [], id="nothing before the job existed"),
        pytest.param(DAILY, False, (2, 2), [], id="a first slot 23 hours late"),
        pytest.param(DAILY, False, (2, 3), ["never-started"], id="never started"),
        pytest.param(DAILY, True, (2, 22), [], id="19 hours late"),
        pytest.param(DAILY, True, (3, 4), ["overdue"], id="overdue although a newer slot is young"),
        pytest.param(HOURLY, True, (2, 5), ["overdue"], id="a frequent schedule that stopped"),
        pytest.param(f"{DAILY}\nlimits: {{overdue: 3h}}", True, (2, 6), ["overdue"], id="its own limit"),
        pytest.param(f"{DAILY}\nlimits: {{overdue: off}}", True, (20, 0), [], id="no limit"),
        pytest.param(f"{DAILY}\nlimits: {{runs: 1}}", True, (20, 0), [], id="it has had its runs"),
        pytest.param(f"{DAILY}\nlimits: {{until: 2026-10-01}}", True, (20, 0), [], id="it has ended"),
        pytest.param("", True, (3, 4), ["overdue"], id="slots from the workflow's cron"),
    ],
)
def test_overdue(keys, served, when, causes):
    world = World(keys)
    if served:
        world.at(1, 3, 5).tick()
    assert world.at(*when).causes() == causes


def test_an_idle_slot_is_served():
    world = World(f"{DAILY}\nwhen: {{command: 'false'}}")
    for day in range(1, 10):
        world.at(day, 4).tick()
    [finding] = world.at(9, 23).watch().findings
    assert (finding.status, finding.summary) == ("ok", "nightly is idle.")


def test_a_pause_stops_the_clock_until_the_resume():
    world = World()
    world.at(1, 4).tick()
    world.add("pause", why="manual")
    assert world.at(10).causes() == ["paused-manual"]
    world.add("resume")
    assert (world.at(10, 23).causes(), world.at(11, 1).causes()) == ([], ["overdue"])


def test_a_usage_limit_stops_the_clock_until_its_reset():
    world = World()
    world.at(1, 4).tick("waiting", cause="usage-limit", retry_at=world.now + timedelta(days=4))
    assert (world.at(5, 23).causes(), world.at(6, 5).causes()) == ([], ["overdue"])


def test_a_new_schedule_owes_nothing_from_before_the_edit():
    world = World("schedule: '0 3 1 * *'")
    world.at(1, 4).tick()
    world.jobs, world.committed = World().jobs, world.at(15).now
    assert (world.at(15, 12).causes(), world.at(16, 4).causes()) == ([], ["overdue"])


def test_first_sight_stands_when_a_shallow_clone_makes_every_file_look_new():
    world = World()
    for day, causes in [(1, []), (2, []), (3, ["never-started"])]:
        world.committed = world.at(day).now
        assert world.causes() == causes


@settings(max_examples=30)
@given(st.lists(st.integers(1, 300), min_size=1, max_size=25))
def test_one_slot_is_dispatched_a_bounded_number_of_times_and_never_early(gaps):
    world, sent = World("schedule: '0 3 1 * *'"), []
    due = world.at(1, 3).now
    for minutes in gaps:
        world.now += timedelta(minutes=minutes)
        sent += [world.now] * len(world.watch().dispatch)
    assert len(sent) <= TRIES
    assert all(at - due >= timedelta(hours=2) for at in sent)
    assert bool(sent) == (world.now - due >= timedelta(hours=2))


@pytest.mark.parametrize("keys", [DAILY, HOURLY])
def test_a_dead_workflow_gets_three_tries_a_day(keys):
    world = World(keys)
    assert sum(len(world.at(1, hour).watch().dispatch) for hour in range(69)) == 3 * TRIES


@pytest.mark.parametrize(
    ("world", "prepare"),
    [
        pytest.param(World(""), None, id="with no schedule a dispatch is another slot"),
        pytest.param(World(text=workflow(starting("nightly"), on="")), None, id="no workflow_dispatch"),
        pytest.param(World(f"{DAILY}\nlimits: {{start_within: 1h}}"), None, id="too late to start"),
        pytest.param(World(), lambda world: world.at(1, 5).run("queued"), id="a run is queued"),
        pytest.param(World(), lambda world: world.add("pause", why="manual"), id="paused"),
        pytest.param(
            World(),
            lambda world: world.listed.update({"nightly.yml": ListedWorkflow("disabled_manually", world.now)}),
            id="disabled",
        ),
        pytest.param(
            World(text=f"{workflow(starting('nightly'))}  other:\n    steps: [{CLAUDE}]\n"),
            None,
            id="another job would run Claude again",
        ),
    ],
)
def test_no_dispatch(world, prepare):
    if prepare:
        prepare(world)
    assert world.at(1, 6).watch().dispatch == {}


@pytest.mark.parametrize(
    ("keys", "ending", "again"),
    [
        pytest.param(DAILY, {"outcome": "failed", "cause": "api-error"}, True, id="attempts are left"),
        pytest.param(DAILY, {"outcome": "failed", "cause": "publish-failed", "unfinished": True}, True, id="publish"),
        pytest.param(DAILY, {"outcome": None}, True, id="lost"),
        pytest.param(DAILY, {"outcome": "failed", "cause": "auth"}, False, id="only a person can mend it"),
        pytest.param(DAILY, {"outcome": "stopped"}, False, id="stopped"),
        pytest.param(DAILY, {"outcome": "delivered"}, False, id="delivered"),
        pytest.param(f"{DAILY}\nlimits: {{attempts: 1}}", {"outcome": "failed"}, False, id="no attempts are left"),
    ],
)
def test_a_slot_that_was_tried(keys, ending, again):
    world = World(keys)
    world.at(1, 3).tick(**ending)
    assert world.at(1, 4).watch().dispatch == {}
    assert world.at(1, 7).watch().dispatch == ({"nightly.yml": ["nightly"]} if again else {})
