"""A job's last weeks, day by day in its own zone: what the report's calendar and charts show."""

import statistics
from collections import Counter
from dataclasses import dataclass, field
from datetime import date, datetime, timedelta

from watchclock.base.outcomes import Outcome
from watchclock.ledger.history import History
from watchclock.report.overview import Standing

WEEKS = 13  # As many as fit in the 90 days for which a ledger keeps each run.


@dataclass
class Day:
    date: date
    outcomes: Counter[str] = field(default_factory=Counter)
    cost_usd: float = 0.0
    delays: list[timedelta] = field(default_factory=list)


@dataclass(frozen=True)
class Period:
    days: list[Day]  # From a Monday to today.
    reserved_usd: float  # The part of the cost that is a reservation, because no cost was reported.

    @property
    def outcomes(self) -> Counter[str]:
        return sum((day.outcomes for day in self.days), Counter[str]())

    @property
    def cost_usd(self) -> float:
        return round(sum(day.cost_usd for day in self.days), 6)

    @property
    def cost_per_delivery(self) -> float | None:
        """Failed and empty runs count too: they are part of what a delivery costs."""
        delivered = self.outcomes[Outcome.DELIVERED]
        return self.cost_usd / delivered if delivered else None

    @property
    def median_delay(self) -> timedelta | None:
        delays = [delay.total_seconds() for day in self.days for delay in day.delays]
        return timedelta(seconds=statistics.median(delays)) if delays else None


def period_of(job: Standing, now: datetime) -> Period:
    def local(moment: datetime) -> date:
        return moment.astimezone(job.zone).date()

    today, history = local(now), job.history or History()
    first = today - timedelta(weeks=WEEKS - 1, days=today.weekday())
    days = {day: Day(day) for day in (first + timedelta(days=n) for n in range((today - first).days + 1))}
    for slot in job.slots:
        if day := days.get(local(slot.at)):
            day.outcomes[slot.outcome] += slot.count
            day.delays += [] if slot.late is None else [slot.late]
    for started, cost in history.costs():
        if day := days.get(local(started)):
            day.cost_usd += cost
    reported = {record.get("claim") for record in history.records if record.get("cost_source") == "reported"}
    guesses = (run for run in history.attempts if run.id not in reported and local(run.started) in days)
    return Period(list(days.values()), sum(run.cost_usd for run in guesses))
