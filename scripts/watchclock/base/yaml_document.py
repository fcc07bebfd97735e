"""YAML as people type it: every scalar stays text, and every value remembers its line."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from typing import Any

import yaml

from watchclock.base.errors import UsageError
from watchclock.base.words import shown

MAX_BYTES = 1024 * 1024
MAX_DEPTH = 32
MAX_VALUES = 50_000

_TOO_DEEP = f"nested deeper than the limit of {MAX_DEPTH} levels."

Path = tuple[str | int, ...]
_Loader = getattr(yaml, "CBaseLoader", yaml.BaseLoader)


def decode(data: bytes, label: str, limit: int = MAX_BYTES) -> str:
    """A user's file as text with plain line ends."""
    if len(data) > limit:
        raise UsageError(f"{label} is larger than the limit of {limit:,} bytes.", "Shorten or split it.")
    try:
        return data.decode("utf-8-sig").replace("\r\n", "\n").replace("\r", "\n")
    except UnicodeDecodeError as error:
        line = data.count(b"\n", 0, error.start) + 1
        raise UsageError(f"{label}:{line}: the file is not UTF-8.", "Save it as UTF-8.") from None


def canonical(key: str) -> str:
    """`Max-Age` means `max_age`."""
    return key.strip().casefold().replace("-", "_")


@dataclass(frozen=True)
class Fragment:
    """A part of a document: dicts, lists, text and None, with the place that they came from."""

    value: Any
    label: str
    path: Path = ()
    lines: Mapping[Path, int] = field(default_factory=dict, repr=False)

    def at(self, *steps: str | int) -> "Fragment":
        """The part below this one. Where there is none, its value is None and its line is the nearest parent's."""
        value, path = self.value, self.path
        for step in steps:
            if isinstance(value, dict):
                key = step if step in value else next((k for k in value if canonical(k) == step), step)
                value, path = value.get(key), (*path, key)
            elif isinstance(value, list) and isinstance(step, int) and step < len(value):
                value, path = value[step], (*path, step)
            else:
                value, path = None, (*path, step)
        return Fragment(value, self.label, path, self.lines)

    @property
    def line(self) -> int:
        parents = (self.path[:size] for size in range(len(self.path), -1, -1))
        return next((self.lines[path] for path in parents if path in self.lines), 1)

    def error(self, fault: str, remedy: str = "") -> UsageError:
        place = f"{self.label}:{self.line}" if self.lines else self.label
        return UsageError(f"{place}: {fault}", remedy)


def load(text: str, label: str, *, first_line: int = 1) -> Fragment:
    if len(text) > MAX_BYTES:
        raise UsageError(f"{label} is larger than the limit of {MAX_BYTES:,} bytes.", "Shorten or split it.")
    reader = _Reader(label, first_line)
    try:
        return Fragment(reader.document(yaml.parse(text, Loader=_Loader)), label, (), reader.lines)
    except yaml.MarkedYAMLError as error:
        index = error.problem_mark.line if error.problem_mark else 0
        raise _syntax_error(text, index, f"{label}:{index + first_line}", str(error.problem)) from None
    except (yaml.YAMLError, UnicodeError) as error:
        raise UsageError(f"{label}: {str(error).splitlines()[0]}.", "Remove it, and save the file as UTF-8.") from None


def _syntax_error(text: str, index: int, place: str, problem: str) -> UsageError:
    if "nesting depth" in problem:  # The parser scans ahead, and can meet its own limit before we meet ours.
        return UsageError(f"{place}: {_TOO_DEEP}", "Flatten it.")
    line = [*text.split("\n"), ""][index]
    if "\t" in line or "\u3000" in line:
        remedy = "Use ordinary spaces: YAML allows no tab or full-width space there."
    else:
        remedy = "Check the indentation, and quote a value that starts with * or {{, or holds a colon or brackets."
    where = f" at {shown(line.strip())}" if line.strip() else ""
    return UsageError(f"{place}: not valid YAML ({problem}){where}.", remedy)


class _Reader:
    """Builds values from the parser's events, so that limits apply before anything large or deep exists."""

    def __init__(self, label: str, first_line: int) -> None:
        self.label = label
        self.first_line = first_line
        self.lines: dict[Path, int] = {}
        self.anchors: dict[str, tuple[Any, int]] = {}
        self.count = 0

    def document(self, events: Iterator[Any]) -> Any:
        value = None
        for event in events:
            if isinstance(event, yaml.NodeEvent):
                found = self.value(event, events, ())
                if value is not None and found is not None:
                    raise self.error(event, "a second YAML document starts here.", "Remove the --- above it.")
                value = found if value is None else value
        return value

    def value(self, event: Any, events: Iterator[Any], path: Path) -> Any:
        self.lines.setdefault(path, self.line(event))
        before = self.count
        if isinstance(event, yaml.AliasEvent):
            if event.anchor not in self.anchors:
                raise self.error(event, f"*{event.anchor} reads as a YAML alias.", "Put the value in quotes.")
            value, size = self.anchors[event.anchor]
            self.spend(event, size, path)
            return value
        self.spend(event, 1, path)
        if isinstance(event, yaml.ScalarEvent):
            value = None if not event.style and event.value in {"", "~", "null"} else event.value
        elif isinstance(event, yaml.SequenceStartEvent):
            value = []
            while not isinstance(item := next(events), yaml.SequenceEndEvent):
                value.append(self.value(item, events, (*path, len(value))))
        else:
            value = self.mapping(events, path)
        if event.anchor:
            self.anchors[event.anchor] = (value, self.count - before)
        return value

    def mapping(self, events: Iterator[Any], path: Path) -> dict[str, Any]:
        values: dict[str, Any] = {}
        while not isinstance(key := next(events), yaml.MappingEndEvent):
            if not isinstance(key, yaml.ScalarEvent):
                raise self.error(key, "this reads as a key that is not text.", "Quote a value that starts with {{.")
            if key.value in values:
                first = self.lines[*path, key.value]
                raise self.error(key, f"the key {shown(key.value)} is repeated (first on line {first}).", "Keep one.")
            self.lines[*path, key.value] = self.line(key)
            values[key.value] = self.value(next(events), events, (*path, key.value))
        return values

    def spend(self, event: Any, size: int, path: Path) -> None:
        self.count += size
        if len(path) > MAX_DEPTH:
            raise self.error(event, _TOO_DEEP, "Flatten it.")
        if self.count > MAX_VALUES:
            raise self.error(event, f"more values than the limit of {MAX_VALUES:,}.", "Shorten it.")

    def line(self, event: Any) -> int:
        return int(event.start_mark.line) + self.first_line

    def error(self, event: Any, fault: str, remedy: str) -> UsageError:
        return UsageError(f"{self.label}:{self.line(event)}: {fault}", remedy)
