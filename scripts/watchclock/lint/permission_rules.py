"""Rules for the token: what it must be allowed, and whether what it writes starts the workflow again."""

import re
from collections.abc import Iterator

from watchclock.base.yaml_document import Fragment
from watchclock.lint.claude_step import ClaudeStep, gh_token, is_job_token, raises_alerts
from watchclock.lint.hazard import Hazard, hazard
from watchclock.lint.tools import is_broad
from watchclock.outputs.engine import outputs_of
from watchclock.sources.engine import source_of
from watchclock.workflow.workflow_file import Step, entries, one_or_many, text_of

WRITABLE = ("contents", "issues", "pull-requests", "actions")  # The scopes with which a token can do harm.
_DEFAULT_TOKEN = "${{ github.token }}"
_NO_LEDGER = "the ledger cannot be written and nothing runs"
_LEVELS = {"read": 1, "read-all": 1, "write": 2, "write-all": 2}
# Commands that an allow rule may name, with the permission that each needs and the events that it causes.
_WRITES = {
    "git push": ("contents", {"push", "pull_request", "pull_request_target"}),
    "gh pr create": ("pull-requests", {"pull_request", "pull_request_target"}),
    "gh pr comment": ("pull-requests", set()),
    "gh issue create": ("issues", {"issues"}),
    "gh issue edit": ("issues", set()),
    "gh issue comment": ("issues", set()),
}
_MCP_WRITES = {
    "mcp__github__create_issue": "issues",
    "mcp__github__create_or_update_file": "contents",
    "mcp__github__create_pull_request": "pull-requests",
    "mcp__github__push_files": "contents",
    "mcp__github_inline_comment__create_inline_comment": "pull-requests",
}
_COMMENT_EVENTS = {"issue_comment", "pull_request_review_comment", "pull_request_review", "discussion_comment"}
_ASKS_WHO = re.compile(
    r"(?<![a-z])actor|sender|user\.(type|login|id)|author_association|\[bot\]|author\.", re.IGNORECASE
)
_ASKS_WHAT = re.compile(r"\.body\b|\.outputs\.")
_SKIPS_CI = re.compile(r"\[(?:skip ci|ci skip|no ci|skip actions)\]")
# The activity types that a new comment, review, issue, pull request or push has.
_NEW = {"created", "submitted", "opened", "synchronize"}


def lacks(use: ClaudeStep, scope: str, level: str = "write") -> bool:
    """Whether the token is known to lack it. With no `permissions`, only id-token is: the rest is a setting."""
    granted = permissions_of(use)
    if granted.value is None:
        return scope == "id-token" and "workflow_call" not in use.workflow.triggers
    has = text_of(granted) or text_of(entries(granted).get(scope, granted))
    return _LEVELS.get(has, 0) < _LEVELS[level]


def missing_permission(use: ClaudeStep) -> Iterator[Hazard]:
    place = permissions_of(use) if permissions_of(use).value is not None else use.parent.source
    missing = {(scope, level): effect for scope, level, effect in needs_of(use) if lacks(use, scope, level)}
    for (scope, level), effect in missing.items():
        fix = f"Add `{scope}: {level}` to the job's permissions"
        fix += ", or pass `github_token`." if scope == "id-token" else "."
        yield hazard("missing-permission", place, f"The token lacks `{scope}: {level}`, so {effect}.", fix)


def self_trigger(use: ClaudeStep) -> Iterator[Hazard]:
    if not (use.step.runs_claude or use.starts_job) or _ASKS_WHO.search(use.condition):
        return
    bots = {bot.strip().removesuffix("[bot]") for bot in use.input("allowed_bots").lower().split(",")}
    admits_bots = bool(bots & {"*", "claude"})
    # The gate passes over a job's own doing, the action waits for @claude, and GITHUB_TOKEN starts nothing.
    unfiltered = use.step.runs_claude and use.is_automatic and not (use.is_gated or _ASKS_WHAT.search(use.condition))
    answers_anyone = unfiltered and (bool(use.step.claude_commands) or not use.has_job_token)
    events = set(_COMMENT_EVENTS) if admits_bots or answers_anyone else set()
    other_token = use.input("github_token") or gh_token(use.step)
    if unfiltered and (admits_bots or other_token) and not use.has_job_token:
        events |= {event for command, (_, caused) in _WRITES.items() if _may_run(use, command) for event in caused}
    for step in use.later if unfiltered else ():
        if gh_token(step) and not is_job_token(gh_token(step)):
            written = (
                caused for command, (_, caused) in _WRITES.items() if command[:2] == "gh" and _runs(step, command)
            )
            events = events.union(*written)
    if unfiltered and _checkout_token(use) and not is_job_token(_checkout_token(use)):
        pushes = any(_runs(step, "git push") for step in use.later) or (
            use.step.claude_commands and _may_run(use, "git push")
        )
        events |= _WRITES["git push"][1] if pushes and not _SKIPS_CI.search(str(use.parent.source.value)) else set()
    for event in [event for event in use.route.events if event in events and _fires(use.workflow.triggers[event])][:1]:
        failure = (
            f"What Claude or another bot writes fires {event} again, so the runs can start each other without end."
        )
        fix = (
            "Filter by author, like `if: github.event.sender.type != 'Bot'`, or by `github.actor` for a person's token."
        )
        yield hazard("self-trigger", use.workflow.triggers[event], failure, fix)


