"""act runs shut in, and the stand-ins keep the quirks of the actions that they play."""

import json
import runpy
import socket
import sys

import pytest
import yaml

from support.act import CHECKOUT, CLAUDE_CODE_ACTION, STANDINS, UPLOAD_ARTIFACT
from support.loopback import run_isolated
from support.model import UNAUTHORIZED, bash, tool

claude_args = runpy.run_path(str(STANDINS / "claude-code-action/claude_args.py"))
CHECK_OUT = {"uses": CHECKOUT, "with": {"persist-credentials": False}}


@pytest.fixture
def run_steps(act, hosted):
    def run(*steps, **options):
        triggers = {"schedule": [{"cron": "7 3 * * *"}], "push": {}, "workflow_dispatch": {"inputs": {"topic": {}}}}
        workflow = {"on": triggers, "jobs": {"work": {"runs-on": "ubuntu-latest", "steps": list(steps)}}}
        return act.run(hosted.write(".github/workflows/probe.yml", yaml.safe_dump(workflow)), **options)

    return run


def report(**commands):
    """A step whose outputs are what these commands print."""
    return {
        "id": "report",
        "run": "\n".join(f'echo "{name}=$({line})" >> "$GITHUB_OUTPUT"' for name, line in commands.items()),
    }


def agent(step_id="agent", env=None, **inputs):
    given = {
        "prompt": "Do it",
        "github_token": "${{ github.token }}",
        "anthropic_api_key": "${{ secrets.ANTHROPIC_API_KEY }}",
    }
    return {"id": step_id, "if": "always()", "uses": CLAUDE_CODE_ACTION, "with": given | inputs, "env": env or {}}


def test_only_the_chosen_loopback_ports_are_reachable(tmp_path):
    probe = """
import socket, sys
print([name for _, name in socket.if_nameindex() if not name.endswith(("tnl0", "sit0", "tunl0"))])
print([socket.socket().connect_ex(("127.0.0.1", int(port))) == 0 for port in sys.argv[1:]])
"""
    with socket.create_server(("127.0.0.1", 0)) as chosen, socket.create_server(("127.0.0.1", 0)) as other:
        ports = [server.getsockname()[1] for server in (chosen, other)]
        command = [sys.executable, "-c", probe, *map(str, ports)]

        assert run_isolated(command, ports[:1], cwd=tmp_path, env={}, timeout=60) == (0, "['lo']\n[True, False]\n")


def test_a_run_has_the_chosen_context_and_nothing_of_ours(run_steps, monkeypatch):
    monkeypatch.setenv("OURS", "leaked")
    seen = "echo ${{ github.actor }} ${{ github.run_id }} ${{ inputs.topic }} ${{ vars.MODE }} ${OURS:-unset}"
    steps = [
        report(seen=seen, secret="printf %s '${{ secrets.WORD }}' | wc -c"),
        {"run": 'echo Hello > note.txt; echo Summed up >> "$GITHUB_STEP_SUMMARY"; echo "::warning::Careful"'},
        {"uses": UPLOAD_ARTIFACT, "with": {"name": "notes", "path": "*.txt"}},
        {"id": "broken", "run": "exit 1"},
        {"id": "skipped", "run": "true"},
    ]
    chosen = {"inputs": {"topic": "tides"}, "variables": {"MODE": "slow"}, "secrets": {"WORD": "seven-7"}}

    run = run_steps(*steps, event="workflow_dispatch", actor="hubot", run_id=77, **chosen)

    assert run.outputs["report"] == {"seen": "hubot 77 tides slow unset", "secret": "7"}
    assert (run.code, run.outcomes["broken"], run.outcomes.get("skipped")) == (1, "failure", None)
    assert (run.summary, run.annotations) == ("Summed up\n", [("warning", "::warning::Careful")])
    assert (run.artifacts / "notes/note.txt").read_text() == "Hello\n"


def test_our_own_actions_run_from_this_checkout_with_no_network(run_steps, github):
    inputs = {"status": "failure", "key": "probe", "title": "It works"}

    run = run_steps({"uses": "OWNER/watchclock/actions/alert@v1", "with": inputs})

    assert run.code == 0, run.log
    [issue] = github.issues()
    assert "It works" in issue.title


CHECKOUTS = {
    "by default, the event's commit alone": ({}, {"subject": "Old", "commits": "1", "push": "0"}),
    "the live branch": ({"ref": "main", "fetch-depth": 0}, {"subject": "New", "commits": "3", "push": "0"}),
    "no credential": ({"persist-credentials": False}, {"subject": "Old", "commits": "1", "push": "128"}),
}


@pytest.mark.parametrize(("inputs", "expected"), CHECKOUTS.values(), ids=CHECKOUTS)
def test_checkout(run_steps, hosted, inputs, expected):
    queued_at = hosted.commit("Old")
    hosted.commit("New")
    hosted.push()
    look = report(
        subject="git log -1 --format=%s",
        commits="git rev-list --count HEAD",
        push="GIT_TERMINAL_PROMPT=0 git push --quiet origin HEAD:refs/heads/other && echo 0 || echo $?",
    )

    run = run_steps({"uses": CHECKOUT, "with": inputs}, look, sha=queued_at)

    assert run.outputs["report"] == expected


