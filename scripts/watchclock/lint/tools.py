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
# Given any arguments, each of these runs any code.
_RUNS_ANYTHING = (
    r"(?:(?:ba|z|da|k|fi)?sh|pwsh|powershell|i?py(?:thon|py)?[\d.]*|node(?:js)?|ruby|perl|php|lua|Rscript|tsx|ts-node"
    r"|osascript|julia|elixir|groovy)(?: -(?:[cempru]|lc|Command|-eval)?)?"
    r"|(?:deno|bun)(?: (?:run|eval|x|-e))?|npx(?: -y| --yes)?|bunx|uvx?|docker(?: exec)?|go run"
    r"|(?:uv|poetry|pipenv|pipx|pdm|conda|docker) run(?: --with)?|(?:npm|pnpm|yarn|bundle) (?:exec|dlx)"
    r"|env|eval|exec|command|source|sudo|xargs|timeout(?: \d+\w?)?|time|nohup|nice"
)
_ONE_RUNNER = rf"(?:(?:[\w./-]*/)?(?:{_RUNS_ANYTHING}))"
_ANY_COMMAND = re.compile(rf"\*|Bash(?:\(\s*(?:{_ONE_RUNNER}(?: {_ONE_RUNNER}){{0,3}}[: ]?\*)?[*:]*\s*\))?")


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
    if read_settings(settings).at("permissions", "defaultMode").value == "bypassPermissions":
        yield "bypassPermissions"
    yield from filter(is_broad, allowed_by([], [settings]))


def allowed_by(flags: Sequence[Flag], settings: Iterable[Any]) -> list[str]:
    """The allow rules of these flags and settings. Where nothing is refused, or the rules are not known, `*`."""
    rules, modes = rules_in(values_of(flags, "--allowedTools")), set(values_of(flags, "--permission-mode"))
    is_open = any(broad_flags(flags)) or "auto" in modes or any("EXPRESSION" in rule or "$" in rule for rule in rules)
    typed = (rule for each in settings for rule in items(read_settings(each).at("permissions", "allow")))
    return [*rules, *map(text_of, typed), *(["*"] if is_open else [])]


def read_settings(settings: Any) -> Fragment:
    """Settings as a mapping or as JSON text. Text that is not JSON sets nothing."""
    try:
        return Fragment(json.loads(settings) if isinstance(settings, str) else settings, "settings")
    except (ValueError, RecursionError):
        return Fragment(None, "settings")
