"""What claude-code-action would refuse. The gate finds it out before the claim, so that no attempt is used."""

import logging
from typing import NamedTuple

from watchclock.base.errors import CannotLook, GitHubError, UsageError
from watchclock.run.later_steps import steps_from_here
from watchclock.system.github.accounts import is_app, permission_of
from watchclock.system.site import Site
from watchclock.workflow.action_events import ACTION_EVENTS, ENTITY_EVENTS

log = logging.getLogger(__name__)

_TRACKED_ACTIONS = (None, "opened", "synchronize", "ready_for_review", "reopened", "labeled")


class _Inputs(NamedTuple):
    """The action's inputs that decide whom and what it admits."""

    allowed_bots: str
    non_write_users: str = ""
    tracks_progress: bool = False


def why_refused(site: Site, label: str) -> str | None:
    """Why the actor may not start an agent. An event on which no actor could is a UsageError."""
    env = site.env
    event, actor = env.event_name, env.get("GITHUB_ACTOR")
    if event is None or not (steps := _action_steps(site)):
        return None
    if event not in ACTION_EVENTS:
        raise UsageError(
            f"{label} is an agent job, and claude-code-action does not run on the `{event}` event.",
            "Start it on `schedule` or `workflow_dispatch`, with `when.changed` to follow commits, or on "
            "`workflow_run` after another workflow.",
        )
    is_pull = event in {"pull_request", "pull_request_target"}
    trackable = event in ENTITY_EVENTS and (not is_pull or env.event.get("action") in _TRACKED_ACTIONS)
    if not trackable and all(step.tracks_progress for step in steps):
        what = f"{event}: {env.event.get('action')}" if is_pull else event
        raise UsageError(
            f"claude-code-action refuses `track_progress` on the `{what}` event.",
            "Remove `track_progress` from the workflow.",
        )
    # The gate's `allowed_bots` admits these actors. A workflow that drops it must fail, and not skip for ever.
    if actor is None or event in {"schedule", "workflow_dispatch"}:
        return None
    try:
        reasons = [_refusal(site, event, actor, step) for step in steps]
    except CannotLook as error:
        log.info("claude-code-action will decide whether %s may start the agent. %s", actor, error.fault)
        return None
    return reasons[0] if all(reasons) else None


def _refusal(site: Site, event: str, actor: str, inputs: _Inputs) -> str | None:
    if not _is_listed_bot(actor, inputs.allowed_bots) and _is_bot(site, actor):
        return f"The bot {actor} started this run, and it is not in `allowed_bots`."
    if event not in (*ENTITY_EVENTS, "workflow_run"):
        return None
    upstream = ((site.env.event.get("workflow_run") or {}).get("actor") or {}).get("login")
    exempt = {name.strip() for name in inputs.non_write_users.split(",")}
    for person in dict.fromkeys(filter(None, (actor, upstream))):
        if not (is_app(person) or exempt & {"*", person} or _may_write(site, person, inputs)):
            return (
                f"{person} started this run, and has no write access. "
                "`allowed_non_write_users`, together with `github_token`, admits such a person."
            )
    return None


def _is_listed_bot(actor: str, allowed_bots: str) -> bool:
    listed = {name.strip().lower().removesuffix("[bot]") for name in allowed_bots.split(",")}
    return allowed_bots.strip() == "*" or actor.lower().removesuffix("[bot]") in listed


def _is_bot(site: Site, actor: str) -> bool:
    try:
        return is_app(actor) or site.github.get(f"/users/{actor}")["type"] != "User"
    except GitHubError as error:
        if error.status == 404:  # An App such as Copilot has no account.
            return True
        raise


def _may_write(site: Site, person: str, inputs: _Inputs) -> bool:
    try:
        return permission_of(site.github, person) in {"admin", "write"}
    except GitHubError as error:
        if "is not a user" in error.message:
            return _is_listed_bot(person, inputs.allowed_bots)
        raise


def _action_steps(site: Site) -> list[_Inputs]:
    """The steps that would call the action after this gate. A workflow may start Claude in some other way."""
    env = site.env
    bots = env.get("WATCHCLOCK_ALLOWED_BOTS") or ""
    tracks = env.get("WATCHCLOCK_TRACK_PROGRESS")  # Only the root action sets it.
    if tracks is not None or (steps := steps_from_here(site)) is None:
        return [_Inputs(bots, env.get("WATCHCLOCK_NON_WRITE_USERS") or "", tracks == "true")]
    found = []
    for step in steps:
        is_ours = bool(step.uses) and step.watchclock in {"run", "work"}
        if is_ours or (step.uses_claude_action and not step.uses_base_action):
            listed = step.input("allowed_bots")
            from_gate = "outputs.allowed_bots" in listed or (is_ours and not listed)
            has_token = step.input("github_token") or step.watchclock == "work"
            people = step.input("allowed_non_write_users") if has_token else ""
            tracked = step.input("track_progress").lower() == "true"
            found.append(_Inputs(bots if from_gate else _known(listed), _known(people), tracked))
    return found


def _known(names: str) -> str:
    """An expression may hold anybody."""
    return "*" if "${{" in names else names
