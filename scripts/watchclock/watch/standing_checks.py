"""The standing checks of config.yml, files that cannot be read, and things that stay out of sight."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import replace
from datetime import datetime, timedelta

from watchclock.alerts.causes import HEARTBEAT, name_of
from watchclock.base.errors import UsageError
from watchclock.base.finding import Finding, Status
from watchclock.base.problem import Problem
from watchclock.base.times import counted, spoken_time
from watchclock.ledger.health import subject_of
from watchclock.ledger.watch_state import SUBJECT
from watchclock.watch.findings import Said, Unreadable, over, trouble

INVALID, UNKNOWN = "invalid", "unknown"
PERSISTS = timedelta(hours=12)


def check_subject(name: str) -> str:
    return f"check:{name}"


def watch_check(name: str, findings: Sequence[Finding], jobs: Collection[str], now: datetime) -> Iterator[Said]:
    """`jobs` are those that its heartbeats follow: their trouble explains its silence."""
    subject = check_subject(name)
    for finding in findings:
        named = replace(finding, summary=f"{name}: {finding.summary}", evidence={**finding.evidence, "name": name})
        yield Unreadable(subject, named) if finding.status is Status.UNKNOWN else named
    if all(finding.status is Status.OK for finding in findings):
        yield over(subject, now, HEARTBEAT, "failed")
    if failed := [finding for finding in findings if finding.status is Status.FAILED]:
        quiet = all(finding.check == HEARTBEAT for finding in failed)
        yield Problem(
            subject,
            HEARTBEAT if quiet else "failed",
            title=f"{name} sees no recent work" if quiet else f"{name} has {counted(len(failed), 'failing check')}",
            summary=" ".join(finding.summary for finding in failed),
            remedy=_remedies(failed),
            at=now,
            related=frozenset(map(subject_of, jobs)),
        )


def watch_invalid(subject: str, error: UsageError, now: datetime) -> Iterator[Said]:
    title = f"{name_of(subject)} cannot be read"
    yield from trouble(Problem(subject, INVALID, title, error.fault, error.remedy or "Correct that line.", now))


def persisting(blind: Sequence[Unreadable], since: Mapping[str, datetime], now: datetime) -> Iterator[Problem]:
    for subject, first in since.items():
        if now - first >= PERSISTS:
            findings = [each.finding for each in blind if each.subject == subject]
            title = "the watch cannot see everything" if subject == SUBJECT else f"{name_of(subject)} cannot be checked"
            summary = f"This has lasted since {spoken_time(first)}. {' '.join(each.summary for each in findings)}"
            yield Problem(subject, UNKNOWN, title, summary, _remedies(findings), now)


def _remedies(findings: Sequence[Finding]) -> str:
    return " ".join(dict.fromkeys(finding.remedy for finding in findings if finding.remedy))
