"""A job's last weeks, day by day in its own zone: what the report's calendar and charts show."""

import itertools
import statistics
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from datetime import date, datetime, timedelta

from watchclock.base.outcomes import Outcome
from watchclock.ledger.history import History
from watchclock.report.overview import Standing
from watchclock.report.slot_lines import IDLE, MISSED, UNSETTLED, Slot

WEEKS = 13  # As many as fit in the 90 days for which a ledger keeps each run.
_NOT_DELIVERED = (Outcome.FAILED, Outcome.STOPPED, Outcome.UNVERIFIED, Outcome.WAITING, MISSED, UNSETTLED)


@dataclass
class Day:
    date: date
    outcomes: Counter[str] = field(default_factory=Counter)
    cost_usd: float = 0.0
    delays: list[timedelta] = field(default_factory=list)
    slots: list[Slot] = field(default_factory=list)  # Those due on it, and earlier ones whose runs it paid for.

    @property
    def rows(self) -> list[list[Slot]]:
        """Its slots, with those in a row that say the same kept together: a frequent job has hundreds."""
        return [list(alike) for _, alike in itertools.groupby(self.slots, _story)]


def _story(slot: Slot) -> object:
    quiet = slot.outcome in {Outcome.DELIVERED, Outcome.EMPTY, IDLE}
    runs = [(run.outcome, run.results, run.items, run.detail, quiet or run.summary) for run in slot.runs]
    return slot.outcome, slot.cause, runs


@dataclass(frozen=True)
class Period:
    days: list[Day]  # From a Monday to today.
    reserved_usd: float  # The part of the cost that is a reservation, because no cost was reported.

    @property
    def outcomes(self) -> Counter[str]:
        return sum((day.outcomes for day in self.days), Counter[str]())

    @property
    def with_work(self) -> int:
        """The slots that could have delivered. One with nothing to do, or that is not over, counts against nothing."""
        outcomes = self.outcomes
        return sum(outcomes[outcome] for outcome in (Outcome.DELIVERED, *_NOT_DELIVERED))

    @property
    def cost_usd(self) -> float:
        return round(sum(day.cost_usd for day in self.days), 6)

    @property
    def cost_per_delivery(self) -> float | None:
        """Failed and empty runs count too: they are part of what a delivery costs."""
        delivered = self.outcomes[Outcome.DELIVERED]
        return self.cost_usd / delivered if delivered else None

    @property
    def most_expensive(self) -> Day | None:
        return max((day for day in self.days if day.cost_usd), key=lambda day: day.cost_usd, default=None)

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
    for slot in _one_by_one(job, now):
        if day := days.get(local(slot.at)):
            day.outcomes[slot.outcome] += 1
            day.delays += [] if slot.late is None else [slot.late]
        for when in {local(slot.at), *(local(run.started) for run in slot.runs)} & days.keys():
            days[when].slots.append(slot)
    for started, cost in history.costs():
        if day := days.get(local(started)):
            day.cost_usd += cost
    reported = {record.get("claim") for record in history.records if record.get("cost_source") == "reported"}
    guesses = (run for run in history.attempts if run.id not in reported and local(run.started) in days)
    return Period(list(days.values()), sum(run.cost_usd for run in guesses))


def _one_by_one(job: Standing, now: datetime) -> Iterator[Slot]:
    for slot, following in itertools.zip_longest(job.slots, job.slots[1:]):
        if slot.count > 1:
            times = _gap(job, slot, following.at if following else now)
            yield from (replace(slot, at=at, count=1) for at in times)
        else:
            yield slot


def _gap(job: Standing, first: Slot, end: datetime) -> Sequence[datetime]:
    """The times of the slots for which one record stands: the schedule's or, if that has changed since, even steps."""
    count = min(int(first.count), 200_000)
    later = itertools.islice(job.schedule.between(first.at, end), count) if job.schedule else ()
    times = [first.at, *(at for at in later if at < end)]
    return times if len(times) == count else [first.at + (end - first.at) * n / count for n in range(count)]
