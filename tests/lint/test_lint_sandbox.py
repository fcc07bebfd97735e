"""A shell with no sandbox, and strangers' text beside a token that can write."""

import pytest
from click.testing import CliRunner

from support.linting import JOB, JOB_TEXT, WATCHED, WORKFLOW, edited, found
from watchclock.cli.init import command as init

ANYONE = "when: {issues: {from: anyone}}"
LABELLED = "when: {issues: {label: ready}}"
TESTS = "tools: {allow: ['Bash(npm test)']}"
CASES = {
    "a test suite": ([TESTS], ["no-sandbox"]),
    "a test suite, in a flag": (["claude_args: --allowedTools 'Bash(pytest:*)'"], ["no-sandbox"]),
    "a test suite, in settings": (["settings: {permissions: {allow: ['Bash(make)']}}"], ["no-sandbox"]),
    "a script that the agent can change": (["tools: {allow: ['Bash(sh check.sh)']}"], ["no-sandbox"]),
    "a protected script, and git": (["tools: {allow: ['Bash(sh .github/check.sh)', 'Bash(git add:*)']}"], []),
    "a whole shell is one finding": (["tools: {allow: ['Bash(make)', Bash]}"], ["broad-tools"]),
    "a whole shell in the sandbox": (["sandbox: true", "tools: {allow: [Bash, 'Bash(make)']}"], []),
    "the sandbox turned off": (["sandbox: no", TESTS], ["no-sandbox"]),
    "anyone's issues": ([ANYONE], ["strangers-beside-token"]),
    "anyone's issues in the sandbox": ([ANYONE, "sandbox: true"], ["strangers-beside-token"]),
    "anyone's pull requests": (["when: {pulls: }"], ["strangers-beside-token"]),
    "labelled pull requests": (["when: {pulls: {label: ready}}"], []),
    "labelled issues": ([LABELLED], []),
    "labelled issues and a shell": ([LABELLED, TESTS], ["no-sandbox", "strangers-beside-token"]),
    "labelled issues and the sandbox": ([LABELLED, "sandbox: true"], []),
}


@pytest.mark.parametrize(("keys", "rules"), CASES.values(), ids=CASES)
def test_a_job(tmp_path, keys, rules):
    job = edited(JOB_TEXT, ("expect:", "\n".join([*keys, "expect:"])))
    hazards = found(tmp_path, {WORKFLOW: WATCHED, JOB: job})
    assert [rule for rule, _ in hazards if rule != "missing-permission"] == rules


@pytest.mark.parametrize(
    "given", ["claude_args: --allowedTools 'Bash(make)'", """settings: '{"permissions": {"allow": ["Bash(make)"]}}'"""]
)
def test_a_shell_that_the_workflow_gives(tmp_path, given):
    workflow = edited(WATCHED, ("          job:", f"          {given}\n          job:"))
    assert [rule for rule, _ in found(tmp_path, {WORKFLOW: workflow, JOB: JOB_TEXT})] == ["no-sandbox"]


@pytest.mark.parametrize(("flags", "rules"), [([], ["strangers-beside-token"]), (["--isolated"], [])])
def test_three_jobs_keep_the_token_away(tmp_path, flags, rules):
    assert CliRunner().invoke(init, ["triage", "-C", str(tmp_path), *flags]).exit_code == 0
    job = ".github/watchclock/triage.md"
    text = edited((tmp_path / job).read_text(), ("issues: {", "issues: {from: anyone, "))
    assert [rule for rule, _ in found(tmp_path, {job: text})] == rules
