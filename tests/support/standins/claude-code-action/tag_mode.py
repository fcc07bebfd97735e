"""Tag mode, which `track_progress` or a mention turns on: a comment that is rewritten, a branch, and wider tools."""

import os
import time

from context import ACTOR, EVENT, INPUTS, IS_PULL, PAYLOAD, REPOSITORY, SUBJECT, ActionError, api, set_output
from workspace import fetch, git

EVENTS = ("pull_request", "issues", "issue_comment", "pull_request_review_comment", "pull_request_review")
PULL_ACTIONS = ("opened", "synchronize", "ready_for_review", "reopened", "labeled")
TOOLS = "Glob,Grep,LS,Read,mcp__github_comment__update_claude_comment,Bash(git add:*),Bash(git commit:*),Bash(git rm:*)"
CLAUDE_ARGS = f"--permission-mode acceptEdits --allowedTools '{TOOLS}'"


def is_wanted():
    event = EVENT.removesuffix("_target")
    if INPUTS["track_progress"] != "true":
        text = (PAYLOAD.get("comment") or PAYLOAD.get("review") or SUBJECT).get("body") or ""
        return event in EVENTS[1:] and not INPUTS["prompt"] and INPUTS["trigger_phrase"] in text.split()
    if event not in EVENTS:
        raise ActionError(f"track_progress is only supported for events: {', '.join(EVENTS)}. Current event: {EVENT}")
    if event == "pull_request" and PAYLOAD["action"] not in PULL_ACTIONS:
        raise ActionError(f"track_progress is not supported for the action {PAYLOAD['action']}")
    return True


def post_comment():
    return api(f"{REPOSITORY}/issues/{SUBJECT['number']}/comments", "POST", body="Claude Code is working…")["id"]


def finish_comment(comment_id, succeeded):
    header = f"Claude finished @{ACTOR}'s task in 1s" if succeeded else "Claude encountered an error after 1s"
    run = "{GITHUB_SERVER_URL}/{GITHUB_REPOSITORY}/actions/runs/{GITHUB_RUN_ID}".format_map(os.environ)
    api(f"{REPOSITORY}/issues/comments/{comment_id}", "PATCH", body=f"**{header}** —— [View job]({run})\n\n---\n")


def switch_branch(base):
    """Checks out the open pull request's branch, or else a new one from `base`. Returns the branch that it is for."""
    number = SUBJECT["number"]
    if IS_PULL and (pull := api(f"{REPOSITORY}/pulls/{number}"))["state"] == "open":
        head, is_fork = pull["head"]["ref"], pull["head"]["repo"]["fork"]
        fetch(f"pull/{number}/head:{head}" if is_fork else head, depth=20)
        git("checkout", head, "--", check=True)
        return pull["base"]["ref"]
    branch = f"{INPUTS['branch_prefix']}{'pr' if IS_PULL else 'issue'}-{number}-{time.strftime('%Y%m%d-%H%M')}"
    fetch(base, depth=1)
    git("checkout", base, "--", check=True)
    git("checkout", "-b", branch, check=True)
    set_output("branch_name", branch)
    return base


def prompt():
    request = (PAYLOAD.get("comment") or {}).get("body", "")
    instructions = f"<custom_instructions>\n{INPUTS['prompt']}\n</custom_instructions>" if INPUTS["prompt"] else ""
    return "\n\n".join(filter(None, [SUBJECT["title"], SUBJECT["body"], request, instructions]))
