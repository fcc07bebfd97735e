"""Permission rules and settings that let an unwatched agent run anything."""

import json
import re
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

from watchclock.agent.claude_args import Flag, values_of
from watchclock.base.yaml_document import Fragment
from watchclock.workflow.workflow_file import items, text_of

BROAD = "lets one wrong or injected line run any command, with the run's credentials."
NARROW_IT = "Allow commands one by one, like 'Bash(git add:*)' and 'Bash(npm test)'."

_RULE = re.compile(r"[^\s,()]+(?:\([^)]*\)?)?")
_ANY_COMMAND = re.compile(r"\*|Bash(\(\s*((bash|sh|zsh|env|eval|sudo|xargs)( -c)?[: ])?[*:]*\s*\))?")


def rules_in(values: Iterable[str]) -> list[str]:
    return _RULE.findall(" ".join(values))


def is_broad(rule: str) -> bool:
    return bool(_ANY_COMMAND.fullmatch(rule.strip()))


def broad_flags(flags: Sequence[Flag]) -> Iterator[str]:
    """The words at fault."""
    yield from (flag.name for flag in flags if flag.name == "--dangerously-skip-permissions")
    yield from (mode for mode in values_of(flags, "--permission-mode") if mode == "bypassPermissions")
    yield from filter(is_broad, rules_in(values_of(flags, "--allowedTools")))


def broad_settings(settings: Any) -> Iterator[str]:
    permissions = read_settings(settings).at("permissions")
    if permissions.at("defaultMode").value == "bypassPermissions":
        yield "bypassPermissions"
    yield from filter(is_broad, map(text_of, items(permissions.at("allow"))))


def read_settings(settings: Any) -> Fragment:
    """Settings as a mapping or as JSON text. Text that is not JSON sets nothing."""
    try:
        return Fragment(json.loads(settings) if isinstance(settings, str) else settings, "settings")
    except (ValueError, RecursionError):
        return Fragment(None, "settings")
