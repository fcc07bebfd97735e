"""A small campaign meets its targets, repeats exactly, and notices each defence that is switched off."""

import subprocess
import sys
from datetime import timedelta
from pathlib import Path

import pytest

from campaign import oracle
from campaign.rates import STORM
from campaign.run import missed_targets
from campaign.runner import Runner
from campaign.simulation import Tally, Trial, simulate
from campaign.world import KINDS, START, World


def campaign(*args):
    return subprocess.run([sys.executable, Path(__file__).with_name("run.py"), *args], capture_output=True, text=True)


def test_a_small_campaign_meets_every_target():
    done = campaign("--slots", "100")
    assert (done.returncode, done.stdout.splitlines()[-1:]) == (0, ["Every target is met."]), done.stdout + done.stderr


def test_the_command_fails_without_compare_and_swap():
    done = campaign("--slots", "100", "--without", "compare-and-swap")
    assert done.returncode == 1
    assert "MISSED, delivered twice" in done.stdout


@pytest.mark.parametrize(
    ("defence", "kind", "harm"),
    [("look-before-create", "items", "twice"), ("evidence", "own-pr", "false_greens")],
)
def test_the_oracle_sees_the_harm_when_a_defence_is_off(defence, kind, harm):
    trials = (Trial(str(seed), kind, 20, backups=False, without=defence) for seed in range(40))
    assert any(getattr(simulate(trial), harm) for trial in trials)


def test_a_seed_repeats_exactly():
    trial = Trial("7", "items", 10, backups=True)
    assert simulate(trial) == simulate(trial)


@pytest.mark.parametrize("kind", KINDS)
def test_a_storm_leaves_no_second_pull_request_commit_or_alert(kind):
    tally = simulate(Trial("1", kind, 15, backups=True, rates=STORM))
    assert tally.alerts > 0
    # A frozen runner that wakes, comments and then crashes cannot take its comment back.
    assert [case for case in tally.twice if "comment" not in case] == []
    assert (tally.false_greens, tally.duplicate_issues) == ([], [])


def test_the_oracle_sees_a_duplicate_alert_until_the_next_tick_closes_it():
    world = World("pr")
    world.signed_out_until = START + timedelta(days=1)
    world.clock.start(START, Runner(world))
    world.clock.run_for(hours=1)
    [alert] = oracle.alerts(world)
    copy = world.github.add_issue(alert.title, alert.body, alert.author)
    assert oracle.duplicate_alerts(world) == {copy.number}

    world.clock.start(world.clock.now(), Runner(world))
    world.clock.run_for(hours=1)
    assert (oracle.alerts(world, "open"), oracle.duplicate_alerts(world)) == ([alert], set())


@pytest.mark.parametrize(
    ("with_backups", "one_cron", "missed"),
    [
        ({"missed": ["a"]}, {"missed": ["a"] * 100}, []),
        ({"missed": ["a", "b"]}, {}, ["MISSED, under 99.9% delivered: a; b"]),
        ({}, {"false_greens": ["a"]}, ["MISSED, false green: a"]),
        ({"duplicate_issues": ["a"]}, {}, ["MISSED, duplicate issue left open: a"]),
    ],
)
def test_targets(with_backups, one_cron, missed):
    assert missed_targets(Tally(1000, **with_backups), Tally(1000, **one_cron)) == missed
