"""An unknown slash command, or an empty prompt, ran zero turns: green."""

from pathlib import Path

import pytest

from support.model import write

RECORDING = Path(__file__).parents[1] / "agent" / "endings" / "unknown-command.json"


def test_without_watchclock_a_run_of_zero_turns_is_green(project, claude, model):
    run = claude.bare(project.path, "/context")
    assert (run.code, run.result["is_error"], run.result["num_turns"], model.requests) == (0, False, 0, [])


@pytest.mark.parametrize(("prompt", "fault"), [("/nightly-dcos", "/nightly-docs"), ("\n", "the prompt is empty")])
def test_it_is_refused_before_any_spend(project, claude, model, prompt, fault):
    project.commit(files={".claude/commands/nightly-docs.md": "Update the docs."})
    project.job("docs", f"---\nallow_empty: true\n---\n{prompt}")
    result = project.watchclock("run", "docs", env=claude.env)
    assert (result.code, model.requests, project.ledger("docs", local=True)) == (2, [], [])
    assert fault.removeprefix("/") in result.stderr


def test_a_command_that_exists_runs(project, claude, model):
    project.commit(files={".claude/commands/nightly-docs.md": "Update the docs for $ARGUMENTS."})
    project.job("docs", "---\nexpect: [file: {path: docs.md, changed: true}]\n---\n/nightly-docs {{ job }}")
    model.script(write("docs.md", "New\n"), "RESULT done=1 stopped=0")
    assert project.watchclock("run", "docs", env=claude.env).json["outcome"] == "delivered"
    assert "Update the docs for docs." in model.requests[0].prompt


def test_zero_turns_that_could_not_be_foreseen_are_not_started(project, claude):
    project.job("docs", "/context")
    result = project.watchclock("run", "docs", env=claude.env)
    assert (result.code, result.json["outcome"], result.json["cause"]) == (1, "failed", "not-started")
    assert result.json["cost_usd"] == 0


def test_explain_sees_it_in_the_log_of_any_workflow(project):
    result = project.watchclock("explain", RECORDING)
    assert (result.code, result.json["cause"]) == (1, "not-started")
    assert "/no-such-command" in result.json["summary"]
