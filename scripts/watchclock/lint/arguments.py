"""Claude's flags in a workflow: those that reach the CLI, and what claude-code-action's parser loses on the way."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import takewhile
from typing import NamedTuple

from watchclock.agent.claude_args import Flag, values_of
from watchclock.base.words import shown
from watchclock.workflow.step_script import as_word

_ALIASES = {"--allowed-tools": "--allowedTools", "--disallowed-tools": "--disallowedTools"}
_RULE_FLAGS = set(_ALIASES.values())
_ADDING_FLAGS = _RULE_FLAGS | {"--mcp-config", "--add-dir"}
_PIECE = re.compile(
    r"""(?P<space>(?:\s|\\\n)+)|'(?P<single>[^']*)'|"(?P<double>(?:\\.|[^"\\])*+)"|\\(?P<escaped>.)
        |(?P<comment>\#[^\n]*)|(?P<bare>[^\s'"\\#]+)|(?P<unclosed>.)""",
    re.VERBOSE | re.DOTALL,
)
_VARIABLE = re.compile(r"(?<!\\)\$(?:\{[^}\s]*\}|\w+)")
_COMMENT_LINE = re.compile(r"^[ \t]*#.*", re.MULTILINE)


class Loss(NamedTuple):
    near: str  # Text on the line at fault.
    what: str
    fix: str


def shell_flags(text: str) -> list[Flag]:
    """The long flags of a `claude` command."""
    return flags_in(_words(_pieces(text), stop_at_comment=False))


def command_flags(args: Sequence[str]) -> list[Flag]:
    """For the CLI, a short flag or `--` ends the values of the flag before it."""
    return flags_in(["--other" if re.fullmatch(r"-[A-Za-z-]", arg) else arg for arg in args])


def action_flags(text: str) -> list[Flag]:
    """The flags of `claude_args` that survive the action's parser."""
    return flags_in(action_words(text))


def action_words(text: str) -> list[str]:
    return _words(_pieces(_COMMENT_LINE.sub("", text)), stop_at_comment=True)


def losses(text: str) -> Iterator[Loss]:
    for piece in _pieces(text):
        if piece.lastgroup in {"single", "double"} and (line := _COMMENT_LINE.search(piece[0])):
            what = f"the line {shown(line[0].strip())}, because it starts with #"
            yield Loss(line[0].strip(" '\""), what, "Move that text to a file, and pass the file.")
    pieces = _pieces(_COMMENT_LINE.sub("", text))
    yield from _lost_text(pieces)
    words = _words(pieces, stop_at_comment=True)
    for word in words:
        if re.fullmatch(r"-[A-Za-z]", word):
            yield Loss(word, f"the short flag {word}", "Use the flag's long name, or remove it.")
    yield from _lost_values(flags_in(words))


def _lost_text(pieces: list[re.Match[str]]) -> Iterator[Loss]:
    for piece in pieces:
        kind, before, after = piece.lastgroup, piece.string[: piece.start()][-1:], piece.end()
        if kind in {"double", "bare"} and (variable := _VARIABLE.search(piece[0])):
            yield Loss(variable[0], f"{variable[0]}, which becomes empty", "Use single quotes, or ${{ env.NAME }}.")
        elif kind == "unclosed" and piece[0] != "\\":
            yield Loss(piece[0], f"a {piece[0]} that is never closed", "Close the quote.")
            return
        elif kind == "comment":
            if before.strip() or " --" in piece[0] or piece.string[after:].strip():
                fix = "Put a comment on a line of its own, and single quotes around a value."
                yield Loss(piece[0], f"everything from {shown(piece[0], 30)} on, later lines too", fix)
            return


def _lost_values(flags: list[Flag]) -> Iterator[Loss]:
    for name, typed in flags:
        # What follows a short flag is its own, and an expression may be more flags.
        own = takewhile(lambda value: not re.fullmatch(r"-[A-Za-z]", value), typed)
        values = tuple(value for value in own if not re.fullmatch(r"EXPRESSION\w*", value))
        if name in _RULE_FLAGS:
            rules = (rule for value in values for rule in value.split(","))
            if torn := next((rule for rule in rules if rule.count("(") > rule.count(")")), None):
                fix = "Put the rule in single quotes. One that holds a comma belongs in a settings file."
                yield Loss(torn, f"the end of the rule that starts {shown(torn)}", fix)
        elif name not in _ADDING_FLAGS and len(values) > 1:
            fix = "Put the value in single quotes, and join a list with commas."
            yield Loss(name, f"every value of {name} after {shown(values[0])}", fix)
    configs = values_of(flags, "--mcp-config")
    files = [config for config in configs if not re.match(r"\s*\{|EXPRESSION|-[A-Za-z]$", config)]
    if len(files) > 1 or (files and any(config.lstrip().startswith("{") for config in configs)):
        yield Loss(files[0], f"the servers in {shown(files[0])}", "Put all servers in one --mcp-config.")
    for name, count in Counter(flag.name for flag in flags).items():
        if count > 1 and name not in _ADDING_FLAGS and any(flag.values for flag in flags if flag.name == name):
            yield Loss(name, f"every {name} but the last", "Give the flag once.")


def _pieces(text: str) -> list[re.Match[str]]:
    return list(_PIECE.finditer(as_word(text)))


def _words(pieces: list[re.Match[str]], *, stop_at_comment: bool) -> list[str]:
    words: list[list[str]] = [[]]
    for piece in pieces:
        if piece.lastgroup == "comment" and stop_at_comment:
            break
        if piece.lastgroup == "space":
            words.append([])
        else:
            text = piece[piece.lastgroup or 0]
            words[-1].append(text.replace('\\"', '"') if piece.lastgroup == "double" else text)
    return ["".join(parts) for parts in words if parts]


def flags_in(words: list[str]) -> list[Flag]:
    groups: list[tuple[str, list[str]]] = []
    for word in words:
        if re.match(r"--[A-Za-z]", word):
            name, equals, value = word.partition("=")
            groups.append((_ALIASES.get(name, name), [value] if equals else []))
        elif groups:
            groups[-1][1].append(word)
    return [Flag(name, tuple(values)) for name, values in groups]
