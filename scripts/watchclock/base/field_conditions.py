"""What the fields of front matter or JSON must hold: `{published: true}`, `article.status == live`, `published`."""

import re
from collections.abc import Iterator
from typing import Annotated, Any

from pydantic import PlainValidator, WithJsonSchema

from watchclock.base.words import plain, shown
from watchclock.base.yaml_document import canonical

# A dotted path, and the values that will do. With no values, anything but false or empty will.
Conditions = tuple[tuple[str, tuple[str, ...]], ...]

_TRUTH = {"true": True, "yes": True, "on": True, "false": False, "no": False, "off": False}
_SENTENCE = re.compile(r"(?P<not>!|not )?(?P<path>[^\s=:!<>]+)(?: *(?:==?|:) *(?P<value>.+))?")


def parse_conditions(value: Any) -> Conditions:
    if isinstance(value, list):
        return tuple(pair for item in value if item is not None for pair in parse_conditions(item))
    if isinstance(value, dict):
        return tuple(pair for key, wanted in value.items() for pair in _wanted(key, wanted))
    if plain(str(value)) == "true":
        return ()
    match = _SENTENCE.fullmatch(str(value).strip())
    if match is None or (match["not"] and match["value"]):
        raise ValueError(f"{shown(value)} is not a condition. Write it like {{published: true}}.")
    wanted = "false" if match["not"] else match["value"]
    return ((match["path"], (wanted.strip("\"'"),) if wanted else ()),)


def _wanted(path: str, wanted: Any) -> Conditions:
    if isinstance(wanted, dict):
        return parse_conditions({f"{path}.{key}": inner for key, inner in wanted.items()})
    values = wanted if isinstance(wanted, list) else [wanted]
    if not values or not all(isinstance(value, str) for value in values):
        raise ValueError(f"{shown(path)} needs a value, or a list of values. Write it like {{published: true}}.")
    return ((path, tuple(values)),)


Fields = Annotated[Conditions, PlainValidator(parse_conditions), WithJsonSchema({})]


def values_at(data: Any, path: str) -> list[Any]:
    """What a path leads to. A step into a list is an index, or else goes into every element."""
    if isinstance(data, dict) and path in data:
        return list(_flattened([data[path]]))
    found = [data]
    for step in re.findall(r"[^.\[\]*]+", path.removeprefix("$")):
        found = [value for parent in found for value in _below(parent, step)]
    return list(_flattened(found))


def _below(parent: Any, step: str) -> list[Any]:
    if isinstance(parent, list):
        if step.isdecimal():
            return parent[int(step) : int(step) + 1]
        return [value for item in parent for value in _below(item, step)]
    if not isinstance(parent, dict):
        return []
    return [parent[step]] if step in parent else [v for key, v in parent.items() if canonical(key) == canonical(step)]


def _flattened(values: list[Any]) -> Iterator[Any]:
    for value in values:
        if isinstance(value, list):
            yield from _flattened(value)
        elif value is not None:
            yield value


def truth(value: Any) -> bool | None:
    """None for what is neither true nor false."""
    return None if isinstance(value, dict) else _TRUTH.get(plain(str(value)))


def first_unmet(conditions: Conditions, data: Any) -> str | None:
    """The first condition that does not hold, in words. A field that is missing counts as false."""
    for path, wanted in conditions:
        found = values_at(data, path)
        if not wanted:
            if not any(value and truth(value) is not False for value in found):
                return f"{path} is missing, empty or false"
        elif not any(_same(value, one) for value in found or [False] for one in wanted):
            return f"{path} is {shown(found[0]) if found else 'missing'}, not {' or '.join(map(shown, wanted))}"
    return None


def _same(value: Any, wanted: str) -> bool:
    if truth(wanted) is not None:
        return truth(value) is truth(wanted)
    return isinstance(value, str) and plain(value) == plain(wanted)
