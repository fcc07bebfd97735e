"""Each remedy that names a rule, key or setting is followed here, and the next run succeeds."""

import json
import re
import sys
from pathlib import Path
from typing import NamedTuple

import pytest

from support.launch import Desk
from support.model import UNAUTHORIZED, ApiError, bash, tool, write
from support.ticking import DONE, command, job_text, said, tick
from watchclock.agent.explain import read_ending

SERVER = str(Path(__file__).parents[1] / "support" / "mcp_server.py")
SEARCH = tool("mcp__docs__search")
HEADING = 'sh post.sh --body "Hello\n## Changes"'
LOOP = 'for name in a b; do sh post.sh "$name"; done'
FILES = {
    "post.sh": "true\n",
    "set.sh": "echo fund=false > .npmrc\n",
    "slow.sh": f'sleep 1; exec "$1" {SERVER} search\n',
}


def allow(*rules):
    return f"tools: {json.dumps({'allow': rules})}"


def server(*words):
    config = json.dumps({"mcpServers": {"docs": {"command": words[0], "args": words[1:]}}})
    return f"{allow('mcp__docs')}\nclaude_args: {json.dumps(['--mcp-config', config])}"


def variable(name, value):
    return f"settings: {{env: {{{name}: {value}}}}}"


def within_the_cap(request):
    asked = request.body["max_tokens"]
    return DONE if asked <= 4096 else ApiError(400, "invalid_request_error", f"max_tokens: {asked} > 4096, the most")


def knows_haiku(request):
    return DONE if "haiku" in request.body["model"] else ApiError(404, "not_found_error", "model: claude-gone")


class Case(NamedTuple):
    keys: str
    turns: list
    cause: str
    names: str  # What the remedy must say, with | between its parts.
    then_keys: str | None = None  # None: the job gets the rules that the remedy names.
    then_turns: list | None = None  # For a remedy that changes the prompt or the account.


POSTS, WORKS, SLOW = (
    allow("Bash(sh post.sh:*)"),
    server(sys.executable, SERVER, "search"),
    server("sh", "slow.sh", sys.executable),
)
CASES = {
    "missing rules": Case(
        allow("Bash(touch:*)"),
        [[*map(bash, ("touch a && A=1 sh post.sh", f"cat {SERVER}", f"cp {SERVER} b", 'sh post.sh -m "a\nb"'))]],
        "denied",
        "`tools.allow`",
    ),
    "a denied tool, a loop and no server": Case(
        'tools: {allow: ["Bash(sh post.sh:*)", mcp__docs], deny: [Write]}', [[write("a", ""), bash(LOOP), SEARCH]],
        "denied", "`tools.deny`|`Bash` to `tools.allow`|--mcp-config", WORKS.replace('["mcp__', '["Bash", "mcp__'),
    ),
    "a heading in an argument, and paths that Claude Code protects": Case(
        POSTS, [[bash(HEADING), write(".npmrc", "a"), write("web/.vscode/a.json", "{}")]],
        "denied", "--body-file|allow that script", allow("Bash(sh post.sh:*)", "Bash(sh set.sh)"),
        [write("body.md", "Hello\n## Changes"), bash("sh post.sh --body-file body.md"), bash("sh set.sh")],
    ),
    "a broken server": Case(server("false"), [SEARCH], "mcp-failed", "command", WORKS),
    "a slow server": Case(
        f"{SLOW}\n{variable('MCP_TIMEOUT', 200)}", [SEARCH], "mcp-failed", "MCP_TIMEOUT",
        f"{SLOW}\n{variable('MCP_TIMEOUT', 60000)}",
    ),
    "turns": Case("limits: {turns: 1}", [write("a", "")] * 2, "max-turns", "limits.turns", "limits: {turns: 9}"),
    "dollars": Case(
        "limits: {usd_per_run: 0.001}", [write("a", "")], "budget", "limits.usd_per_run", "limits: {usd_per_run: 1}"
    ),
    "output tokens": Case(
        "", [within_the_cap] * 3, "api-error", "CLAUDE_CODE_MAX_OUTPUT_TOKENS",
        variable("CLAUDE_CODE_MAX_OUTPUT_TOKENS", 4096),
    ),
    "the model": Case("model: claude-gone", [knows_haiku] * 3, "api-error", "`model`", "model: haiku"),
}  # fmt: skip


@pytest.mark.parametrize("case", CASES.values(), ids=CASES)
def test_an_agents_remedy(tmp_path, claude, model, case):
    desk = Desk(tmp_path)
    desk.write(FILES)

    def run(keys, turns):
        model.requests.clear()
        model.script(*turns, DONE)
        desk.run(claude, desk.plan(keys))
        return read_ending(desk.folder, desk.log, step="success", variables=claude.env)

    first = run(case.keys, case.turns)
    assert first.cause == case.cause
    assert [words for words in case.names.split("|") if words not in first.remedy] == [], first.remedy
    advised = re.findall(r"`((?:Bash|Edit|Read)\(.*?\))`", first.remedy)
    assert bool(advised) == (case.then_keys is None)
    assert "touch" not in first.remedy
    keys = allow("Bash(touch:*)", *advised) if advised else case.then_keys
    second = run(keys, case.then_turns or case.turns)
    assert (second.cause, second.denials, second.result.done) == (None, (), 1)
    assert [result.text for result in model.results if result.is_error and "read" not in result.text] == []


PUSH = "publish: {as: push, paths: [%s]}"
COMMANDS = {
    "allow_empty": ([command("true"), PUSH % "a"], [command("true"), PUSH % "a", "allow_empty: true"], "empty"),
    "publish.paths": ([command("date > b"), PUSH % "a"], [command("date > b"), PUSH % "b"], "delivered"),
    "limits.timeout": (
        [command("sleep 1.5"), "limits: {timeout: 1s}"], [command("sleep 1.5"), "limits: {timeout: 1m}"], "delivered",
    ),
}  # fmt: skip


@pytest.mark.parametrize("key", COMMANDS)
def test_a_commands_remedy(project, key):
    before, after, outcome = COMMANDS[key]
    project.job("nightly", job_text(*before))
    assert f"`{key}`" in tick(project).json["remedy"]
    project.job("nightly", job_text(*after))
    assert said(tick(project, None, "--force")) == outcome


def test_a_bad_key_shows_one_remedy_and_the_empty_run_after_it_no_error(project, claude, model):
    project.env |= claude.env
    project.job("nightly", job_text("allow_empty: true", PUSH % "a", "expect: [{file: a}]"))
    model.script(UNAUTHORIZED)
    shown = tick(project.on_actions(), json=False).stdout
    assert (shown.count("::error"), shown.count("To fix"), project.summary().count("To fix")) == (1, 1, 1)
    assert "Renew the secret `ANTHROPIC_API_KEY`" in shown

    model.script("RESULT done=0 stopped=0")
    result = tick(project.on_actions(run_id=2), None, "--force")
    assert said(result) == "empty"
    assert "::error" not in result.stderr
    assert not re.search("failed|To fix", project.summary())
    assert "allow_empty" not in result.stdout
