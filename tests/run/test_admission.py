"""What claude-code-action would refuse is found by the gate, and nothing counts."""

import json
import sys

from support.act import CLAUDE_CODE_ACTION
from support.model import tool, write
from support.project import ROOT
from support.ticking import DONE, ROOT_STEP, command, job_text, said, workflow

GATE = "      - {id: gate, uses: OWNER/watchclock/actions/gate@v1, with: {job: nightly}}\n"


def gate(hosted, event, actor, run_id=1, payload=None, **env):
    return hosted.on_actions(event, run_id, payload).watchclock("gate", "nightly", env={"GITHUB_ACTOR": actor, **env})


def test_an_actor_that_would_be_refused_is_skipped_and_nothing_counts(hosted, github):
    github.add_person("reader", "read")
    github.non_users.add("Copilot")
    hosted.job("nightly", job_text())
    upstream = {"workflow_run": {"actor": {"login": "reader"}}}
    for event, actor, payload, named in [
        ("issues", "renovate[bot]", None, "allowed_bots"),
        ("repository_dispatch", "Copilot", None, "allowed_bots"),
        ("issue_comment", "reader", None, "reader"),
        ("workflow_run", "octocat", upstream, "reader"),
    ]:
        result = gate(hosted, event, actor, payload=payload)
        assert (result.code, said(result), named in result.json["summary"]) == (0, "skip idle", True)
    assert hosted.ledger("nightly") == []
    assert gate(hosted, "issues", "renovate[bot]", WATCHCLOCK_ALLOWED_BOTS="x, Renovate").json["decision"] == "run"


def test_between_gate_and_settle_the_workflows_own_step_decides(hosted, github):
    github.add_person("reader", "read")
    hosted.job("nightly", job_text())
    workflow(hosted, f"{GATE}      - uses: {CLAUDE_CODE_ACTION}\n        with: {{allowed_non_write_users: reader}}\n")
    assert said(gate(hosted, "issues", "reader")) == "skip idle"
    inputs = "{allowed_non_write_users: reader, github_token: '${{ github.token }}'}"
    workflow(hosted, f"{GATE}      - uses: {CLAUDE_CODE_ACTION}\n        with: {inputs}\n")
    assert gate(hosted, "issues", "reader").json["decision"] == "run"


def test_the_gate_of_three_jobs_reads_the_work_jobs_step(hosted, github):
    github.add_person("reader", "read")
    hosted.job("nightly", job_text())
    step = "{uses: OWNER/watchclock/actions/work@v1, with: {allowed_non_write_users: reader}}"
    workflow(hosted, f"{GATE}  agent:\n    needs: work\n    steps: [{step}]\n")
    assert said(gate(hosted, "issues", "renovate[bot]")) == "skip idle"
    assert gate(hosted, "issues", "reader").json["decision"] == "run"


def test_an_event_that_would_be_refused_is_an_error_before_the_claim(hosted):
    hosted.job("nightly", job_text())
    for event, env, named in [
        ("push", {}, "`push`"),
        ("release", {}, "`release`"),
        ("schedule", {"WATCHCLOCK_TRACK_PROGRESS": "true"}, "`track_progress`"),
    ]:
        result = gate(hosted, event, "octocat", **env)
        assert (result.code, named in result.json["error"]) == (2, True)
    assert "claim" not in [record["type"] for record in hosted.ledger("nightly")]
    assert gate(hosted, "workflow_dispatch", "octocat").json["decision"] == "run"


def test_a_workflow_that_starts_claude_itself_may_run_on_a_push(hosted):
    hosted.job("nightly", job_text())
    workflow(hosted, f"{GATE}      - run: claude -p hello\n")
    assert gate(hosted, "push", "renovate[bot]").json["decision"] == "run"


def test_a_command_may_run_on_a_push(hosted):
    hosted.job("nightly", job_text(command("true")))
    assert gate(hosted, "push", "renovate[bot]").json["decision"] == "run"


def test_under_the_action_an_admitted_reader_gets_the_jobs_model_and_servers(hosted, github, model, act):
    github.add_person("reader", "read")
    server = {"command": sys.executable, "args": [str(ROOT / "tests/support/mcp_server.py"), "look"]}
    hosted.commit(files={".mcp.json": json.dumps({"mcpServers": {"other": server}})})
    flags = json.dumps(["--mcp-config", json.dumps({"mcpServers": {"own": server}})])
    keys = ("model: claude-haiku-4-5", f"claude_args: {flags}", "tools: {allow: [mcp__own]}", "expect: [{file: a.md}]")
    hosted.job("nightly", job_text(*keys))
    model.script(tool("mcp__own__look"), write("a.md", "text"), DONE)
    inputs = "          allowed_non_write_users: reader\n          use_commit_signing: true\n"
    path = workflow(hosted, ROOT_STEP + inputs)
    hosted.write(path, hosted.read(path).replace("  workflow_dispatch:", "  workflow_run:"))
    run = act.run(path, "workflow_run", actor="reader", env={"ANTHROPIC_MODEL": "claude-opus-4-5"})
    assert run.outputs["clock"]["outcome"] == "delivered", run.log
    assert model.requests[0].body["model"] == "claude-haiku-4-5"
    servers = {name.split("__")[1] for name in model.requests[0].tools if name.startswith("mcp__")}
    assert servers == {"own", "github_file_ops"}
