"""Turns `claude_args` into the CLI's flags, and loses what the real action loses on the way."""

import re

# These take every value up to the next flag, and add up when repeated. Any other flag keeps one value: its last.
LIST_FLAGS = {"--allowedTools", "--disallowedTools", "--add-dir", "--mcp-config"}
RULE_FLAGS = {"--allowedTools", "--disallowedTools"}
ALIASES = {"--allowed-tools": "--allowedTools", "--disallowed-tools": "--disallowedTools"}

VARIABLE = r"\$(?:\{[^}]*\}|[*@#?$!-]|\w+)"
PIECE = re.compile(
    rf"""(?P<space>\s+) | '(?P<single>[^']*)' | "(?P<double>(?:\\.|[^"\\])*)" | \\(?P<escaped>.)
    | (?P<comment>\#) | (?P<lost>{VARIABLE}|['"]) | (?P<plain>.)""",
    re.VERBOSE | re.DOTALL,
)


def split(text):
    """The words, much as a shell with no variables would see them. A bare `#`, even inside a word, ends them."""
    text = "\n".join(line for line in text.split("\n") if not line.strip().startswith("#"))
    words = [[]]
    for piece in PIECE.finditer(text):
        kind = piece.lastgroup
        if kind == "comment":
            break
        if kind == "space":
            words.append([])
        elif kind == "double":
            words[-1].append(re.sub(rf'\\(["\\$])|{VARIABLE}', lambda match: match[1] or "", piece[kind]))
        else:
            words[-1].append("" if kind == "lost" else piece[kind])
    return ["".join(pieces) for pieces in words if pieces]


def parse(text):
    """Each long flag that survives, with its values."""
    groups = []
    for word in split(text):
        if word.startswith("--"):
            groups.append((ALIASES.get(word, word), []))
        elif groups:
            groups[-1][1].append(word)
    flags = {}
    for flag, values in groups:
        if flag in RULE_FLAGS:
            rules = (rule.strip() for value in values for rule in value.split(","))
            flags.setdefault(flag, []).extend(filter(None, rules))
        elif flag in LIST_FLAGS:
            flags.setdefault(flag, []).extend(values)
        else:
            flags[flag] = [value for value in values[:1] if value]
    return flags


def command_line(flags):
    words = []
    for flag, values in flags.items():
        if flag not in RULE_FLAGS:
            words += [flag, *values]
        elif values:
            words += [flag, ",".join(values)]
    return words
