"""A small campaign meets its targets, repeats exactly, and notices each defence that is switched off."""

import subprocess
import sys
from pathlib import Path

import pytest

from campaign import oracle
from campaign.run import missed_targets
from campaign.simulation import Tally, Trial, simulate
from campaign.world import World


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


def test_the_oracle_tells_a_duplicate_alert_from_a_closed_one():
    world = World("pr")
    for title in ("It broke", "It broke", "Something else", "It broke"):
        world.github.add_issue(title, author="github-actions[bot]")
    world.github.close_issue(2)
    assert oracle.duplicate_alerts(world) == {4}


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
