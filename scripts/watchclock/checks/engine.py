"""Reads lists of checks and runs them."""

from collections.abc import Sequence
from dataclasses import replace
from typing import TYPE_CHECKING

from watchclock.base.errors import WatchclockError
from watchclock.base.finding import Finding, Status
from watchclock.base.kinds import Kinds
from watchclock.base.schema import filled, nearest
from watchclock.base.words import shown
from watchclock.base.yaml_document import Fragment, canonical
from watchclock.checks.base import LAG_PAUSES, Check, Context

if TYPE_CHECKING:
    from watchclock.job.job_file import Job

MAX_CHECKS = 200
_AT_ONCE = 4
_EXAMPLE = "Write one like `- pr: {title: docs}` or `- command: make test`."


KINDS = Kinds[Check]("watchclock.checks.kinds")


def checks_of(job: "Job") -> list[Check]:
    """The job's `expect`, each check as it stands in this job."""
    checks = filled(parse_checks(job.document.at("expect")), job.values)
    proofs = sum(check.proves_delivery for check in checks)
    return [check.within(job, alone=proofs == check.proves_delivery) for check in checks]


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
        if canonical(key) not in KINDS.names:
            raise entry.at(key).error(f"{shown(key)} is not a kind of check.", _remedy(key, list(entry.value)))
    return [KINDS[canonical(key)].parse(entry.at(key)) for key in entry.value]


def _remedy(stranger: str, keys: Sequence[str]) -> str:
    for name in map(canonical, keys):
        if name in KINDS.names and canonical(stranger) in KINDS[name].model_fields:
            return f"It is an option of `{name}`: indent it under that."
    return nearest(stranger, KINDS.names)


def programs_in(checks: Sequence[Check]) -> list[Check]:
    """The checks that run a program of the user's, also from inside a group."""
    return [leaf for check in checks for leaf in check.leaves if leaf.runs_program]


def run_checks(checks: Sequence[Check], context: Context) -> list[Finding]:
    """One finding for each check, in order."""
    ready = checks if context.executor else filled(checks, context.values)  # A run's checks are bound already.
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
        return check.finding(
            Status.UNKNOWN, summary, remedy="Try again. If it happens again, report it as a watchclock bug."
        )
