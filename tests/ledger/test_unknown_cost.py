"""A run that reported no cost counts towards the budgets, even where `usd_per_run` is off and nothing was reserved."""

import pytest

from support.model import write
from support.ticking import DAILY, command, day, job_text, said

LIMITS = "limits: {usd_per_run: off, usd_per_month: 5}"


def gate(project, now):
    return project.watchclock("gate", "nightly", "--ledger", "origin", now=now)


@pytest.mark.parametrize("is_settled", [True, False], ids=["settled with no log", "lost"])
def test_a_run_with_no_log_uses_the_budget(project, is_settled):
    project.job("nightly", job_text(DAILY, LIMITS))
    gate(project, day(1))
    if is_settled:
        assert project.watchclock("settle", "nightly", now=day(1)).json["cost_usd"] is None
    assert "$5.00 of $5.00" in gate(project.clone(), day(2)).json["summary"]


def test_a_lost_command_costs_nothing(project):
    project.job("nightly", job_text(DAILY, LIMITS, command("true")))
    gate(project, day(1))
    assert gate(project.clone(), day(2)).json["decision"] == "run"


def test_a_transcript_of_the_pinned_cli_uses_the_budget(project, claude, model):
    project.job("nightly", job_text(DAILY, LIMITS))
    model.script(write("a.md", "text"), "Done.")
    claude.bare(project.path, "Work.")
    [transcript] = claude.home.glob(".claude/projects/*/*.jsonl")
    explained = project.watchclock("explain", transcript, "--record", "nightly", "--ledger", "origin", now=day(1))
    assert explained.json["cost_usd"] is None
    assert said(gate(project, day(2))) == "skip paused"
