"""The guard's answer to one PreToolUse event."""

import posixpath
from collections.abc import Iterator

from watchclock.guard import tools
from watchclock.guard.paths import Disk, Paths
from watchclock.guard.policy import Policy
from watchclock.guard.refusal import UNREADABLE, Refusal, UnreadableCall

_SHELL_WORDS = frozenset({"bash", "shell", "terminal", "exec", "execute", "command", "process"})


def refusal_for(event: object, policy: Policy, disk: Disk) -> Refusal | None:
    """The first rule in force that the call breaks."""
    try:
        return next((found for found in _refusals(event, policy, disk) if found.rule not in policy.unguard), None)
    except UnreadableCall as error:
        return Refusal(UNREADABLE, str(error))
    except RecursionError:
        return Refusal(UNREADABLE, "the call is nested too deeply")


def wrap_up_notice(policy: Policy, now: float) -> str | None:
    if policy.wrap_up_at is None or now < policy.wrap_up_at:
        return None
    save = "leave your files complete" if policy.publishes else "save and deliver what is finished"
    return f"watchclock: time is nearly up. Wrap up now: start nothing new, {save}, and end with the RESULT line."


def _refusals(event: object, policy: Policy, disk: Disk) -> Iterator[Refusal]:
    if not isinstance(event, dict) or not isinstance(given := event.get("tool_input"), dict):
        raise UnreadableCall("the event is not an object with `tool_name` and `tool_input`")
    tool = tools.required_text(event, "tool_name")
    cwd = posixpath.join(policy.workspace, event.get("cwd") or policy.workspace)
    paths = Paths(policy, disk)
    if policy.sandbox:
        from watchclock.guard import sandbox

        yield from sandbox.refusals(tool, given, cwd, paths, event.get("transcript_path"))
        if tool == "Bash":
            return
    else:
        yield from tools.refusals(tool, given, cwd, paths)
    if tool in ("Bash", "Monitor") or _is_mcp_shell(tool, given):
        from watchclock.guard import bash

        yield from bash.refusals(tools.required_text(given, "command"), cwd, paths)
    elif tool == "PowerShell":
        raise UnreadableCall("the guard reads only Bash")


def _is_mcp_shell(tool: str, given: dict[str, object]) -> bool:
    takes_command = tool.startswith("mcp__") and isinstance(given.get("command"), str)
    return takes_command and not _SHELL_WORDS.isdisjoint(tools.name_words(tool))
