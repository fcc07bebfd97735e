"""Plays claude-code-action's agent mode with the real CLI.

With no `github_token` the real action asks the Claude App for one. Here the App is two variables:
STANDIN_APP_TOKEN is what it grants, and STANDIN_WORKFLOW_DIFFERS says the workflow is not the default branch's.
"""

import json
import os
import subprocess
import sys
import urllib.error
import urllib.request
from pathlib import Path
from urllib.parse import quote

import claude_args

INPUTS = json.loads(os.environ.pop("ALL_INPUTS"))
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


class ActionError(Exception):
    pass


def main():
    event = os.environ["GITHUB_EVENT_NAME"]
    if event not in EVENTS:
        raise ActionError(f"Unsupported event type: {event}")
    token = INPUTS["github_token"] or os.environ.get("STANDIN_APP_TOKEN")
    if not token:
        raise ActionError("No github_token, and no OIDC token for the Claude App: that needs `id-token: write`.")
    if not INPUTS["github_token"] and os.environ.get("STANDIN_WORKFLOW_DIFFERS"):
        print("Skipped: the workflow is not the default branch's.")
        return
    os.environ.update(GITHUB_TOKEN=token, GH_TOKEN=token)
    set_output("github_token", token)
    print(f"Context prompt: {INPUTS['prompt'] or 'NO PROMPT'}", flush=True)
    if not INPUTS["prompt"]:
        return
    refuse_bots(token)
    configure_git(token)
    if not (os.environ["ANTHROPIC_API_KEY"] or os.environ["CLAUDE_CODE_OAUTH_TOKEN"]):
        raise ActionError("Either ANTHROPIC_API_KEY or CLAUDE_CODE_OAUTH_TOKEN is required.")
    write_user_settings()
    flags = claude_args.parse(INPUTS["claude_args"])
    messages = run_claude(flags)
    EXECUTION_FILE.write_text(json.dumps(messages, indent=2))
    report(messages, flags)


def set_output(name, value):
    with Path(os.environ["GITHUB_OUTPUT"]).open("a") as outputs:
        print(f"{name}={value}", file=outputs)


def refuse_bots(token):
    actor = os.environ["GITHUB_ACTOR"]
    url = f"{os.environ['GITHUB_API_URL']}/users/{quote(actor)}"
    try:
        with urllib.request.urlopen(urllib.request.Request(url, headers={"Authorization": f"token {token}"})) as reply:
            if json.load(reply)["type"] == "User":
                return
    except urllib.error.HTTPError as error:
        if error.code != 404:
            raise ActionError(f"GET /users/{actor}: {error}") from error
    allowed = [bot.strip().lower().removesuffix("[bot]") for bot in INPUTS["allowed_bots"].split(",")]
    if allowed != ["*"] and actor.lower().removesuffix("[bot]") not in allowed:
        raise ActionError(f"Workflow initiated by non-human actor: {actor}. It is not in allowed_bots.")


def configure_git(token):
    server = os.environ["GITHUB_SERVER_URL"]
    with_token = server.replace("://", f"://x-access-token:{token}@")
    # As in the real action, a failure here stops nothing, and a credential in a file of checkout's is not seen.
    for arguments in (
        ["config", "user.name", INPUTS["bot_name"]],
        ["config", "user.email", f"{INPUTS['bot_id']}+{INPUTS['bot_name']}@users.noreply.github.com"],
        ["config", "--unset-all", f"http.{server}/.extraheader"],
        ["remote", "set-url", "origin", f"{with_token}/{os.environ['GITHUB_REPOSITORY']}.git"],
    ):
        subprocess.run(["git", *arguments])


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


def run_claude(flags):
    """The CLI's messages up to its first result. Whatever it still has under way then is lost."""
    command = [
        INPUTS["path_to_claude_code_executable"] or "claude",
        *["--print", "--input-format", "stream-json", "--output-format", "stream-json", "--verbose"],
        *claude_args.command_line({"--setting-sources": ["user,project,local"]} | flags),
    ]
    env = {**os.environ, "CLAUDE_CODE_ACTION": "1", "CLAUDE_CODE_ENTRYPOINT": "claude-code-github-action"}
    prompt = {"type": "user", "message": {"role": "user", "content": INPUTS["prompt"]}}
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
    except ActionError as error:
        # Whichever call wrote it, even an earlier one.
        if EXECUTION_FILE.exists():
            set_output("execution_file", EXECUTION_FILE)
        print(f"::error::Action failed with error: {error}")
        sys.exit(1)
