"""Splits an outbox file into its keys and its body, as people and models really write them."""

import json
import re
import textwrap
from collections.abc import Collection

from watchclock.base.errors import UsageError
from watchclock.base.yaml_document import Fragment, canonical, load

_DASHES = re.compile(r"\s*-{3,}\s*")
_FENCE = re.compile(r"\s*+(`{3,}+|~{3,}+)\s*+[\w-]*+\s*+")
_KEY = re.compile(r"([A-Za-z_-]+) *[:：]\s*(.*?)")
_QUOTED_OR_BLOCK = re.compile(r""""(?:[^"\\]|\\.)*"|'(?:[^']|'')*'|[|>][+-]?|null|~|""")
_WITH_COLON = re.compile(r"""[^"'\[{|>#][^#]*: """)  # Such as the label `type: bug`, which YAML would refuse.


def split_file(text: str, name: str, verbatim: Collection[str]) -> tuple[Fragment, str]:
    """The values of the `verbatim` keys are the rest of their line: YAML would cut `Fix #12` and refuse `a: b`."""
    lines = _without_fence(text.split("\n"))
    start = _first(lines, 0, titles=True)
    if start == len(lines) or not _DASHES.fullmatch(lines[start]):
        raise UsageError(f"{name}: the file has no front matter.", "Start it with a line of ---, then `kind: ...`.")
    end = next((n for n in range(start + 1, len(lines)) if _DASHES.fullmatch(lines[n])), None)
    if end is None:
        raise UsageError(f"{name}:{start + 1}: the front matter never ends.", "Close it with a line of ---.")
    typed = textwrap.dedent("\n".join(lines[start + 1 : end])).split("\n")
    keys = [_as_yaml(line.rstrip(), verbatim) for line in typed]
    indent = lines[end].partition("-")[0]  # A script's here-document indents the whole file.
    body = "\n".join(line.removeprefix(indent) for line in lines[_first(lines, end + 1) :]).rstrip()
    return load("\n".join(keys), name, first_line=start + 2), body


def _first(lines: list[str], start: int, *, titles: bool = False) -> int:
    """The first line that says something."""
    said = (n for n in range(start, len(lines)) if lines[n].strip() and not (titles and lines[n].startswith("#")))
    return next(said, len(lines))


def _without_fence(lines: list[str]) -> list[str]:
    """A code fence may stand around the whole file, around the front matter, or in place of its dashes."""
    top = _first(lines, 0, titles=True)
    if top == len(lines) or not (fence := _FENCE.fullmatch(lines[top])):
        return lines
    closers = [n for n in range(top + 1, len(lines)) if lines[n].strip() == fence[1]]
    dashes = [n for n in range(top + 1, len(lines)) if _DASHES.fullmatch(lines[n])]
    if dashes[:1] != [_first(lines, top + 1)]:
        changes = dict.fromkeys([top, *closers[:1]], "---")
    elif len(dashes) > 1 and _first(lines, dashes[1] + 1) in closers:
        changes = dict.fromkeys([top, _first(lines, dashes[1] + 1)], "")
    else:
        changes = dict.fromkeys([top, *(n for n in closers[-1:] if _first(lines, n + 1) == len(lines))], "")
    return [changes.get(n, line) for n, line in enumerate(lines)]


def _as_yaml(line: str, verbatim: Collection[str]) -> str:
    if _FENCE.fullmatch(line):
        return ""
    if not (entry := _KEY.fullmatch(line)):
        return line
    key, value = entry.groups()
    if (canonical(key) in verbatim and not _QUOTED_OR_BLOCK.fullmatch(value)) or _WITH_COLON.match(value):
        value = json.dumps(value, ensure_ascii=False)
    return f"{key}: {value}"
