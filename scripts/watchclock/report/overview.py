"""How each job and repository stands, for `status` and `report`."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass, replace
from datetime import datetime
from typing import Any
from zoneinfo import ZoneInfo

from watchclock.alerts.causes import kind_of
from watchclock.base.errors import CannotLook, UsageError, WatchclockError
from watchclock.base.problem import Problem
from watchclock.base.times import iso
from watchclock.job.slots import Schedule
from watchclock.ledger.budget import Budget, budgets, period_start
from watchclock.ledger.history import History
from watchclock.ledger.pauses import PAUSED, is_within, pause_spans
from watchclock.ledger.proposals import Acceptance
from watchclock.ledger.tick import missed_before
from watchclock.report.slot_lines import DUE, Slot, slots_of
from watchclock.report.urgency import Urgency, urgency_of
from watchclock.watch.facts import WatchedJob
from watchclock.watch.lateness import is_resting
from watchclock.watch.progress import unrecorded_pauses
from watchclock.watch.survey import WatchResult

LAST_SLOTS = 7


@dataclass(frozen=True)
class Standing:
    name: str
    zone: ZoneInfo
    history: History | None  # None: its ledger could not be read, so nothing is known about its runs.
    defined: bool  # False: there is only a ledger, or a file that is broken.
    schedule: Schedule | None = None
    repository: str = ""  # As `--repo` named it.
    errors: Sequence[WatchclockError] = ()
    slots: Sequence[Slot] = ()  # Oldest first.
    next_due: datetime | None = None
    paused: bool = False
    ended: bool = False  # Paused for good, by `limits.runs` or `limits.until`.
    spent_today: float = 0.0
    spent_this_month: float = 0.0
    budgets: Sequence[Budget] = ()
    acceptance: Acceptance | None = None  # None: it has opened no pull request or issue.
    problems: Sequence[Problem] = ()  # The most urgent first.

    @property
    def last_slots(self) -> Sequence[Slot]:
        """Newest first."""
        return self.slots[-LAST_SLOTS:][::-1]

    @property
    def urgency(self) -> Urgency:
        return Urgency.FAILING if self.errors else min(map(urgency_of, self.problems), default=Urgency.NONE)

    def cap(self, period: str) -> float | None:
        return next((budget.cap for budget in self.budgets if budget.period == period), None)

    def to_json(self) -> dict[str, Any]:
        known = self.history is not None
        spent = {"day": self.spent_today, "month": self.spent_this_month}
        spend = {period: {"usd": usd, "limit": self.cap(period)} for period, usd in spent.items()}
        return {
            **({"repository": self.repository} if self.repository else {}),
            "name": self.name,
            "slots": [
                {"slot": slot.name, "outcome": slot.outcome, "cause": slot.cause, "cost_usd": slot.cost_usd}
                for slot in self.last_slots
            ],
            "next_due": iso(self.next_due) if self.next_due else None,
            "paused": self.paused if known else None,
            "spend": spend if known else None,
            **({"acceptance": asdict(self.acceptance)} if self.acceptance else {}),
            "problems": list(map(_problem_json, self.problems)),
            "error": " ".join(map(str, self.errors)) or None,
        }


@dataclass(frozen=True)
class RepositoryStanding:
    name: str
    jobs: Sequence[Standing] = ()
    problems: Sequence[Problem] = ()  # Those of no one job: a workflow's, the shared budget's, the watch's.
    shared: Sequence[Budget] = ()  # The budgets in config.yml, for all jobs together.
    errors: Sequence[WatchclockError] = ()  # It, or a place where its ledgers are kept, could not be read.
    left_out: Sequence[str] = ()

    def to_json(self) -> dict[str, Any]:
        error = " ".join(map(str, self.errors)) or None
        return {"repository": self.name, "problems": list(map(_problem_json, self.problems)), "error": error}


@dataclass(frozen=True)
class Overview:
    now: datetime
    repositories: Sequence[RepositoryStanding]
    from_afar: bool = False  # `--repo` named them.

    @property
    def jobs(self) -> list[Standing]:
        jobs = [job for repository in self.repositories for job in repository.jobs]
        return sorted(jobs, key=lambda job: job.urgency) if self.from_afar else jobs

    @property
    def errors(self) -> list[WatchclockError]:
        return [error for repository in self.repositories for error in repository.errors]

    @property
    def left_out(self) -> list[str]:
        return list(dict.fromkeys(part for repository in self.repositories for part in repository.left_out))

    @property
    def exit_code(self) -> int:
        """Whether the picture is whole, not whether it is good. Judging is the watch's work."""
        codes = [error.exit_code for each in self.repositories if not each.jobs for error in each.errors]
        codes += [CannotLook.exit_code for job in self.jobs if job.history is None]
        return max([0, *codes, *(UsageError.exit_code for job in self.jobs if job.errors)])

    def to_json(self) -> dict[str, Any]:
        repositories = [repository.to_json() for repository in self.repositories]
        return {"jobs": [job.to_json() for job in self.jobs], "repositories": repositories}


def standing_of(
    watched: WatchedJob, found: WatchResult, now: datetime, *, readable: bool = True, switched_off: bool = False
) -> Standing:
    job, history = watched.job, watched.history
    resting = switched_off or is_resting(watched, now)
    next_due = watched.slot_after(now) if watched.schedules and not resting else None
    problems = [problem for problem in found.problems if problem.subject == watched.subject]
    if job.name in found.late:
        problems += unrecorded_pauses(watched, now, switched_off=switched_off)
    problems.sort(key=urgency_of)
    defined = Standing(job.name, job.zone, None, watched.defined, job.schedule, next_due=next_due, problems=problems)
    if not readable:
        return defined
    late = history.records and found.late.get(job.name)
    return replace(
        defined,
        history=history,
        slots=_with_unserved(watched, now) if late or _is_on_holiday(watched, now) else slots_of(history, now),
        paused=resting,
        ended=resting and not (switched_off or history.pauses.keys() - {"runs", "until"}),
        spent_today=history.spent_since(period_start("day", now, job.zone)),
        spent_this_month=history.spent_since(period_start("month", now, job.zone)),
        budgets=budgets(job.limits, [history], now, job.zone),
    )


def _is_on_holiday(watched: WatchedJob, now: datetime) -> bool:
    """Whether the latest slot fell into a pause that has an end, and no tick has served it since."""
    spans, served = pause_spans(watched.history, only_timed=True), watched.history.latest_due
    if not (spans and watched.job.schedule):
        return False
    return is_within(spans, watched.latest_slot(now)) and (served is None or served < watched.latest_slot(now))


def _with_unserved(watched: WatchedJob, now: datetime) -> list[Slot]:
    """A job that no tick reaches writes nothing, and its last good slot must not pass for the present."""
    due = watched.latest_slot(now)
    slots = slots_of(watched.history, now, missed_before(watched.job, watched.history, iso(due), now))
    return sorted(
        [*slots, Slot(iso(due), due, PAUSED if _is_on_holiday(watched, now) else DUE)], key=lambda slot: slot.at
    )


def _problem_json(problem: Problem) -> dict[str, str]:
    said = {"cause": kind_of(problem.cause), "summary": problem.summary, "remedy": problem.remedy}
    return said | ({"detail": problem.detail} if problem.detail else {})
