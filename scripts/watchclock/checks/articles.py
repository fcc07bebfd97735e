"""Articles and books: Markdown files with front matter, and plain YAML files."""

import re
from bisect import bisect_left
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta, tzinfo
from pathlib import PurePosixPath

from frontmatter.default_handlers import YAMLHandler

from watchclock.base.errors import UsageError
from watchclock.base.field_conditions import Conditions, first_unmet, truth, values_at
from watchclock.base.times import parse_time
from watchclock.base.words import shown
from watchclock.base.yaml_document import Fragment, canonical, decode, load

MAX_ARTICLE_BYTES = 10 * 1024 * 1024
MAX_ARTICLES = 5000

_FENCE = re.compile(r"^-{3,}[ \t\u3000]*$", re.MULTILINE)
_MISPLACED = re.compile(r"(?:(?:#|<!--)[^\n]*\n\s*)+---[ \t]*\n[a-z_]+:|\+\+\+")
_NAMED_BY_FOLDER = {"config", "index", "_index"}
_DRAFT_MARKS = {"published": False, "draft": True}


@dataclass(frozen=True)
class Article:
    path: str
    fields: Fragment

    def text(self, key: str) -> str | None:
        found = values_at(self.fields.value, key)
        return found[0].strip() or None if found and isinstance(found[0], str) else None

    def time(self, key: str, zone: tzinfo) -> datetime | None:
        try:
            return parse_time(text, zone) if (text := self.text(key)) else None
        except ValueError as error:
            raise self.fields.at(key).error(f"{key}: {error}") from None

    def flag(self, key: str) -> bool | None:
        text = self.text(key)
        if text is not None and truth(text) is None:
            raise self.fields.at(key).error(f"{key}: {shown(text)} is neither true nor false.", "Write one of those.")
        return truth(text)

    def meets(self, conditions: Conditions) -> bool:
        for key, wanted in conditions:
            if wanted and all(truth(value) is not None for value in wanted):
                self.flag(key)  # A typo must not pass for a draft.
        return first_unmet(conditions, self.fields.value) is None

    def is_published(self, where: Conditions) -> bool:
        """It meets `where`, and has no mark of a draft that `where` leaves open."""
        named = {canonical(key) for key, _ in where}
        is_draft = any(truth(self.text(key)) is mark for key, mark in _DRAFT_MARKS.items() if key not in named)
        return not is_draft and self.meets(where)

    def placeholder(self, name: str) -> str | None:
        path = PurePosixPath(self.path)
        slug = path.parent.name if path.stem.lower() in _NAMED_BY_FOLDER else path.stem
        names = {
            **dict.fromkeys(("slug", "name"), slug),
            **dict.fromkeys(("dir", "folder", "parent"), path.parent.name),
            **dict.fromkeys(("file", "filename"), path.name),
            "stem": path.stem,
            "path": self.path,
        }
        return self.text(name) or names.get(name)


def within_limit(paths: list[str], patterns: Sequence[str]) -> list[str]:
    """The files that patterns found. With none, a check could never fail."""
    if not paths:
        raise UsageError(f"No file matches {', '.join(patterns)}.", "Write the path from the top of the repository.")
    if len(paths) > MAX_ARTICLES:
        raise UsageError(f"{len(paths):,} files match, and the limit is {MAX_ARTICLES:,}.", "Narrow the pattern.")
    return paths


def parse_article(data: bytes, path: str) -> Article:
    text = decode(data, path, MAX_ARTICLE_BYTES)
    is_yaml = path.lower().endswith((".yml", ".yaml", ".json"))
    fields = load(text, path) if is_yaml else _front_matter(text, path)
    if not isinstance(fields.value, dict | None):
        raise fields.error(f"expected keys and values, not {shown(fields.value)}.", "Write lines like `key: value`.")
    return Article(path, fields)


def earlier_version(data: bytes | None, path: str) -> Article | None:
    """A version from history, whose faults can no longer be corrected. None if it is missing or unreadable."""
    try:
        return None if data is None else parse_article(data, path)
    except UsageError:
        return None


def _front_matter(text: str, path: str) -> Fragment:
    body = text.lstrip()
    line = text.count("\n", 0, len(text) - len(body)) + 1
    if _MISPLACED.match(body):
        raise UsageError(f"{path}:{line}: the file does not start with YAML front matter.", "Start it with ---.")
    if not _FENCE.match(body):
        return Fragment(None, path)
    try:
        front_matter, _ = YAMLHandler(fm_boundary=_FENCE).split(body)
    except ValueError:
        raise UsageError(f"{path}:{line}: the front matter never ends.", "Close it with a line of ---.") from None
    return load(front_matter, path, first_line=line)


def over_quota(times: Mapping[str, datetime], most: int, per: timedelta) -> dict[str, int]:
    """The articles that fall in some period of length `per` with more than `most`, and how many that period holds."""
    paths = sorted(times, key=times.__getitem__)
    moments = [times[path] for path in paths]
    crowded: dict[str, int] = {}
    marked = 0
    for first, moment in enumerate(moments):
        end = bisect_left(moments, moment + per)
        if end - first > most:
            crowded |= dict.fromkeys(paths[max(first, marked) : end], end - first)
            marked = end
    return crowded
