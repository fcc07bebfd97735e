"""A small campaign meets its targets, repeats exactly, and notices each defence that is switched off."""

import subprocess
import sys
from dataclasses import replace
from datetime import timedelta
from pathlib import Path
from unittest import mock

import pytest
from click.testing import CliRunner

from campaign import oracle, run, simulation
from campaign.memory_git import MemoryClone
from campaign.rates import CALM, STORM, Rates
from campaign.run import missed_targets
from campaign.runner import Runner
from campaign.simulation import Tally, Trial, simulate
from campaign.world import KINDS, START, SimulatedGitHub, World
from watchclock.base.errors import GitError
from watchclock.base.problem import Problem
from watchclock.ledger.store import GitStore
from watchclock.system.branches import Branches
from watchclock.system.workspace import Workspace


def campaign(*args):
    return subprocess.run([sys.executable, Path(__file__).with_name("run.py"), *args], capture_output=True, text=True)


def test_a_small_campaign_meets_every_target():
    done = campaign("--slots", "11")
    assert (done.returncode, done.stdout.splitlines()[-1:]) == (0, ["Every target is met."]), done.stdout + done.stderr


def test_the_command_fails_without_compare_and_swap(monkeypatch):
    racing = replace(CALM, doubled=1)
    monkeypatch.setattr(
        run, "trials", lambda slots, seed, **options: [Trial("1", "own-pr", slots, rates=racing, **options)]
    )
    done = CliRunner().invoke(run.main, ["--slots", "6", "--without", "compare-and-swap"])
    assert done.exit_code == 1
    assert "MISSED, delivered twice" in done.output


@pytest.mark.parametrize(
    ("defence", "kind", "fault", "harm"),
    [
        ("look-before-create", "items", {"lost_reply": 0.3}, "twice"),
        ("evidence", "own-pr", {"only_claims": 0.5}, "false_greens"),
        ("alerts", "pr", {"only_claims": 1}, "untold"),
    ],
)
def test_the_oracle_sees_the_harm_when_a_defence_is_off(defence, kind, fault, harm):
    trial = Trial("1", kind, 3, backups=False, rates=replace(CALM, **fault))
    assert getattr(simulate(trial), harm) == []
    assert getattr(simulate(replace(trial, without=defence)), harm) != []


def test_a_slot_is_untold_if_its_alert_notifies_nobody(monkeypatch):
    monkeypatch.setattr(SimulatedGitHub, "_notify", lambda *args, **options: None)
    tally = simulate(Trial("1", "pr", 1, backups=False, rates=replace(CALM, only_claims=1)))
    assert (tally.alerts > 0, len(tally.untold)) == (True, 1)


def test_an_alert_on_a_healthy_day_is_false(monkeypatch):
    trial = Trial("1", "push", 1, backups=False, rates=CALM)
    assert (simulate(trial).healthy_days, simulate(trial).alerts) == (1, 0)
    monkeypatch.setattr("watchclock.watch.spend.watch_spend", lambda watched, now: [_nagging(watched, now)])
    assert len(simulate(trial).false_alerts) == 1


def _nagging(watched, now):
    return Problem(watched.subject, "cost-jump", "It costs more", "It does not.", "Nothing.", now)


def test_a_delivery_that_lacks_a_deletion_is_a_false_green(monkeypatch):
    monkeypatch.setattr(MemoryClone, "write", lambda clone, path, text: text and clone.edits.update({path: text}))
    assert simulate(Trial("1", "push", 1, backups=False, rates=CALM)).false_greens != []


@pytest.mark.parametrize("three_jobs", [False, True])
def test_questions_that_are_answered_end_as_deliveries(three_jobs):
    tally = simulate(Trial("1", "items", 2, backups=True, rates=replace(CALM, asks=1), three_jobs=three_jobs))
    assert (tally.missed, tally.struck["answer in a prompt"] >= 2) == ([], True)


def test_a_few_slots_go_through_real_git():
    rates = Rates(dropped=0, crash=0, only_claims=0, asks=0, work_job_dies=0)  # One cron has no tick for a retry.
    tally = simulate(Trial("1", "items", 2, backups=False, rates=rates, three_jobs=True, real_git=True))
    assert missed_targets(tally) == []


@pytest.mark.parametrize(("adapter", "method"), [(Branches, "commit"), (Workspace, "snapshot"), (GitStore, "read")])
def test_the_arm_with_real_git_fails_if_an_adapter_raises(adapter, method, monkeypatch):
    monkeypatch.setattr(adapter, method, mock.Mock(side_effect=GitError("git failed.")))
    monkeypatch.setattr(simulation, "WATCH_CRON", "0 0 1 1 *")  # Its rounds take most of the time.
    tally = simulate(Trial("1", "push", 1, backups=False, rates=CALM, real_git=True))
    assert missed_targets(tally)[0].startswith("MISSED, under 99.9% delivered")


def test_a_seed_repeats_exactly():
    trial = Trial("7", "items", 2, backups=True)
    assert simulate(trial) == simulate(trial)


@pytest.mark.parametrize("kind", KINDS)
def test_a_storm_leaves_no_second_pull_request_commit_or_alert(kind):
    tally = simulate(Trial("1", kind, 4, backups=True, rates=STORM))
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
        ({"missed": ["a", "b"], "unanswered": ["a"]}, {}, []),
        ({}, {"untold": ["a"]}, ["MISSED, untold: a"]),
        ({"false_alerts": ["a"]}, {}, ["MISSED, false alert: a"]),
        ({}, {"false_greens": ["a"]}, ["MISSED, false green: a"]),
        ({"duplicate_issues": ["a"]}, {}, ["MISSED, duplicate issue left open: a"]),
    ],
)
def test_targets(with_backups, one_cron, missed):
    assert missed_targets(Tally(1000, **with_backups), Tally(1000, **one_cron)) == missed