def permissions_of(use: ClaudeStep) -> Fragment:
    own = use.parent.source.at("permissions")
    return own if own.value is not None else use.workflow.source.at("permissions")


def _fires(trigger: Fragment) -> bool:
    types = trigger.at("types")
    return types.value is None or bool(_NEW & set(map(text_of, one_or_many(types))))


def _checkout_token(use: ClaudeStep) -> str:
    return next((step.input("token") for step in use.earlier if "actions/checkout@" in step.uses), "")


def _runs(step: Step, command: str) -> bool:
    words = command.split()
    return any(each.words[: len(words)] == words for each in step.commands)


def _later_needs(use: ClaudeStep) -> Iterator[tuple[str, str, str]]:
    """What the steps after Claude's write with the job's token."""
    checkout = _checkout_token(use)
    # The action leaves its own token in the remote's address.
    git_has_it = use.has_job_token if use.step.uses_claude_action else not checkout or is_job_token(checkout)
    for step in use.later:
        for command, (scope, _) in _WRITES.items():
            has_it = git_has_it and "@" not in step.run if command == "git push" else is_job_token(gh_token(step))
            if has_it and _runs(step, command):
                yield scope, "write", f"`{command}` on line {step.source.line} is refused"
        if "/create-pull-request@" in step.uses and is_job_token(step.input("token") or _DEFAULT_TOKEN):
            yield "pull-requests", "write", f"the pull request on line {step.source.line} cannot be opened"
            if not step.input("branch-token") and not step.input("push-to-fork"):
                yield "contents", "write", f"the branch on line {step.source.line} cannot be pushed"


def _may_run(use: ClaudeStep, command: str) -> bool:
    prefixes = (rule.removeprefix("Bash(").rstrip(":* )") for rule in use.allowed if rule.startswith("Bash("))
    return any(map(is_broad, use.allowed)) or any(command.startswith(p) or p.startswith(command) for p in prefixes)


def needs_of(use: ClaudeStep) -> Iterator[tuple[str, str, str]]:
    """Each scope and level that the step needs, with what happens without it."""
    part, action = use.step.watchclock, bool(use.step.uses)
    through_root = part == "run" and action and use.job is not None and use.job.is_agent
    if (through_root or (use.step.uses_claude_action and not use.is_base_action)) and not use.input("github_token"):
        yield "id-token", "write", "the action cannot sign in as the Claude App and fails before Claude starts"
    if use.has_job_token:
        allowed = " ".join([*use.allowed, *(use.job.keys.tools.allow if use.job else ())])
        for command, (scope, _) in _WRITES.items():
            is_asked = command in f"{use.input('prompt')} {use.input('direct_prompt')} {use.step.run}"
            if f"Bash({command}" in allowed or (is_asked and _may_run(use, command)):
                yield scope, "write", f"`{command}` is refused while the run stays green"
        for tool in sorted(_MCP_WRITES.keys() & set(use.allowed)):
            yield _MCP_WRITES[tool], "write", f"{tool} is refused while the run stays green"
    if use.step.runs_claude:
        yield from _later_needs(use)
    if use.starts_job and use.step.our_calls and is_job_token(_checkout_token(use) or _DEFAULT_TOKEN):
        ledger = [use.step.env.get("WATCHCLOCK_LEDGER", "origin"), *use.step.our_calls[0].options.values("--ledger")]
        if ledger[-1] == "origin" and is_job_token(gh_token(use.step) or _DEFAULT_TOKEN):
            yield "contents", "write", _NO_LEDGER
    if part is None or not action or (use.input("github_token") and not use.has_job_token):
        return
    if part == "work":
        yield "contents", "read", "the ticket cannot be read"
        return
    if part not in {"audit", "report"} and raises_alerts(use.step):
        yield "issues", "write", "no alert can be raised"
    if part == "watch":
        yield "actions", "read", "the watch cannot see workflow runs"
    if (
        (use.starts_job or use.input("ticket"))
        and not use.input("ledger_token")
        and use.input("ledger").strip() in {"", "origin"}
    ):
        yield "contents", "write", _NO_LEDGER
    for output in outputs_of(use.job) if use.job else ():
        yield from ((scope, "write", failure) for scope, failure in output.permissions.items())
    if source := use.job and source_of(use.job):
        yield from ((scope, "read", failure) for scope, failure in source.permissions.items())
