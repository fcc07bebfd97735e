"""Users' Claude Code settings. One wrongly typed value makes it ignore the whole file, hooks and all, in silence."""

import re
from collections.abc import Mapping
from typing import Any

from watchclock.agent.tools import split_rules
from watchclock.base.schema import listed, nearest
from watchclock.base.words import parse_bool, shown
from watchclock.base.yaml_document import Fragment

Settings = dict[str, Any]
_RULES = "rules"

# A shape is a type, a set of words, [the shape of each item], or {key: shape} where "*" stands for any other key.
_HOOK = {
    "type": {"command", "prompt", "agent", "http", "mcp_tool"},
    **dict.fromkeys(("command", "prompt", "url", "model", "statusMessage", "if"), str),
    **dict.fromkeys(("async", "once"), bool),
    "timeout": float,
    "args": [str],
    "headers": {"*": str},
}
_HOOK_NEEDS = {"command": "command", "prompt": "prompt", "agent": "prompt", "http": "url", "mcp_tool": "tool"}
_EVENTS = (
    "PreToolUse", "PostToolUse", "PostToolUseFailure", "PostToolBatch", "PermissionRequest", "PermissionDenied",
    "Notification", "UserPromptSubmit", "UserPromptExpansion", "Setup", "SessionStart", "SessionEnd", "Stop",
    "StopFailure", "SubagentStart", "SubagentStop", "PreCompact", "PostCompact", "TeammateIdle", "TaskCreated",
    "TaskCompleted", "Elicitation", "ElicitationResult", "ConfigChange", "WorktreeCreate", "WorktreeRemove",
    "InstructionsLoaded", "CwdChanged", "FileChanged", "MessageDisplay",
)  # fmt: skip
_SWITCHES = (
    "disableAllHooks", "includeCoAuthoredBy", "includeGitInstructions", "enableAllProjectMcpServers",
    "alwaysThinkingEnabled", "autoMemoryEnabled", "autoCompactEnabled", "respectGitignore", "spinnerTipsEnabled",
    "skipWebFetchPreflight", "fastMode", "showThinkingSummaries", "verbose",
)  # fmt: skip
_TEXTS = (
    "model", "agent", "language", "outputStyle", "effortLevel", "apiKeyHelper", "awsAuthRefresh",
    "awsCredentialExport", "gcpAuthRefresh", "otelHeadersHelper", "plansDirectory", "autoMemoryDirectory",
)  # fmt: skip
_LISTS = (
    "enabledMcpjsonServers", "disabledMcpjsonServers", "availableModels", "claudeMdExcludes", "companyAnnouncements",
)  # fmt: skip
_SHAPE: dict[str, Any] = {
    **dict.fromkeys(_SWITCHES, bool),
    **dict.fromkeys(_TEXTS, str),
    **{name: [str] for name in _LISTS},
    "cleanupPeriodDays": int,
    "forceLoginMethod": {"claudeai", "console", "gateway"},
    "autoUpdatesChannel": {"latest", "stable", "rc"},
    "disableAutoMode": {"disable"},
    **{name: [{}] for name in ("allowedMcpServers", "deniedMcpServers")},
    **{name: {} for name in ("autoMode", "fileSuggestion", "pluginConfigs", "spinnerVerbs", "worktree")},
    "env": {"*": str},
    "modelOverrides": {"*": str},
    "attribution": {"commit": str, "pr": str},
    "enabledPlugins": {"*": bool},
    "extraKnownMarketplaces": {"*": {}},
    "statusLine": {"type": {"command"}, "command": str},
    "sandbox": {"enabled": bool, "excludedCommands": [str], "network": {"allowedDomains": [str]}, "filesystem": {}},
    "permissions": {
        **dict.fromkeys(("allow", "deny", "ask"), _RULES),
        "additionalDirectories": [str],
        "defaultMode": str,
        "disableBypassPermissionsMode": {"disable"},
    },
    "hooks": {event: [{"matcher": str, "hooks": [_HOOK]}] for event in _EVENTS},
}


def typed_settings(document: Fragment) -> Settings:
    """The settings with each value as Claude Code wants it, from a document whose scalars are all text."""
    settings: Settings = _typed(document, _SHAPE)
    for event, groups in settings.get("hooks", {}).items():
        _check_hooks(document.at("hooks", event), event, groups)
    return settings


def merged(first: Mapping[str, Any], second: Mapping[str, Any]) -> Settings:
    """As Claude Code merges its own files: lists add up, and otherwise the second wins."""
    result = dict(first)
    for key, value in second.items():
        earlier = result.get(key)
        if isinstance(earlier, dict) and isinstance(value, dict):
            result[key] = merged(earlier, value)
        elif isinstance(earlier, list) and isinstance(value, list):
            result[key] = earlier + [item for item in value if item not in earlier]
        else:
            result[key] = value
    return result


def _typed(place: Fragment, shape: Any) -> Any:
    value = place.value
    if shape is None and isinstance(value, dict | list):
        shape = {} if isinstance(value, dict) else [None]
    if isinstance(shape, dict):
        if not isinstance(value, dict):
            raise _fault(place, f"expected keys and values, not {shown(value)}.", "Check the indentation.")
        return {key: _typed(place.at(key), shape.get(key, shape.get("*"))) for key in value if value[key] is not None}
    if isinstance(shape, list):
        items = [place.at(index) for index in range(len(value))] if isinstance(value, list) else [place]
        return [_typed(item, shape[0]) for item in items if item.value is not None]
    try:
        if shape is _RULES:
            return [rule for text in listed(value) for rule in split_rules(_scalar(text, str))]
        return _scalar(value, shape)
    except ValueError as error:
        raise _fault(place, str(error)) from None


def _scalar(text: Any, shape: Any) -> Any:
    if not isinstance(text, str):
        raise ValueError(f"expected one value, not {shown(text)}. Check the indentation and quotes.")
    is_number = re.fullmatch(r"-?(0|[1-9][0-9]{0,14})(\.[0-9]{1,15})?", text)
    if shape is bool or (shape is None and text.lower() in {"true", "false", "yes", "no"}):
        return parse_bool(text)
    if shape in (int, float) and not (is_number and float(text) > 0 and (shape is float or text.isdecimal())):
        raise ValueError(f"{shown(text)} is not a {'whole ' if shape is int else ''}number above 0. Write one.")
    if shape in (int, float, None) and is_number:
        return float(text) if "." in text else int(text)
    if isinstance(shape, set) and text not in shape:
        raise ValueError(f"{shown(text)} is not allowed. {nearest(text, shape)}")
    return text


def _check_hooks(place: Fragment, event: str, groups: list[Settings]) -> None:
    if event not in _EVENTS:
        raise _fault(place, f"{shown(event)} is not a hook event.", nearest(event, _EVENTS))
    example = "Write it like {matcher: Bash, hooks: [{type: command, command: ./check.sh}]}."
    for group in groups:
        if "hooks" not in group:
            raise _fault(place, "an entry has no `hooks`.", example)
        for hook in group["hooks"]:
            needed = _HOOK_NEEDS.get(hook.get("type"), "type")
            if needed not in hook:
                raise _fault(place, f"a hook has no `{needed}`.", example)


def _fault(place: Fragment, fault: str, remedy: str = "") -> Exception:
    where = ".".join(step for step in place.path if isinstance(step, str))
    return place.error(f"{where}: {fault}" if where else fault, remedy)
