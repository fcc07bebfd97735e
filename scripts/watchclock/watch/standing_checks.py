"""The standing checks of config.yml, files that cannot be read, and things that stay out of sight."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import replace
from datetime import datetime, timedelta

from watchclock.alerts.causes import name_of
from watchclock.alerts.findings import check_subject, joined, judge
from watchclock.base.errors import UsageError
from watchclock.base.finding import Finding, Status
from watchclock.base.problem import Problem
from watchclock.base.times import spoken_time
from watchclock.ledger.health import subject_of
from watchclock.ledger.watch_state import SUBJECT
from watchclock.watch.findings import Said, Unreadable, trouble

INVALID, UNKNOWN = "invalid", "unknown"
PERSISTS = timedelta(hours=12)


def watch_check(name: str, findings: Sequence[Finding], jobs: Collection[str], now: datetime) -> Iterator[Said]:
    """`jobs` are those that its heartbeats follow: their trouble explains its silence."""
    for finding in findings:
        named = replace(finding, summary=f"{name}: {finding.summary}", evidence={**finding.evidence, "name": name})
        yield Unreadable(check_subject(name), named) if finding.status is Status.UNKNOWN else named
    problems, recoveries = judge(name, findings, now, related=frozenset(map(subject_of, jobs)))
    yield from problems
    yield from recoveries


def watch_invalid(subject: str, error: UsageError, now: datetime) -> Iterator[Said]:
    title = f"{name_of(subject)} cannot be read"
    yield from trouble(Problem(subject, INVALID, title, error.fault, error.remedy or "Correct that line.", now))


def persisting(blind: Sequence[Unreadable], since: Mapping[str, datetime], now: datetime) -> Iterator[Problem]:
    for subject, first in since.items():
        if now - first >= PERSISTS:
            said, remedy = joined([each.finding for each in blind if each.subject == subject])
            title = "the watch cannot see everything" if subject == SUBJECT else f"{name_of(subject)} cannot be checked"
            yield Problem(subject, UNKNOWN, title, f"This has lasted since {spoken_time(first)}. {said}", remedy, now)