def test_the_agent_runs_with_the_actions_identity_and_token(run_steps, hosted, github, model):
    model.script(bash("git commit --allow-empty -m Work && git push origin HEAD"), bash("env"), "Finished.")
    read_file = report(result="python3 -m json.tool --compact ${{ steps.agent.outputs.execution_file }}")

    run = run_steps(CHECK_OUT, agent(claude_args="--allowedTools Bash", settings='{"env": {"SET": "yes"}}'), read_file)

    assert run.outputs["agent"]["conclusion"] == "success", run.log
    assert json.loads(run.outputs["report"]["result"])[-1]["result"] == "Finished."
    assert "Context prompt: Do it" in run.log
    author = hosted.remote_git("log", "-1", "--format=%an <%ae>", "main")
    assert author == "claude[bot] <41898282+claude[bot]@users.noreply.github.com>"
    seen = {line.partition("=")[0] for line in model.results[1].text.splitlines()}
    assert seen >= {"ANTHROPIC_API_KEY", "GH_TOKEN", "DEFAULT_WORKFLOW_TOKEN", "GITHUB_ENV", "SET"}
    assert [(request.method, request.path) for request in github.requests] == [("GET", "/users/octocat")]


def test_a_failure_has_no_conclusion_and_an_early_one_hands_back_the_earlier_file(run_steps, model):
    model.script(UNAUTHORIZED)

    run = run_steps(CHECK_OUT, agent("first"), agent("second", anthropic_api_key=""))

    first, second = run.outputs["first"], run.outputs["second"]
    assert (run.outcomes["first"], run.outcomes["second"]) == ("failure", "failure")
    assert (first["conclusion"], first["session_id"]) == ("", "")
    assert first["execution_file"].endswith("/claude-execution-output.json")
    assert second["execution_file"] == first["execution_file"]


def test_parallel_calls_can_fail_a_good_run(run_steps, model):
    model.script([tool("Read", file_path="README.md", limit=lines) for lines in range(1, 5)], "Finished.")

    run = run_steps(CHECK_OUT, agent(claude_args="--max-turns 3"))

    assert run.code == 1
    assert "more than the maximum of 3" in run.log


def test_background_work_is_lost_under_a_green_step(run_steps, model):
    model.script(tool("Bash", command="sleep 30; touch late", run_in_background=True), "It is under way.")

    run = run_steps(CHECK_OUT, agent(claude_args="--allowedTools Bash"), report(files="ls"))

    assert (run.code, run.outputs["report"]["files"]) == (0, "README.md")


APP = {"STANDIN_APP_TOKEN": "app-token", "STANDIN_WORKFLOW_DIFFERS": "1"}
NEVER_STARTS = {
    "an empty prompt": (agent(prompt=""), {}, 0, "NO PROMPT"),
    "a changed workflow, with the App": (agent(github_token="", env=APP), {}, 0, "not the default branch's"),
    "no token and no App": (agent(github_token=""), {}, 1, "id-token: write"),
    "a push": (agent(), {"event": "push"}, 1, "Unsupported event type: push"),
    "a bot's schedule": (agent(), {"actor": "github-actions[bot]"}, 1, "non-human actor"),
}


@pytest.mark.parametrize(("step", "options", "code", "said"), NEVER_STARTS.values(), ids=NEVER_STARTS)
def test_claude_never_starts(run_steps, model, step, options, code, said):
    run = run_steps(step, **options)

    assert (run.code, run.outputs["agent"]["execution_file"], model.requests) == (code, "", [])
    assert said in run.log


def test_an_allowed_bot_gets_through(run_steps, model):
    run = run_steps(CHECK_OUT, agent(allowed_bots="renovate, GitHub-Actions"), actor="github-actions[bot]")

    assert (run.code, len(model.requests)) == (0, 1)


ARGUMENTS = {
    "single quotes keep everything": ("--x 'a $b #c' --y 'it'\"'\"'s'", ["--x", "a $b #c", "--y", "it's"]),
    "a bare # drops the rest": ("--x a#b --y c\n--z d", ["--x", "a"]),
    "a line that starts with # vanishes inside quotes": ("--x 'a\n# b\nc'", ["--x", "a\nc"]),
    "a variable empties in double quotes": (r'--x "a $b \$c"', ["--x", "a  $c"]),
    "rules split at commas and add up": (
        "--allowedTools 'A(x, y)' B --allowed-tools C(z:*)",
        ["--allowedTools", "A(x,y),B,C(z:*)"],
    ),
    "only the first tool stays": ("--tools A B", ["--tools", "A"]),
    "only the last repeat stays": ("--settings a --settings b", ["--settings", "b"]),
    "short flags are dropped": ("-c --model m -d", ["--model", "m"]),
    "an empty value is dropped": ("--tools '' --verbose", ["--tools", "--verbose"]),
}


@pytest.mark.parametrize(("text", "expected"), ARGUMENTS.values(), ids=ARGUMENTS)
def test_claude_args(text, expected):
    assert claude_args["command_line"](claude_args["parse"](text)) == expected
