"""Path patterns, read from the top of the repository: `*` stays in one folder, `**` crosses them, `!` takes back."""

import re
import unicodedata
from collections.abc import Iterable
from functools import cache
from typing import Any

# The agent never writes here, and watchclock never publishes from here.
PROTECTED = (".github/", ".claude/", ".git/")
# The agent may always write here, and nothing here is published as a file.
OUTBOX = ".watchclock/outbox"


def matches(path: str, patterns: Iterable[str]) -> bool:
    """Whether a path, or a folder above it, is one that the patterns name."""
    return bool(_spec(tuple(patterns)).match_file(unicodedata.normalize("NFC", path)))


def escape(text: str) -> str:
    return re.sub(r"[\\*?\[\]!]", r"\\\g<0>", text)


def is_literal(pattern: str) -> bool:
    return escape(pattern) == pattern


def validate(pattern: str) -> None:
    if re.search(r"[\\\[]|^!$", pattern):  # Nothing else can be malformed, and most ticks never need the library.
        try:
            _spec((pattern,))
        except (ValueError, re.error):
            raise ValueError(f"{pattern!r} is not a path pattern. Write it like docs/**/*.md.") from None


@cache
def _spec(patterns: tuple[str, ...]) -> Any:
    from pathspec import PathSpec

    def anchored(pattern: str) -> str:
        sign, rest = ("!", pattern[1:]) if pattern.startswith("!") else ("", pattern)
        return f"{sign}/{'**' if rest == '.' else unicodedata.normalize('NFC', rest).lstrip('/')}"

    return PathSpec.from_lines("gitignore", map(anchored, patterns))
