"""What a watcher says. Findings are for the output; problems and recoveries are for the alerts."""

from dataclasses import dataclass
from datetime import datetime

from watchclock.base.errors import GitHubError, WatchclockError
from watchclock.base.finding import Finding, Status
from watchclock.base.problem import Problem, Recovery


@dataclass(frozen=True)
class Unreadable:
    """Something could not be looked at. That is a finding at once, and a problem only when it persists."""

    subject: str
    finding: Finding
    is_rate_limit: bool = False


Said = Finding | Problem | Recovery | Unreadable


def finding_of(problem: Problem, status: Status = Status.FAILED, **evidence: object) -> Finding:
    kind, _, name = problem.subject.partition(":")
    known = {**({kind: name} if name else {}), **({"url": problem.link} if problem.link else {}), **evidence}
    return Finding(
        problem.cause.partition(":")[0], status, f"{problem.title}. {problem.summary}", known, problem.remedy
    )


def trouble(problem: Problem, status: Status = Status.FAILED, **evidence: object) -> tuple[Finding, Problem]:
    return finding_of(problem, status, **evidence), problem


def over(subject: str, now: datetime, *causes: str) -> Recovery:
    """These causes were looked for. Each is over, unless the same round reports it."""
    return Recovery(subject, now, frozenset(causes))


def cannot_read(subject: str, check: str, error: WatchclockError, **evidence: object) -> Unreadable:
    finding = Finding(check, Status.UNKNOWN, error.fault, evidence, error.remedy)
    return Unreadable(subject, finding, is_rate_limit=isinstance(error, GitHubError) and error.status == 429)
