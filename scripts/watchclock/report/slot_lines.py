"""A job's records as one line for each slot: how it ended, how late it started and what it cost."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta

from watchclock.base.outcomes import Outcome
from watchclock.job.slots import due_time
from watchclock.ledger.history import Attempt, History
from watchclock.ledger.pauses import PAUSED
from watchclock.ledger.record_types import Settle
from watchclock.ledger.records import Record, time_of

# What a slot can be when no run has given it an outcome.
RUNNING = "running"
UNSETTLED = "unsettled"  # Its lease ran out. The next gate looks for its work.
DUE = "due"
IDLE = "idle"
MISSED = "missed"
PREVIEW = "preview"


@dataclass(frozen=True)
class SlotRun:
    """One run for a slot."""

    started: datetime
    outcome: str
    cause: str | None
    cost_usd: float
    link: str
    summary: str = ""
    detail: str = ""  # The agent's own words: its question, or why it stopped.
    items: tuple[str, ...] = ()
    results: tuple[str, ...] = ()  # The links of what it delivered.


@dataclass(frozen=True)
class Slot:
    name: str | None  # None: a run that went round the gate.
    at: datetime  # When it was due or, with no schedule, when it started.
    outcome: str
    cause: str | None = None
    runs: tuple[SlotRun, ...] = ()
    late: timedelta | None = None  # From its due time to the first tick that served it.
    count: int = 1  # A long gap is recorded as one missed slot that stands for many.

    @property
    def cost_usd(self) -> float:
        return round(sum(run.cost_usd for run in self.runs), 6)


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
    runs = tuple(_run(attempt, now) for tick in ticks if (attempt := history.attempt(tick["id"])))
    outcome, cause = (runs[-1].outcome, runs[-1].cause) if runs else _skip(ticks[-1])
    # The first tick counts, even an idle one: work that turns up later does not make the slot late.
    late = max(first - due, timedelta()) if due and outcome not in {MISSED, PAUSED} else None
    return Slot(name, due or first, outcome, cause, runs, late, ticks[-1].get("count", 1))


def _run(attempt: Attempt, now: datetime) -> SlotRun:
    unsettled = RUNNING if attempt.is_live(now) else UNSETTLED
    results = (link for settle in attempt.settles for link in (*settle.get("links", ()), *settle.get("counted", ())))
    return SlotRun(
        attempt.started,
        attempt.outcome or unsettled,
        attempt.cause,
        attempt.cost_usd,
        attempt.run.get("url", ""),
        summary="" if attempt.is_open else attempt.last.get("summary", ""),
        detail=attempt.last.get("detail", ""),
        items=tuple(attempt.item_labels),
        results=tuple(dict.fromkeys(results)),
    )


def _skip(record: Record) -> tuple[str, str | None]:
    why = record.get("why")
    if why == PAUSED:
        return PAUSED, None
    if record["type"] == "missed" or why == "late":
        return MISSED, why
    return Outcome.WAITING.value if why else IDLE, why


def _outside(record: Settle) -> Slot:
    outcome, link = record.get("outcome", UNSETTLED), record.get("run", {}).get("url", "")
    outcome = PREVIEW if record.get("preview") else outcome
    at, cause = time_of(record), record.get("cause")
    run = SlotRun(at, outcome, cause, record.get("cost_usd", 0.0), link, record.get("summary", ""))
    return Slot(None, at, outcome, cause, (run,))
