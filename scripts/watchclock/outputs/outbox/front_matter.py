"""Splits an outbox file into its keys and its body, as people and models really write them."""

import itertools
import json
import re
import textwrap
from collections.abc import Collection, Iterator

from watchclock.base.errors import UsageError
from watchclock.base.yaml_document import Fragment, canonical, load

_DASHES = re.compile(r"\s*-{3,}\s*")
_FENCE = re.compile(r"\s*+(`{3,}+|~{3,}+)\s*+[\w-]*+\s*+")
_KEY = re.compile(r"([A-Za-z_-]+) *[:：]\s*(.*?)")
_QUOTED = re.compile(r"""(?:"(?:[^"\\]|\\.)*"|'(?:[^']|'')*')(?: +# .*)?|null|~|""")
_BLOCK = re.compile(r"[|>][+-]?")
_PAIR = re.compile(
    r"\\u[dD][89abAB][\da-fA-F]{2}\\u[dD][c-fC-F][\da-fA-F]{2}", re.ASCII
)  # An emoji, as JSON writes it.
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
    typed = ("" if _FENCE.fullmatch(line) else line.rstrip() for line in lines[start + 1 : end])
    keys = [_as_yaml(entry, verbatim) for entry in _entries(textwrap.dedent("\n".join(typed)).split("\n"))]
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


def _entries(lines: list[str]) -> Iterator[list[str]]:
    """Each line, with the indented ones that follow it."""
    starts = [n for n, line in enumerate(lines) if n == 0 or not line.startswith(" ")]
    return (lines[start:end] for start, end in itertools.pairwise([*starts, len(lines)]))


def _as_yaml(lines: list[str], verbatim: Collection[str]) -> str:
    """It keeps the number of lines, so that a fault names the right one."""
    if entry := _KEY.fullmatch(lines[0]):
        (key, first), rest = entry.groups(), lines[1:]
        value = " ".join(filter(None, map(str.strip, [first, *rest])))  # YAML libraries wrap a long title.
        is_yaml = _QUOTED.fullmatch(value) or _BLOCK.fullmatch(first)
        if canonical(key) in verbatim and not is_yaml and not any(_KEY.fullmatch(line.strip()) for line in rest):
            return f"{key}: {json.dumps(value, ensure_ascii=False)}" + "\n" * len(rest)
        first = json.dumps(first, ensure_ascii=False) if _WITH_COLON.match(first) else first
        lines = [f"{key}: {first}", *rest]
    return _PAIR.sub(lambda pair: json.loads(f'"{pair[0]}"'), "\n".join(lines))
