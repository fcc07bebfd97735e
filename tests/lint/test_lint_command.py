"""Which files `lint` reads, how findings are dismissed, and how they are shown."""

import re

import pytest
import yaml
from hypothesis import given, settings
from hypothesis import strategies as st

from support.act import CLAUDE_CODE_ACTION_INPUTS
from support.linting import BARE, WORKFLOW, edited, found, run_lint
from support.project import ROOT
from watchclock.agent.claude_args import Flag, as_action_args
from watchclock.lint import arguments
from watchclock.lint.action_inputs import declared_inputs
from watchclock.lint.hazard import RULES
from watchclock.workflow.our_actions import our_inputs

CRON = '    - cron: "0 14 * * *"'
AT_ZERO = edited(BARE, ("17 14", "0 14"))
FOUND = [("minute-zero", CRON.strip())]

IGNORES = {
    "on the line": ((CRON, f"{CRON} # watchclock: ignore[minute-zero]"), True),
    "above the line": ((CRON, f"    # watchclock: ignore[no-alert, Minute_Zero] it is a quiet hour\n{CRON}"), True),
    "at the top": (("on:", "# Nightly\n# watchclock: ignore[minute-zero]\non:"), True),
    "above the block": (("  schedule:", "  # watchclock: ignore[minute-zero]\n  schedule:"), True),
    "above the line before": (('    - cron: "47', '    # watchclock: ignore[minute-zero]\n    - cron: "47'), False),
    "on another line": (("jobs:", "jobs: # watchclock: ignore[minute-zero]"), False),
    "at the end of the line above": (('8 * * *"', '8 * * *" # watchclock: ignore[minute-zero]'), False),
    "another rule": ((CRON, f"{CRON} # watchclock: ignore[no-alert]"), False),
}


@pytest.mark.parametrize(("change", "dismissed"), IGNORES.values(), ids=IGNORES)
def test_a_comment_dismisses_a_finding(tmp_path, change, dismissed):
    rules = [rule for rule, _ in found(tmp_path, {WORKFLOW: edited(AT_ZERO, change)})]
    assert rules == ([] if dismissed else ["minute-zero"])


def test_a_flag_dismisses_a_rule(tmp_path):
    assert found(tmp_path, {WORKFLOW: AT_ZERO}, "--ignore", "no-alert,minute-zero") == []


@pytest.mark.parametrize(
    ("args", "message"), [(["--ignore", "minute-0"], "Did you mean 'minute-zero'"), (["gone.yml"], "'gone.yml'")]
)
def test_wrong_usage_names_the_value(tmp_path, args, message):
    result = run_lint(tmp_path, {}, *args)
    assert result.exit_code == 2
    assert message in result.output


@pytest.mark.parametrize("path", [".", ".github", ".github/workflows", WORKFLOW, f"./{WORKFLOW}"])
def test_a_path_is_a_file_or_a_folder(tmp_path, path):
    assert found(tmp_path, {WORKFLOW: AT_ZERO, ".github/watchclock/README.md": ""}, path) == FOUND


def test_a_workflow_is_read_wherever_and_however_it_is_saved(tmp_path):
    saved = ("\ufeff# 毎晩\n" + AT_ZERO).replace("\n", "\r\n")
    assert found(tmp_path, {"draft.yaml": saved, WORKFLOW: AT_ZERO}, "draft.yaml") == FOUND


def test_a_workflow_that_is_not_yaml_is_named_whatever_it_runs(tmp_path):
    assert found(tmp_path, {WORKFLOW: "on: push\n\tjobs:\n"}) == [("invalid-file", "jobs:")]


def test_a_symlinked_claude_folder(tmp_path):
    (tmp_path / ".claude").symlink_to("elsewhere")
    assert found(tmp_path, {}) == [("symlinked-claude", ".claude")]


@pytest.mark.parametrize(("extra", "expected"), [("", []), ("cut", [("long-loop", "cut")])])
def test_a_loop_file_is_measured_in_bytes(tmp_path, extra, expected):
    assert found(tmp_path, {".claude/loop.md": "あいう\n" * 2500 + extra}) == expected


def test_a_finding_is_annotated_on_actions(tmp_path):
    result = run_lint(tmp_path, {WORKFLOW: AT_ZERO}, env={"GITHUB_ACTIONS": "true"})
    assert f"::error title=minute-zero,file={WORKFLOW},line=4::" in result.stdout
    assert "To fix: Choose another minute" in result.stdout


def test_the_pre_commit_hook_runs_lint_for_the_files_that_it_reads(project):
    (hook,) = yaml.safe_load((ROOT / ".pre-commit-hooks.yaml").read_text())
    project.write(WORKFLOW, AT_ZERO)
    assert project.watchclock(*hook["entry"].split()[1:]).code == 1
    paths = [WORKFLOW, ".github/watchclock/a.md", ".claude", ".claude/loop.md", "README.md"]
    assert [path for path in paths if not re.search(hook["files"], path)] == ["README.md"]


def test_the_known_inputs_are_those_that_the_actions_declare():
    assert declared_inputs("v1", base=False) == set(CLAUDE_CODE_ACTION_INPUTS)
    assert our_inputs("run") == set(yaml.safe_load((ROOT / "action.yml").read_text())["inputs"])
    assert {"job", "prompt", "name", "step", "force", "paused", "ledger", "ledger_token"} <= our_inputs("run")
    for path in ROOT.glob("actions/*/action.yml"):
        assert our_inputs(path.parent.name) == set(yaml.safe_load(path.read_text())["inputs"]), path


def test_the_manual_has_every_rule():
    assert re.findall(r"(?m)^\| `([a-z-]+)` \|", (ROOT / "docs/lint.md").read_text()) == list(RULES)


@given(st.text("ab #$'\"\\,()", min_size=1).filter(lambda text: not re.search(r"\\('|$)", text)))
def test_a_value_quoted_as_watchclock_quotes_it_loses_nothing(value):
    flags = [Flag("--append-system-prompt", (value,))]
    assert arguments.action_flags(as_action_args(flags)) == flags
    assert list(arguments.losses(as_action_args(flags))) == []


@settings(max_examples=80)
@given(st.integers(0, BARE.count("\n") - 1), st.sampled_from(["", "[]", "[[a]]", "{a: [b]}", "'\"'", "${{", "~"]))
def test_a_value_of_any_shape_gets_an_answer(tmp_path_factory, number, value):
    lines = BARE.split("\n")
    indent = len(lines[number]) - len(lines[number].lstrip(" -"))
    below = next((n for n in range(number + 1, len(lines)) if lines[n][: indent + 1].strip()), len(lines))
    lines[number:below] = [f"{lines[number].partition(':')[0]}: {value}"]
    findings = found(tmp_path_factory.mktemp("shape"), {WORKFLOW: "\n".join(lines)})
    assert {rule for rule, _ in findings} <= set(RULES)
