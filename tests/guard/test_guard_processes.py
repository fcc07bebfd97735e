"""The hook and `watchclock guard`, as processes."""

import json
import subprocess
import sys
from pathlib import Path

import pytest

from watchclock.guard.hook import MAX_EVENT_BYTES
from watchclock.guard.policy import Policy
from watchclock.job.guard_rules import RULES

ROOT = Path(__file__).resolve().parents[2]


def event(tool, **given):
    return json.dumps({"tool_name": tool, "tool_input": given}, ensure_ascii=False).encode()


def bash(command):
    return event("Bash", command=command)


@pytest.fixture
def hook(tmp_path):
    def call(stdin, *, text=None, flags=(), **settings):
        policy = tmp_path / "policy.json"
        policy.write_text(Policy(str(tmp_path), **settings).to_json() if text is None else text)
        words = [sys.executable, *flags, "-m", "watchclock.guard.hook", str(policy)]
        done = subprocess.run(words, input=stdin, capture_output=True, cwd=ROOT / "scripts", env={"LC_ALL": "C"})
        return done.returncode, done.stdout.decode(), done.stderr.decode()

    return call


def test_an_allowed_call_is_silent(hook):
    assert hook(bash("git add README.md")) == (0, "", "")


def test_a_refusal_names_its_rule_and_the_allowed_way(hook):
    code, stdout, stderr = hook(bash("rm -rf 下書き"))
    assert (code, stdout) == (2, "")
    assert "[recursive-delete]: `rm -rf 下書き`" in stderr and "`rm FILE`" in stderr


BAD_EVENTS = {
    "empty": b"",
    "cut off": bash("ls")[:-3],
    "a list": b"[]",
    "no tool": b'{"tool_input": {}}',
    "no input": b'{"tool_name": "Bash"}',
    "odd directory": b'{"tool_name": "Read", "tool_input": {}, "cwd": 7}',
    "not UTF-8": bash("echo 送信").decode().encode("shift_jis"),
    "nested": b"[" * 100_000,
    "long": bash("ls") + b" " * MAX_EVENT_BYTES,
}


@pytest.mark.parametrize("case", BAD_EVENTS)
def test_a_bad_event_is_blocked(hook, case):
    code, _, stderr = hook(BAD_EVENTS[case])
    assert code == 2 and "[unreadable]" in stderr and "Traceback" not in stderr


@pytest.mark.parametrize(
    "text",
    [
        "",
        '{"v": 2, "workspace": "/repo"}',
        '{"v": 1, "workspace": "repo"}',
        '{"v": 1, "workspace": "/repo", "unguard": ["everything"]}',
        '{"v": 1, "workspace": "/repo", "domains": "example.com"}',
    ],
)
def test_a_bad_policy_blocks_every_call(hook, text):
    code, _, stderr = hook(bash("ls"), text=text)
    assert code == 2 and "cannot use its policy" in stderr


def test_a_fault_inside_a_rule_blocks(hook):
    code, _, stderr = hook(bash("ls"), deny_input=[("Bash", "(")])
    assert code == 2 and "could not judge" in stderr


def test_near_the_timeout_the_agent_is_told_to_wrap_up_and_can_still_save(hook):
    code, stdout, _ = hook(event("Write", file_path="notes.md"), wrap_up_at=1)
    answer = json.loads(stdout)["hookSpecificOutput"]
    assert code == 0 and "Wrap up now" in answer["additionalContext"]
    assert "permissionDecision" not in answer
    assert hook(bash("ls"), wrap_up_at=2**40) == (0, "", "")
    assert hook(bash("git push -f"), wrap_up_at=1)[0] == 2


def test_the_hook_imports_nothing_heavy(hook):
    def imported(stdin):
        log = hook(stdin, flags=["-X", "importtime"], protect=["legal/**"])[2]
        return {line.rpartition("|")[2].strip() for line in log.splitlines()}

    shell = imported(bash("git add x > out && curl https://example.com > legal/x"))
    assert "watchclock.guard.syntax" in shell - imported(event("Write", file_path="x"))
    assert not shell & {"click", "pydantic", "pathspec", "dataclasses", "inspect", "typing", "importlib.resources"}


def test_the_stored_policy_stays_readable():
    text = (ROOT / "tests/samples/guard-policy-v1.json").read_text()
    assert json.loads(Policy.from_json(text).to_json()) == json.loads(text)


def test_the_manual_lists_every_rule():
    manual = (ROOT / "docs/guard.md").read_text(encoding="utf-8")
    assert [rule for rule in RULES if f"| `{rule}` |" not in manual] == []


JOB = """---
tools:
  domains: [example.com]
  protect: [legal/**]
  deny_input: [{tool: "mcp__*", matches: 送信}]
  unguard: [merge]
---
Work.
"""
COMMAND_CASES = {
    "unguarded": (bash("git merge topic"), None),
    "built in": (bash("git push -f"), "force-push"),
    "domains": (event("WebFetch", url="https://example.org"), "domains"),
    "protect": (event("Edit", file_path="legal/terms.md"), "protected-path"),
    "deny_input": (event("mcp__browser__click", element="送信"), "deny-input"),
    "ledger branch": (bash("git push origin HEAD:ledger/nightly"), "ledger-write"),
    "bad event": (b"{", "unreadable"),
}


@pytest.mark.parametrize("case", COMMAND_CASES)
def test_the_command_applies_a_jobs_settings(project, case):
    stdin, rule = COMMAND_CASES[case]
    project.write(".github/watchclock/nightly.md", JOB)
    project.write(".github/watchclock/config.yml", "ledger: {branch_prefix: ledger/}\n")
    result = project.watchclock("guard", "nightly", input=stdin.decode())
    assert (result.code, result.json["rule"]) == (2 if rule else 0, rule)
    assert (f"[{rule}]" in result.stderr) == bool(rule)


def test_the_command_blocks_when_the_job_is_missing(project):
    assert project.watchclock("guard", "nightly", input=bash("ls").decode()).code == 2


def test_the_command_fills_in_the_jobs_name_as_a_run_does(project):
    project.job("nightly", "---\ntools: {protect: ['{{ job }}/**', '{{ date }}.md']}\n---\nWork.\n")
    result = project.watchclock("guard", "nightly", input=event("Write", file_path="nightly/a.md").decode())
    assert (result.code, result.json["rule"]) == (2, "protected-path")
