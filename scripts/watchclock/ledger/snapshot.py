"""Folds old records into one, so that a tick costs the same in a job's tenth year as in its first."""

from collections import Counter
from datetime import datetime, timedelta

from watchclock.ledger.history import History
from watchclock.ledger.records import Record, new_record, time_of

KEPT = timedelta(days=90)
_FOLDABLE = frozenset({"claim", "prepared", "settle", "idle", "missed", "pause", "resume", "error"})


def fold(history: History, now: datetime) -> list[Record]:
    """The same history in fewer records. What a decision still rests on is kept whatever its age."""
    cutoff = now - KEPT
    folding = {r["id"] for r in history.records if r["type"] in _FOLDABLE and time_of(r) < cutoff}
    if not folding:
        return history.records
    folding -= {pause["id"] for pause in history.pauses.values()}
    latest = history.latest_served
    folding -= {latest and latest["id"]}
    needed = {a.id for a in history.attempts if a.is_open or (latest and a.slot == latest["slot"])}
    # An attempt goes whole or not at all.
    needed.update(record["claim"] for record in history.records if "claim" in record and record["id"] not in folding)
    folding -= {record["id"] for record in history.records if record.get("claim", record["id"]) in needed}
    if not folding:
        return history.records
    past = History([record for record in history.records if record["id"] in folding or record is history.snapshot])
    rest = [record for record in history.records if record["id"] not in folding and record is not history.snapshot]
    return [{**history.snapshot, **_totals(past, history, now)}, *rest]


def _totals(past: History, whole: History, now: datetime) -> Record:
    outcomes: Counter[str] = Counter(past.snapshot.get("outcomes", {}))
    outcomes.update(attempt.outcome for attempt in past.attempts if attempt.outcome)
    outcomes.update({"missed": sum(record.get("count", 1) for record in past.records if record["type"] == "missed")})
    return new_record(
        "snapshot",
        now,
        first_at=whole.first_seen,
        attempts=past.snapshot.get("attempts", 0) + len(past.attempts),
        runs=past.finished_runs,
        cost_usd=round(past.snapshot.get("cost_usd", 0.0) + sum(cost for _, cost in past.costs()), 6),
        outcomes=dict(+outcomes),
        failed_streak=past.failed_streak(),
        done_items=" ".join(sorted(past.done_items)),
    ) | {"item_failures": {item: n for item, n in past.item_failures.items() if n and item not in past.done_items}}
