"""Every problem and error of an overview as one list, the most urgent first."""

from collections.abc import Iterator
from dataclasses import dataclass
from datetime import datetime

from watchclock.alerts.causes import replaces
from watchclock.base.problem import Problem
from watchclock.ledger.health import REPOSITORY
from watchclock.report.overview import Overview, RepositoryStanding, Standing
from watchclock.report.urgency import Urgency, urgency_of

_UNREAD = "unread"


@dataclass(frozen=True)
class Notice:
    urgency: Urgency
    problem: Problem
    repository: str  # Empty where there is only the one.
    job: Standing | None


def notices_of(overview: Overview) -> list[Notice]:
    notices: list[Notice] = []
    for repository in overview.repositories:
        name = repository.name if overview.from_afar else ""
        for problem, job in _problems(repository, overview.now):
            stops_all = problem.subject == REPOSITORY and any(budget.is_spent for budget in repository.shared)
            notices.append(Notice(Urgency.FAILING if stops_all else urgency_of(problem), problem, name, job))
    # What cannot be read may hide anything, and a repository's problem may explain its jobs'.
    return sorted(notices, key=lambda each: (each.urgency, each.problem.cause != _UNREAD, each.job is not None))


def _problems(repository: RepositoryStanding, now: datetime) -> Iterator[tuple[Problem, Standing | None]]:
    title = "Some ledgers cannot be read" if repository.jobs else "The repository cannot be read"
    yield from ((Problem("", _UNREAD, title, error.fault, error.remedy, now), None) for error in repository.errors)
    yield from ((problem, None) for problem in repository.problems)
    for job in repository.jobs:
        said = {problem.summary for problem in job.problems}
        for error in job.errors:
            if error not in repository.errors and error.fault not in said:
                yield Problem("", _UNREAD, f"{job.name} cannot be read", error.fault, error.remedy, now), job
        for problem in job.problems:
            if not any(replaces(other.cause, problem.cause) for other in job.problems):
                yield problem, job
