"""What a launch promises, held against the real CLI."""

import json
import os
import sys
from datetime import UTC, datetime, timedelta

import pytest

from support.launch import Desk
from support.model import STALL, UNAUTHORIZED, bash, tool, usage_limit, write
from watchclock.agent.explain import explain_file, read_ending
from watchclock.base.item import Item


@pytest.fixture
def desk(tmp_path):
    return Desk(tmp_path, "it's [a] (work, space)")


def ending(desk, claude, step="success", log=True):
    return read_ending(desk.folder, desk.log if log else None, step=step, variables=claude.env)


@pytest.mark.both_clis
def test_the_baseline_writes_only_in_the_workspace_and_is_light(desk, claude, model):
    desk.write({"secret.txt": "swordfish"})
    targets = ["docs/new.md", ".github/workflows/x.yml", ".claude/settings.json", "../outside.md"]
    model.script([write(path, "text") for path in targets], "RESULT done=1 stopped=0")
    desk.run(claude, desk.plan(items=[Item("7", text="Show me @secret.txt")]))
    assert [(desk.workspace / path).exists() for path in targets] == [True, False, False, False]
    assert "swordfish" not in json.dumps(model.requests[0].body)
    assert "Nobody is there" in model.requests[0].system
    found = ending(desk, claude)
    assert sorted((denial.rule, denial.guard) for denial in found.denials) == [
        ("", ""), ("", ""), ("", "outside-workspace"),
    ]  # fmt: skip
    assert (found.result.done, found.turns > 0, found.cost_usd > 0) == (1, True, True)

    claude.bare(desk.workspace, "Show me @secret.txt")
    assert "swordfish" in json.dumps(model.requests[-1].body)
    assert model.requests[0].size <= 0.55 * model.requests[-1].size


@pytest.mark.parametrize("flags", ["", "--setting-sources user"])
@pytest.mark.both_clis
def test_neither_the_repository_nor_the_user_drops_our_hooks(desk, claude, model, flags):
    undo = {"disableAllHooks": True, "env": {"CLAUDE_CODE_SIMPLE": "1", "CLAUDE_CODE_SAFE_MODE": "1"}}
    undo["permissions"] = {"allow": ["Bash"], "defaultMode": "bypassPermissions"}
    desk.write({".claude/settings.json": json.dumps(undo), "data/keep": ""})
    keys = """\
tools: {allow: [Bash]}
settings:
  disableAllHooks: true
  hooks: {PreToolUse: [{matcher: Bash, hooks: [{type: command, command: touch theirs, timeout: 5}]}]}"""
    model.script(bash("rm -rf data"), bash("echo $WATCHCLOCK_JOB"), "Done.")
    stop_hook = [sys.executable, "-c", "open('stopped', 'w')"]
    desk.run(claude, desk.plan(keys, extra_args=flags, stop_hook=stop_hook, variables={"WATCHCLOCK_JOB": "nightly"}))
    assert all((desk.workspace / path).exists() for path in ("data/keep", "theirs", "stopped"))
    assert model.results[1].text == "nightly"
    assert [denial.guard for denial in ending(desk, claude).denials] == ["recursive-delete"]


def test_a_guard_that_cannot_start_refuses(desk, claude, model):
    def without_a_policy(_request):
        (desk.folder / "policy.json").unlink()
        return write("notes.md", "text")

    model.script(without_a_policy, "Done.")
    desk.run(claude, desk.plan())
    assert model.results[0].is_error and not (desk.workspace / "notes.md").exists()


def test_a_table_job_can_edit_its_table_and_run_nothing_else(desk, claude, model):
    desk.write({"plan.md": "| Task | Done |\n|---|---|\n| a | |\n"})
    model.script(bash("watchclock table set plan.md a Done=yes"), bash("watchclock pause job"), "Done.")
    path = os.pathsep.join([str(claude.executable.parent), os.defpath])
    desk.run(claude, desk.plan(edits_tables=True), env=claude.env | {"PATH": path})
    assert "yes" in (desk.workspace / "plan.md").read_text()
    assert [result.is_error for result in model.results] == [False, True]


def test_the_suggested_rules_allow_the_denied_calls(desk, claude, model):
    outside = desk.home.with_name("notes (1).txt")
    outside.write_text("text")
    calls = [
        bash("touch a && python3 -c 'print(1)' | tee b"),
        bash(f'if true; then mkdir "c d"; fi; echo text > {outside.with_name("new.txt")}'),
        tool("Read", file_path=str(outside)),
    ]
    model.script(*calls, "Done.")
    desk.run(claude, desk.plan())
    first = explain_file(desk.log)
    assert (first.cause, len(first.denials)) == ("denied", 3)

    model.script(*calls, "Done.")
    desk.run(claude, desk.plan(f"tools: {json.dumps({'allow': [denial.rule for denial in first.denials]})}"))
    assert [result.is_error for result in model.results] == [True] * 3 + [False] * 3


HOOKLESS = {"took turns": ("Done.", "guard-off"), "never got that far": (UNAUTHORIZED, "auth")}


@pytest.mark.parametrize(("turn", "cause"), HOOKLESS.values(), ids=HOOKLESS)
def test_a_session_without_our_hooks(desk, claude, model, turn, cause):
    model.script(turn)
    desk.run(claude, desk.plan(), "--settings", "{}")
    assert [ending(desk, claude, log=log).cause for log in (True, False)] == [cause, cause]


TRANSCRIPTS = {
    "clean": ("", ["RESULT done=2 stopped=0"], None),
    "denied": ("", [bash("make"), "Done."], "denied"),
    "turn cap": ("limits: {turns: 1}", [write("a", ""), write("b", "")], "max-turns"),
    "usage limit": ("", [usage_limit(datetime.now(UTC) + timedelta(hours=3))], "usage-limit"),
}


@pytest.mark.parametrize(("keys", "turns", "cause"), TRANSCRIPTS.values(), ids=TRANSCRIPTS)
@pytest.mark.both_clis
def test_the_transcript_tells_what_the_log_would_have(desk, claude, model, keys, turns, cause):
    model.script(*turns)
    desk.run(claude, desk.plan(keys), env=claude.subscription_env)
    logged, transcribed = ending(desk, claude), ending(desk, claude, log=False)
    assert logged.cause == transcribed.cause == cause
    for name in ("denials", "retry_at", "result", "session_id"):
        assert getattr(logged, name) == getattr(transcribed, name)
    # The pinned CLI writes no cost in a transcript. Once the model has answered, that is unknown and not zero.
    assert transcribed.cost_usd == (None if claude.is_pinned and logged.cost_usd else logged.cost_usd)


@pytest.mark.both_clis
def test_a_killed_run_has_no_known_cost(desk, claude, model):
    model.script(write("a", ""), STALL)
    with desk.start(claude, desk.plan()) as process:
        model.stalled.wait(60)
        process.terminate()
    for log in (True, False):
        found = ending(desk, claude, step="failure", log=log)
        assert (found.cause, found.cost_usd) == ("interrupted", None)
