"""The standing checks of config.yml, files that cannot be read, and things that stay out of sight."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from datetime import UTC, datetime, timedelta, tzinfo

from watchclock.alerts.causes import name_of
from watchclock.alerts.findings import check_subject, joined, judge
from watchclock.base.errors import UsageError
from watchclock.base.finding import Finding, Status
from watchclock.base.problem import Problem
from watchclock.base.times import spoken_time
from watchclock.ledger.watch_state import SUBJECT
from watchclock.watch.findings import Said, Unreadable, trouble

INVALID, UNKNOWN = "invalid", "unknown"
PERSISTS = timedelta(hours=12)
RATE_LIMIT_PERSISTS = timedelta(hours=24)  # It ends by itself, and two rounds in a row can meet one by chance.


def watch_check(name: str, findings: Sequence[Finding], checks: Sequence[object], now: datetime) -> Iterator[Said]:
    for finding in findings:
        named = replace(finding, summary=f"{name}: {finding.summary}", evidence={**finding.evidence, "name": name})
        yield Unreadable(check_subject(name), named) if finding.status is Status.UNKNOWN else named
    problems, recoveries = judge(name, findings, now, checks=checks)
    yield from problems
    yield from recoveries


def watch_invalid(subject: str, error: UsageError, now: datetime) -> Iterator[Said]:
    title = f"{name_of(subject)} cannot be read"
    yield from trouble(Problem(subject, INVALID, title, error.fault, error.remedy or "Correct that line.", now))


def persisting(
    unreadable: Sequence[Unreadable], since: Mapping[str, datetime], zones: Mapping[str, tzinfo], now: datetime
) -> Iterator[Problem]:
    for subject, first in since.items():
        own = [each for each in unreadable if each.subject == subject]
        if now - first >= (RATE_LIMIT_PERSISTS if all(each.is_rate_limit for each in own) else PERSISTS):
            said, remedy = joined([each.finding for each in own])
            title = "the watch cannot see everything" if subject == SUBJECT else f"{name_of(subject)} cannot be checked"
            summary = f"This has lasted since {spoken_time(first, zones.get(subject, UTC))}. {said}"
            yield Problem(subject, UNKNOWN, title, summary, remedy, now)
