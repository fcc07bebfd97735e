"""How doctor says what it found."""

from collections.abc import Iterable, Iterator
from typing import Any

from watchclock.base.errors import UsageError, WatchclockError
from watchclock.base.finding import Finding, Status

ON_ACTIONS = "Run doctor on Actions: give the job's step the input `doctor: true`, and start the workflow once."


def ok(check: str, summary: str, **evidence: Any) -> Finding:
    return Finding(check, Status.OK, summary, evidence)


def failed(check: str, summary: str, remedy: str, **evidence: Any) -> Finding:
    return Finding(check, Status.FAILED, summary, evidence, remedy)


def unknown(check: str, summary: str, remedy: str, **evidence: Any) -> Finding:
    return Finding(check, Status.UNKNOWN, summary, evidence, remedy)


def from_error(check: str, error: WatchclockError, status: Status | None = None, **evidence: Any) -> Finding:
    status = status or (Status.FAILED if isinstance(error, UsageError) else Status.UNKNOWN)
    return Finding(check, status, error.fault, evidence, error.remedy)


def safely(check: str, findings: Iterable[Finding]) -> Iterator[Finding]:
    """One question that cannot be answered stops no other. `findings` must be a generator, which has not yet begun."""
    try:
        yield from findings
    except WatchclockError as error:
        yield from_error(check, error)
    except OSError as error:
        yield unknown(check, f"Could not look: {error}.", "Check that path's permissions, and the free disk space.")
