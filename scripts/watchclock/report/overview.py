"""How each job stands, for `status` and `report`."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import datetime
from typing import Any
from zoneinfo import ZoneInfo

from watchclock.alerts.causes import kind_of
from watchclock.base.errors import CannotLook, UsageError, WatchclockError
from watchclock.base.problem import Problem
from watchclock.base.times import iso
from watchclock.ledger.budget import Budget, budgets, period_start
from watchclock.ledger.health import assess
from watchclock.ledger.history import History
from watchclock.ledger.tick import missed_before
from watchclock.report.slot_lines import DUE, Slot, slots_of
from watchclock.watch.facts import WatchedJob
from watchclock.watch.lateness import is_resting, sight_of, unserved, watch_slots

LAST_SLOTS = 7


@dataclass(frozen=True)
class Standing:
    name: str
    zone: ZoneInfo
    history: History | None  # None: its ledger could not be read, so nothing is known about its runs.
    defined: bool  # False: there is only a ledger, or a file that is broken.
    errors: Sequence[WatchclockError] = ()
    slots: Sequence[Slot] = ()  # Oldest first.
    next_due: datetime | None = None
    paused: bool = False
    ended: bool = False  # Paused for good, by `limits.runs` or `limits.until`.
    spent_today: float = 0.0
    spent_this_month: float = 0.0
    budgets: Sequence[Budget] = ()
    problems: Sequence[Problem] = ()

    @property
    def last_slots(self) -> Sequence[Slot]:
        """Newest first."""
        return self.slots[-LAST_SLOTS:][::-1]

    def to_json(self) -> dict[str, Any]:
        known = self.history is not None
        caps = {budget.period: budget.cap for budget in self.budgets}
        spent = {"day": self.spent_today, "month": self.spent_this_month}
        spend = {period: {"usd": usd, "limit": caps.get(period)} for period, usd in spent.items()}
        return {
            "name": self.name,
            "slots": [
                {"slot": slot.name, "outcome": slot.outcome, "cause": slot.cause, "cost_usd": slot.cost_usd}
                for slot in self.last_slots
            ],
            "next_due": iso(self.next_due) if self.next_due else None,
            "paused": self.paused if known else None,
            "spend": spend if known else None,
            "problems": [
                {"cause": kind_of(problem.cause), "summary": problem.summary, "remedy": problem.remedy}
                for problem in self.problems
            ],
            "error": " ".join(map(str, self.errors)) or None,
        }


@dataclass(frozen=True)
class Overview:
    now: datetime
    repository: str
    jobs: Sequence[Standing]
    shared: Sequence[Budget]  # The budgets in config.yml, for all jobs together.
    unreachable: Sequence[CannotLook]  # Places whose ledgers could not be listed.

    @property
    def exit_code(self) -> int:
        """Whether the picture is whole, not whether it is good. Judging is the watch's work."""
        if any(job.history is None for job in self.jobs) or (self.unreachable and not self.jobs):
            return CannotLook.exit_code
        return UsageError.exit_code if any(job.errors for job in self.jobs) else 0

    def to_json(self) -> dict[str, Any]:
        return {"jobs": [job.to_json() for job in self.jobs]}


def standing_of(
    watched: WatchedJob, errors: Sequence[WatchclockError], now: datetime, *, readable: bool, switched_off: bool = False
) -> Standing:
    job, history = watched.job, watched.history
    resting = switched_off or is_resting(watched, now)
    next_due = watched.slot_after(now) if watched.schedules and not resting else None
    defined = Standing(job.name, job.zone, None, watched.defined, errors, next_due=next_due)
    if not readable:
        return defined
    late = unserved(watched, sight_of(watched, None, None, now), now) if history.records else None
    overdue = [said for said in watch_slots(watched, late, None, now) if isinstance(said, Problem)]
    return replace(
        defined,
        history=history,
        slots=_with_unserved(watched, now) if late else slots_of(history, now),
        paused=resting,
        ended=resting and not (switched_off or history.pauses.keys() - {"runs", "until"}),
        spent_today=history.spent_since(period_start("day", now, job.zone)),
        spent_this_month=history.spent_since(period_start("month", now, job.zone)),
        budgets=budgets(job.limits, [history], now, job.zone),
        problems=[*assess(job, history, now).problems, *overdue],
    )


def _with_unserved(watched: WatchedJob, now: datetime) -> list[Slot]:
    """A job that no tick reaches writes nothing, and its last good slot must not pass for the present."""
    due = watched.latest_slot(now)
    slots = slots_of(watched.history, now, missed_before(watched.job, watched.history, iso(due), now))
    return sorted([*slots, Slot(iso(due), due, DUE)], key=lambda slot: slot.at)
