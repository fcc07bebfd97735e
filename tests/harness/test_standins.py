"""act runs shut in, and the stand-ins keep the quirks of the actions that they play."""

import json
import runpy
import socket
import sys

import pytest
import yaml

from support.act import CHECKOUT, CLAUDE_CODE_ACTION, DOWNLOAD_ARTIFACT, STANDINS, UPLOAD_ARTIFACT
from support.loopback import run_isolated
from support.model import UNAUTHORIZED, bash, tool

claude_args = runpy.run_path(str(STANDINS / "claude-code-action/claude_args.py"))
CHECK_OUT = {"uses": CHECKOUT, "with": {"persist-credentials": False}}


@pytest.fixture
def run_steps(act, hosted):
    def run(*steps, **options):
        triggers = {"schedule": [{"cron": "7 3 * * *"}], "push": {}, "workflow_dispatch": {"inputs": {"topic": {}}}}
        triggers |= {"issues": {}, "issue_comment": {}, "pull_request": {}}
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
    "track_progress on a schedule": (agent(track_progress=True), {}, 1, "only supported for events"),
    "a stranger's issue": (agent(), {"event": "issues", "actor": "mallory"}, 1, "does not have write permissions"),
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


def test_a_pull_requests_configuration_is_swapped_for_the_bases(run_steps, github, model):
    github.git.commit("main", {"CLAUDE.md": "Base rules"})
    pull = github.add_pull(files={"CLAUDE.md": "New rules", ".mcp.json": "{}", "code.py": "new"})
    look = report(status="git status --short | tr '\\n' ,", kept="cat .claude-pr/CLAUDE.md", code="cat code.py")
    step = agent(claude_args="--model claude-opus-4-6", env={"ANTHROPIC_MODEL": "claude-sonnet-4-6"})

    run = run_steps(CHECK_OUT, step, look, event="pull_request", about=pull)

    assert run.outputs["report"] == {"status": " D .mcp.json, M CLAUDE.md,", "kept": "New rules", "code": "new"}, (
        run.log
    )
    assert "Base rules" in model.requests[0].prompt
    assert model.requests[0].body["model"] == "claude-sonnet-4-6"
    assert pull.comments == []


def test_track_progress_rewrites_a_comment_and_leaves_another_branch(run_steps, github, model):
    issue = github.add_issue()
    look = report(branch="git branch --show-current", origin="git remote get-url origin | cut -d: -f1,2")

    run = run_steps(CHECK_OUT, agent(track_progress=True), look, event="issues", about=issue)

    [comment] = issue.comments
    assert "Claude finished @octocat's task" in comment.body, run.log
    assert run.outputs["report"]["branch"].startswith("claude/issue-1-")
    assert run.outputs["report"]["origin"] == "https://x-access-token"


def test_allowing_a_stranger_changes_the_path_and_the_checkout(run_steps, github, model):
    comment = github.add_comment(github.add_issue().number, author="mallory")
    look = report(path="echo $PATH | cut -d: -f1,2", status="git status --short", made="ls package.json")

    run = run_steps(CHECK_OUT, agent(allowed_non_write_users="mallory"), look, event="issue_comment", about=comment)

    assert (run.code, len(model.requests)) == (0, 1), run.log
    assert run.outputs["report"] == {"path": "/bin:/usr/bin", "status": "", "made": "package.json"}


def test_commit_signing_adds_two_tools_that_the_tools_flag_does_not_remove(run_steps, model):
    run_steps(CHECK_OUT, agent(use_commit_signing=True, claude_args="--tools Read"))

    added = {"mcp__github_file_ops__commit_files", "mcp__github_file_ops__delete_files"}
    assert set(model.requests[0].tools) == {"Read", *added}


def test_checkout_leaves_lfs_pointers_unless_asked_and_can_be_sparse(run_steps, hosted):
    hosted.use_lfs("*.png")
    hosted.commit(files={"art/a.png": "A picture", "other/b.txt": "b"})
    hosted.push()
    plain = {"uses": CHECKOUT, "with": {"path": "plain"}}
    asked = {"uses": CHECKOUT, "with": {"path": "asked", "lfs": True, "sparse-checkout": "art"}}

    run = run_steps(plain, asked, report(plain="head -c7 plain/art/a.png", asked="cat asked/*/*"))

    assert run.outputs["report"] == {"plain": "version", "asked": "A picture"}, run.log


def test_jobs_share_artifacts_and_neither_a_home_nor_permissions(act, hosted):
    push = "git push --quiet origin HEAD:refs/heads/$GITHUB_JOB && echo yes || echo no"
    look = report(pushed=push, home="ls ~", user="id -u", got="find got -type f -printf '%p %m'")
    first = [
        {"run": "mkdir -p out/deep; touch ~/note out/.hidden out/deep/run.sh; chmod +x out/deep/run.sh"},
        {"uses": UPLOAD_ARTIFACT, "with": {"name": "bundle", "path": "out"}},
    ]
    second = [
        {"uses": DOWNLOAD_ARTIFACT, "with": {"name": "bundle", "path": "got"}},
        {"id": "absent", "uses": DOWNLOAD_ARTIFACT, "with": {"name": "absent"}},
    ]
    jobs = {
        "work": {"permissions": {"contents": "read"}, "steps": first},
        "settle": {"permissions": {"contents": "write"}, "steps": second, "needs": "work"},
    }
    for job in jobs.values():
        job |= {"runs-on": "ubuntu-latest", "steps": [{"uses": CHECKOUT}, *job["steps"], look | {"if": "always()"}]}

    run = act.run(hosted.write(".github/workflows/two.yml", yaml.safe_dump({"on": "push", "jobs": jobs})), "push")

    work, settle = (run.job(name).outputs["report"] for name in jobs)
    assert work == {"pushed": "no", "home": "note", "user": "1000", "got": ""}, run.log
    assert settle == {"pushed": "yes", "home": "", "user": "1000", "got": "got/deep/run.sh 644"}
    assert (run.jobs, run.outcomes["absent"]) == ({"work": "success", "settle": "failure"}, "failure")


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
