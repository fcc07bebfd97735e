"""Plays claude-code-action with the real CLI. Of the action's MCP tools it offers only those of
`use_commit_signing`, and they commit nothing.

With no `github_token` the real action asks the Claude App for one. Here the App is two variables:
STANDIN_APP_TOKEN is what it grants, and STANDIN_WORKFLOW_DIFFERS says the workflow is not the default branch's.
"""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path
from urllib.error import HTTPError

import actors
import claude_args
import tag_mode
import workspace
from context import EVENT, INPUTS, IS_PULL, PAYLOAD, SUBJECT, ActionError, set_output

CLI = shutil.which("claude")  # Found before /usr/bin comes first, where this machine may have another.
EXECUTION_FILE = Path(os.environ["RUNNER_TEMP"], "claude-execution-output.json")
EVENTS = {
    "issue_comment",
    "issues",
    "pull_request",
    "pull_request_review",
    "pull_request_review_comment",
    "pull_request_target",
    "repository_dispatch",
    "schedule",
    "workflow_dispatch",
    "workflow_run",
}


def main():
    if INPUTS["allowed_non_write_users"]:
        put_system_programs_first()
    if EVENT not in EVENTS:
        raise ActionError(f"Unsupported event type: {EVENT}")
    is_tag_mode = tag_mode.is_wanted()
    token = INPUTS["github_token"] or os.environ.get("STANDIN_APP_TOKEN")
    if not token:
        raise ActionError("No github_token, and no OIDC token for the Claude App: that needs `id-token: write`.")
    if not INPUTS["github_token"] and os.environ.get("STANDIN_WORKFLOW_DIFFERS"):
        print("Skipped: the workflow is not the default branch's.")
        return
    os.environ.update(GITHUB_TOKEN=token, GH_TOKEN=token)
    set_output("github_token", token)
    if EVENT not in ("repository_dispatch", "schedule", "workflow_dispatch"):
        actors.refuse_readers()
    print(f"Context prompt: {INPUTS['prompt'] or 'NO PROMPT'}", flush=True)
    if not (INPUTS["prompt"] or is_tag_mode):
        return
    actors.refuse_bots()
    base = INPUTS["base_branch"] or PAYLOAD["repository"]["default_branch"]
    if not is_tag_mode:
        work(token, base, INPUTS["prompt"], INPUTS["claude_args"])
        return
    comment, succeeded = tag_mode.post_comment(), False
    try:
        work(token, tag_mode.switch_branch(base), tag_mode.prompt(), f"{tag_mode.CLAUDE_ARGS} {INPUTS['claude_args']}")
        succeeded = True
    finally:
        tag_mode.finish_comment(comment, succeeded)


def put_system_programs_first():
    """For later steps too. And the CLI is told to hide secrets, which makes it create empty files in the checkout."""
    with Path(os.environ["GITHUB_PATH"]).open("a") as path:
        print("/usr/bin\n/bin", file=path)
    os.environ["PATH"] = f"/bin:/usr/bin:{os.environ['PATH']}"
    os.environ["CLAUDE_CODE_SUBPROCESS_ENV_SCRUB"] = os.environ.get("CLAUDE_CODE_SUBPROCESS_ENV_SCRUB") or "1"


def work(token, base, prompt, arguments):
    workspace.configure_git(token)
    if not (os.environ["ANTHROPIC_API_KEY"] or os.environ["CLAUDE_CODE_OAUTH_TOKEN"]):
        raise ActionError("Either ANTHROPIC_API_KEY or CLAUDE_CODE_OAUTH_TOKEN is required.")
    if IS_PULL:
        workspace.restore_configuration(SUBJECT["base"]["ref"] if "base" in SUBJECT else base)
    write_user_settings()
    flags = claude_args.parse(arguments)
    if INPUTS["use_commit_signing"] == "true":
        server = {"command": sys.executable, "args": [os.environ["STANDIN_MCP_SERVER"], "commit_files", "delete_files"]}
        flags.setdefault("--mcp-config", []).append(json.dumps({"mcpServers": {"github_file_ops": server}}))
    if model := os.environ.get("ANTHROPIC_MODEL"):
        flags["--model"] = [model]
    messages = run_claude(prompt, flags)
    EXECUTION_FILE.write_text(json.dumps(messages, indent=2))
    report(messages, flags)


def write_user_settings():
    path = Path.home() / ".claude" / "settings.json"
    path.parent.mkdir(exist_ok=True)
    existing = json.loads(path.read_text()) if path.exists() else {}
    given = INPUTS["settings"].strip() or "{}"
    try:
        settings = json.loads(given if given.startswith("{") else Path(given).read_text())
    except (OSError, ValueError) as error:
        raise ActionError(f"The settings input is neither JSON nor a JSON file: {error}") from error
    path.write_text(json.dumps(existing | settings | {"enableAllProjectMcpServers": True}))


def run_claude(text, flags):
    """The CLI's messages up to its first result. Whatever it still has under way then is lost."""
    command = [
        INPUTS["path_to_claude_code_executable"] or CLI,
        *["--print", "--input-format", "stream-json", "--output-format", "stream-json", "--verbose"],
        *claude_args.command_line({"--setting-sources": ["user,project,local"]} | flags),
    ]
    env = {**os.environ, "CLAUDE_CODE_ACTION": "1", "CLAUDE_CODE_ENTRYPOINT": "claude-code-github-action"}
    prompt = {"type": "user", "message": {"role": "user", "content": text}}
    messages = []
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, env=env, encoding="utf-8") as cli:
        print(json.dumps(prompt), file=cli.stdin, flush=True)
        for line in cli.stdout:
            messages.append(json.loads(line))
            if messages[-1]["type"] == "result":
                cli.terminate()
                break
    return messages


def report(messages, flags):
    if not messages or messages[-1]["type"] != "result":
        raise ActionError("Claude gave no result message.")
    result = messages[-1]
    if result["subtype"] != "success" or result["is_error"]:
        raise ActionError(f"Claude execution failed: {result['subtype']}, is_error {result['is_error']}")
    if (cap := flags.get("--max-turns")) and result["num_turns"] > int(cap[0]):
        raise ActionError(f"Claude succeeded after {result['num_turns']} turns, more than the maximum of {cap[0]}.")
    if "--json-schema" in flags:
        if not result.get("structured_output"):
            raise ActionError("--json-schema was given, but Claude returned no structured_output.")
        set_output("structured_output", json.dumps(result["structured_output"]))
    set_output("execution_file", EXECUTION_FILE)
    set_output("session_id", result["session_id"])
    set_output("conclusion", "success")


if __name__ == "__main__":
    try:
        main()
    except (ActionError, HTTPError) as error:
        # Whichever call wrote it, even an earlier one.
        if EXECUTION_FILE.exists():
            set_output("execution_file", EXECUTION_FILE)
        print(f"::error::Action failed with error: {error}")
        sys.exit(1)
    finally:
        workspace.SIGNING_KEY.unlink(missing_ok=True)
