"""Users' flags for Claude Code: read as typed, and written so that claude-code-action's parser loses nothing."""

import json
import re
import shlex
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from watchclock.base.errors import UsageError
from watchclock.base.words import shown

_ALIASES = {
    "--allowed-tools": "--allowedTools", "--disallowed-tools": "--disallowedTools", "--background": "--bg",
    "-p": "--print", "-c": "--continue", "-r": "--resume", "-d": "--debug", "-n": "--name", "-w": "--worktree",
    "-h": "--help", "-v": "--version",
}  # fmt: skip
_LISTS = {"--allowedTools", "--disallowedTools", "--tools", "--add-dir", "--mcp-config", "--betas", "--file"}
_SINGLE = {
    "--model", "--max-turns", "--max-budget-usd", "--settings", "--permission-mode", "--system-prompt",
    "--append-system-prompt", "--append-system-prompt-file",
}  # fmt: skip
_ALLOW_INSTEAD = "List what the agent needs under tools.allow."
_REFUSALS = {
    ("--bare", "--safe-mode"): ("turns off hooks, and the guard is one", "Remove it."),
    ("--permission-prompt-tool", "--brief", "--remote-control"): ("lets the agent wait for a person", "Remove it."),
    ("--dangerously-skip-permissions", "--allow-dangerously-skip-permissions"): ("allows everything", _ALLOW_INSTEAD),
    ("--bg", "--cloud", "--remote", "--environment", "--teleport", "--desktop", "--worktree", "--tmux"): (
        "moves the work to where it cannot be checked",
        "Remove it.",
    ),
    ("--continue", "--resume", "--from-pr", "--fork-session", "--session-id"): (
        "chooses the session, and each run has a new one",
        "Carry notes over with `state`.",
    ),
    ("--help", "--version", "--input-format", "--init-only"): ("would keep the prompt from running", "Remove it."),
}
# A quoted or escaped piece, or else a comment. Unlike shlex's, a comment starts only where a word could.
_COMMENT = re.compile(r"""('[^']*'|"(?:\\.|[^"\\])*"|\\[^\n])|(?<!\S)#[^\n]*|\\\n|\u3000""", re.DOTALL)
_FLAG = re.compile(r"(--[A-Za-z][\w-]*|-[A-Za-z])(?:=(.*))?", re.DOTALL)


class Flag(NamedTuple):
    name: str
    values: tuple[str, ...] = ()


def parse_flags(entries: Iterable[str], label: str) -> list[Flag]:
    """Each entry is a line of flags, quoted as for a shell, or else the one value that follows a flag in a list."""
    words: list[str] = []
    for entry in entries:
        is_line = not words or entry.lstrip().startswith(("-", "#"))
        words += _words(entry, label) if is_line else [entry]
    groups: list[tuple[str, list[str]]] = []
    for word in words:
        if flag := _FLAG.fullmatch(word):
            groups.append((_ALIASES.get(flag[1], flag[1]), [] if flag[2] is None else [flag[2]]))
        elif groups:
            groups[-1][1].append(word)
        else:
            raise UsageError(f"{label}: {shown(word)} is not a flag.", "Start with one, like --model sonnet.")
    return [_checked(Flag(name, tuple(values)), label) for name, values in groups]


def _words(line: str, label: str) -> list[str]:
    try:
        return shlex.split(_COMMENT.sub(lambda match: match[1] or " ", line))
    except ValueError as error:
        raise UsageError(f"{label}: {shown(line)} cannot be read ({error}).", "Close every quote.") from None


def _checked(flag: Flag, label: str) -> Flag:
    for names, (why, remedy) in _REFUSALS.items():
        if flag.name in names:
            raise UsageError(f"{label}: {flag.name} {why}.", remedy)
    if not flag.name.startswith("--"):
        raise UsageError(f"{label}: claude-code-action drops short flags such as {flag.name}.", "Use its long name.")
    if not flag.values and flag.name in _LISTS | _SINGLE:
        raise UsageError(f"{label}: {flag.name} has no value.", "Give it one, or remove it.")
    if len(flag.values) > 1 and flag.name not in _LISTS:
        raise UsageError(
            f"{label}: {flag.name} takes one value, and {shown(flag.values[1])} is a second.",
            "Quote a value that has spaces.",
        )
    if flag.name == "--permission-mode" and flag.values != ("dontAsk",):
        raise UsageError(
            f"{label}: --permission-mode {shown(flag.values[0])} would ask, or allow more than the job lists.",
            f"Remove it. {_ALLOW_INSTEAD}",
        )
    return flag


def values_of(flags: Iterable[Flag], name: str) -> list[str]:
    return [value for flag in flags if flag.name == name for value in flag.values]


def as_argv(flags: Iterable[Flag]) -> list[str]:
    return [word for flag in flags for word in (flag.name, *flag.values)]


def as_action_args(flags: Sequence[Flag]) -> str:
    """One line a flag, with every value in single quotes, and in a form that the action does not replace."""
    lines = []
    for name, typed in flags:
        values = [_on_one_line(name, value) for value in typed]
        if name == "--model":
            # ANTHROPIC_MODEL replaces the first form. The second reaches Claude Code as it is, and later.
            lines += [f"{name} {_quoted(values[0])}", _quoted(f"{name}={values[0]}")]
        elif name == "--mcp-config" and not values[0].startswith("{"):
            lines.append(_quoted(f"{name}={values[0]}"))  # The action drops a file when it has servers of its own.
        elif name in {"--allowedTools", "--add-dir"} or not values:
            lines.append(" ".join([name, *map(_quoted, values)]))
        elif len(values) == 1 and values[0][:1] not in {"", "-"} and len(values_of(flags, name)) == 1:
            lines.append(f"{name} {_quoted(values[0])}")
        else:
            # The action keeps one value for a name, and no empty one. It takes `--name=value` for a name of its own.
            lines += [_quoted(f"{name}={value}") for value in values]
    return "\n".join(lines)


def _on_one_line(name: str, value: str) -> str:
    if not re.search(r"\n\s*#|\\('|$)", value):
        return value
    try:
        return json.dumps(json.loads(value), ensure_ascii=False).replace("'", "\\u0027")
    except (ValueError, RecursionError):
        raise UsageError(
            f"claude_args: claude-code-action would damage the value of {name}, {shown(value)}.",
            "Do not start a line of it with #, and put no backslash before a quote or at its end.",
        ) from None


def _quoted(value: str) -> str:
    return "'" + value.replace("'", "'\"'\"'") + "'"
