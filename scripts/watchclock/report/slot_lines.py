"""A job's records as one line for each slot: how it ended, how late it started and what it cost."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta

from watchclock.base.outcomes import Outcome
from watchclock.job.slots import due_time
from watchclock.ledger.history import Attempt, History
from watchclock.ledger.record_types import Settle
from watchclock.ledger.records import Record, time_of

# What a slot can be when no run has given it an outcome.
RUNNING = "running"
UNSETTLED = "unsettled"  # Its lease ran out. The next gate looks for its work.
DUE = "due"
IDLE = "idle"
MISSED = "missed"


@dataclass(frozen=True)
class Slot:
    name: str | None  # None: a run that went round the gate.
    at: datetime  # When it was due or, with no schedule, when it started.
    outcome: str
    cause: str | None = None
    attempts: int = 0
    cost_usd: float = 0.0
    late: timedelta | None = None  # From its due time to the first tick that served it.
    link: str = ""
    count: int = 1  # A long gap is recorded as one missed slot that stands for many.


def slots_of(history: History, now: datetime, unrecorded: Sequence[Record] = ()) -> list[Slot]:
    """Oldest first. `unrecorded` are the `missed` records that the next tick will write."""
    ticks: dict[str, list[Record]] = {}
    for record in (*history.records, *unrecorded):
        if record["type"] in {"claim", "idle", "missed"} and "slot" in record:
            ticks.setdefault(record["slot"], []).append(record)
    slots = [_slot(name, records, history, now) for name, records in ticks.items()]
    return sorted([*slots, *map(_outside, history.outside)], key=lambda slot: slot.at)


def _slot(name: str, ticks: list[Record], history: History, now: datetime) -> Slot:
    due, first = due_time(name), time_of(ticks[0])
    attempts = [attempt for tick in ticks if (attempt := history.attempt(tick["id"]))]
    outcome, cause = _ending(attempts[-1], now) if attempts else _skip(ticks[-1])
    # The first tick counts, even an idle one: work that turns up later does not make the slot late.
    late = max(first - due, timedelta()) if due and outcome != MISSED else None
    return Slot(
        name,
        due or first,
        outcome,
        cause,
        attempts=len(attempts),
        cost_usd=round(sum(attempt.cost_usd for attempt in attempts), 6),
        late=late,
        link=attempts[-1].run.get("url", "") if attempts else "",
        count=int(ticks[-1].get("count", 1)),
    )


def _ending(attempt: Attempt, now: datetime) -> tuple[str, str | None]:
    if attempt.is_open:
        return RUNNING if attempt.is_live(now) else UNSETTLED, None
    return attempt.outcome or UNSETTLED, attempt.cause


def _skip(record: Record) -> tuple[str, str | None]:
    why = record.get("why")
    if record["type"] == "missed" or why == "late":
        return MISSED, why
    return Outcome.WAITING.value if why else IDLE, why


def _outside(record: Settle) -> Slot:
    outcome, link = record.get("outcome", UNSETTLED), record.get("run", {}).get("url", "")
    return Slot(None, time_of(record), outcome, record.get("cause"), 1, record.get("cost_usd", 0.0), link=link)
