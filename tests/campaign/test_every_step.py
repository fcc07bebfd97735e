"""One mishap at a time, at each step of each kind of job, in the simulation."""

from datetime import timedelta
from functools import partial

import pytest

from campaign import oracle
from campaign.outbox_world import OUTBOX_KINDS, OutboxRunner, OutboxWorld, post_through_the_link
from campaign.people import work_as_people_do
from campaign.runner import Runner
from campaign.world import KINDS, World
from watchclock.ledger.gate_records import lease_length
from watchclock.ledger.records import time_of

SLOT = "2026-02-01T08:47:00Z"


def due(kind):
    world = World(kind)
    world.file_issue()
    world.clock.run_for(hours=9)
    return world


def tick(world, script=None, *, minutes=45, **options):
    runner = (OutboxRunner if isinstance(world, OutboxWorld) else Runner)(world, script, **options)
    world.clock.start(world.clock.now(), runner)
    world.clock.run_for(minutes=minutes)
    return runner


def lag_next_write(world, seconds, *, lose_reply=False, path=""):
    """The link clears the fake's faults after each request, so this one is laid when its request comes."""
    handle = world.github.handle

    def lagging(method, url, *rest):
        if method == "POST" and url.endswith(path):
            world.github.handle = handle
            world.github.faults.lag(method, "", seconds=seconds)
            world.github.faults.lose_reply(method, "", times=int(lose_reply))
        return handle(method, url, *rest)

    world.github.handle = lagging


def assert_delivered_once(world, context=""):
    assert oracle.delivered_slots(world) == {SLOT}, context
    assert (oracle.delivered_twice(world), world.false_greens) == ([], []), context
    assert [attempt.outcome for attempt in world.history().attempts].count("delivered") == 1, context


@pytest.mark.parametrize("mishap", ["crash", "freeze"])
@pytest.mark.parametrize("kind", KINDS)
def test_a_mishap_at_any_step_still_gives_one_delivery(kind, mishap):
    steps = tick(due(kind)).steps
    prepared = steps.index("after ledger write", steps.index("after the work"))
    for number, step in enumerate(steps):
        world = due(kind)
        tick(world, {number: mishap})
        tick(world, minutes=25)
        work_as_people_do(world)  # A frozen runner wakes to find the pull request merged, and its branch gone.
        world.clock.run_for(hours=7)
        tick(world)

        assert_delivered_once(world, f"{number}: {step}")
        assert number < prepared or len(world.agent_runs) == 1, f"{number}: {step}"


@pytest.mark.parametrize("mishap", ["crash", "freeze"])
@pytest.mark.parametrize("kind", OUTBOX_KINDS)
def test_a_mishap_at_any_step_still_sends_each_outbox_file_once(kind, mishap, monkeypatch):
    def fresh():
        world = OutboxWorld(kind)
        world.clock.run_for(hours=9)
        return world

    monkeypatch.setattr("watchclock.outputs.kinds.send.run_at_base", post_through_the_link)
    steps = tick(fresh()).steps
    prepared = steps.index("after ledger write", steps.index("after the work"))
    for number, step in enumerate(steps):
        world = fresh()
        for script, minutes in (({number: mishap}, 45), (None, 7 * 60), (None, 45)):
            result = tick(world, script, minutes=minutes).result
            assert not (result and result.outcome == "delivered") or set(world.arrivals()) == {1, 2}

        # A message has no marker to look for, so the one that was on its way can repeat.
        on_its_way = "send" in step or steps[number - 1] == "after send"
        assert world.arrivals() in [[1, 2], *([[1, 1, 2], [1, 2, 2]] if on_its_way else [])], f"{number}: {step}"
        assert [attempt.outcome for attempt in world.history().attempts].count("delivered") == 1, f"{number}: {step}"
        assert number < prepared or len(world.agent_runs) == 1, f"{number}: {step}"


@pytest.mark.parametrize("seconds", [9, 200])
def test_a_comment_whose_reply_is_lost_and_whose_list_lags_is_not_repeated(seconds):
    world = due("items")
    lag_next_write(world, seconds, lose_reply=True, path="/comments")
    tick(world)
    tick(world)
    assert_delivered_once(world)


def test_a_runner_that_wakes_to_comment_and_loses_the_reply_takes_its_copy_back():
    world = due("items")
    tick(world, {tick(due("items")).steps.index("before POST comments"): "freeze"})
    assert tick(world, minutes=5).result.outcome == "delivered"
    lag_next_write(world, 0, lose_reply=True, path="/comments")
    world.clock.run_for(hours=7)
    assert [request.method for request in world.github.writes()][-2:] == ["POST", "DELETE"]
    assert_delivered_once(world)


def test_an_agents_pull_request_that_is_listed_late_is_found_before_a_retry(monkeypatch):
    world = due("own-pr")
    monkeypatch.setattr("campaign.link.Link.lag", lambda link: 200)
    assert tick(world).result.outcome == "failed"
    assert tick(world).result.outcome == "delivered"
    assert len(world.agent_runs) == 1
    assert_delivered_once(world)


def test_a_pull_request_made_after_a_failed_run_is_not_credited_to_it():
    world = due("own-pr")
    assert tick(world, only_claims=True).result.outcome == "failed"
    world.github.add_pull("Another workflow's", author="claude[bot]")
    world.clock.run_for(minutes=1)
    assert tick(world).result.attempt == 2
    assert_delivered_once(world)


def test_a_gate_that_spent_long_on_leftovers_claims_a_whole_lease():
    world = due("pr")
    tick(world, {1: "crash"})
    assert tick(world, {1: "freeze"}, minutes=7 * 60).result.outcome == "delivered"
    lost, retry = world.history().attempts
    assert time_of(retry.claim, "lease_until") >= time_of(lost.last) + timedelta(hours=1) + lease_length(world.job)


def test_the_tick_that_finds_a_lost_run_makes_the_next_attempt():
    world = due("pr")
    tick(world, {1: "crash"})
    assert tick(world).result.attempt == 2
    assert_delivered_once(world)


def test_a_lease_that_ends_while_the_gate_decides_is_not_claimed_over():
    world = due("own-pr")
    tick(world, {4: "crash"}, minutes=30)
    assert oracle.delivered_slots(world) == {SLOT}
    world.clock.run_until(world.history().attempts[0].lease_until - timedelta(seconds=3))
    world.store.read = partial(_slowly, world, world.store.read)
    assert tick(world).result.reason == "running"
    del world.store.read
    tick(world)
    assert_delivered_once(world)


def _slowly(world, read, *keys):
    world.clock.sleep(5)
    return read(*keys)


def test_what_a_failed_run_turned_down_does_not_count_at_the_second_look():
    world = due("own-pr")
    world.clock.start(world.clock.now() + timedelta(seconds=30), lambda: world.github.add_pull(author="octocat"))
    assert tick(world, only_claims=True).result.outcome == "failed"
    world.github.issue(2).author = "claude[bot]"  # As if only the run's workspace had told them apart.
    assert tick(world).result.attempt == 2
    assert_delivered_once(world)
