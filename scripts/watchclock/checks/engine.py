"""Reads lists of checks and runs them. A kind is imported only when it is used."""

import importlib
from collections.abc import Sequence
from dataclasses import replace
from functools import cache
from pathlib import Path

from watchclock.base.errors import WatchclockError
from watchclock.base.finding import Finding, Status
from watchclock.base.schema import filled, nearest
from watchclock.base.times import shown
from watchclock.base.yaml_document import Fragment, canonical
from watchclock.checks.base import LAG_PAUSES, Check, Context

MAX_CHECKS = 200
_AT_ONCE = 4
_EXAMPLE = "Write one like `- pr: {title: docs}` or `- command: make test`."


@cache
def kind_names() -> tuple[str, ...]:
    return tuple(sorted(path.stem for path in Path(__file__).with_name("kinds").glob("[a-z]*.py")))


def kinds() -> dict[str, type[Check]]:
    """Every kind by its name. This imports them all."""
    return {name: _kind(name) for name in kind_names()}


def _kind(name: str) -> type[Check]:
    members = vars(importlib.import_module(f"{__package__}.kinds.{name}")).values()
    checks = (member for member in members if isinstance(member, type) and issubclass(member, Check))
    return next(check for check in checks if getattr(check, "kind", None) == name)


def parse_checks(fragment: Fragment) -> list[Check]:
    """A list of checks, or a single one. Each is a kind with its options, or a kind's name alone."""
    if not isinstance(fragment.value, list):
        return _parse_entry(fragment)
    if len(fragment.value) > MAX_CHECKS:
        raise fragment.error(f"more checks than the limit of {MAX_CHECKS}.", "Use a pattern to cover many at once.")
    return [check for index in range(len(fragment.value)) for check in _parse_entry(fragment.at(index))]


def parse_named_checks(fragment: Fragment) -> dict[str, list[Check]]:
    """The `watch` key of config.yml."""
    if not isinstance(fragment.value, dict | None):
        raise fragment.error("standing checks need names.", "Write each like `work: {heartbeat: {max_age: 6d}}`.")
    named = {name: parse_checks(fragment.at(name)) for name in fragment.value or {}}
    for name, checks in named.items():
        if not checks:
            raise fragment.at(name).error(f"{shown(name)} has no check.", "Indent one under it, or remove the name.")
    return named


def _parse_entry(entry: Fragment) -> list[Check]:
    if entry.value is None:
        return []
    if isinstance(entry.value, str):
        entry = replace(entry, value={entry.value: None})
    if not isinstance(entry.value, dict):
        raise entry.error(f"{shown(entry.value)} is not a check.", _EXAMPLE)
    for key in entry.value:
        if canonical(key) not in kind_names():
            raise entry.at(key).error(f"{shown(key)} is not a kind of check.", _remedy(key, list(entry.value)))
    return [_kind(canonical(key)).parse(entry.at(key)) for key in entry.value]


def _remedy(stranger: str, keys: Sequence[str]) -> str:
    for name in map(canonical, keys):
        if name in kind_names() and canonical(stranger) in _kind(name).model_fields:
            return f"It is an option of `{name}`: indent it under that."
    return nearest(stranger, kind_names())


def run_checks(checks: Sequence[Check], context: Context) -> list[Finding]:
    """One finding for each check, in order."""
    ready = [filled(check, context.values) for check in checks]
    found = list(zip(ready, _look_at_all(ready, replace(context, pauses=iter(LAG_PAUSES))), strict=True))
    proofs = [finding for check, finding in found if check.proves_delivery]
    return [check.beside(finding, proofs) for check, finding in found]


def _look_at_all(ready: Sequence[Check], context: Context) -> list[Finding]:
    """Checks of outside services run beside the others, which take turns."""
    outside = [index for index, check in enumerate(ready) if not (check.is_local or check.takes_turns)]
    if not outside or len(ready) == 1:
        return [look_safely(check, context) for check in ready]

    from concurrent.futures import ThreadPoolExecutor

    with ThreadPoolExecutor(_AT_ONCE) as pool:
        started = {index: pool.submit(look_safely, ready[index], context) for index in outside}
        done = {index: look_safely(check, context) for index, check in enumerate(ready) if index not in started}
        return [done[index] if index in done else started[index].result() for index in range(len(ready))]


def look_safely(check: Check, context: Context) -> Finding:
    """One broken check never stops the others, and is never taken for a good one."""
    try:
        return check.look(context)
    except WatchclockError as error:
        return check.finding(Status.UNKNOWN, error.fault, remedy=error.remedy)
    except OSError as error:
        return check.finding(Status.UNKNOWN, f"Could not look: {error}.", remedy="Check that path's permissions.")
    except Exception as error:
        summary = f"The check broke ({type(error).__name__}: {shown(error, 200)})."
        return check.finding(Status.UNKNOWN, summary, remedy="Try again. If it stays, report it as a watchclock bug.")
