"""Folds the older records into one, so that a tick costs the same in a job's tenth year as on its first day."""

import itertools
from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from typing import cast

from watchclock.base.outcomes import FINAL
from watchclock.base.times import iso
from watchclock.ledger.history import History, item_key, slot_key
from watchclock.ledger.kept_records import kept_ids
from watchclock.ledger.proposals import folded_proposals
from watchclock.ledger.record_types import Snapshot
from watchclock.ledger.records import ARCHIVED_FORMAT, Record, encode, new_record, time_of

KEPT = timedelta(days=90)
TAIL_BYTES = 20_000  # Of the latest records. When there are twice as many, the older half is folded.
FACT_BYTES = 4_000  # More than this leave the snapshot for the index.
_FAILING_KEPT = 5
_SURELY_OLD = timedelta(days=60)
_LONG_GAP = KEPT - _SURELY_OLD  # The shortest jump of a clock that makes recent records look expired.


@dataclass(frozen=True)
class Fold:
    snapshot: Snapshot
    records: list[Record]  # Those that stay.
    to_archive: list[Record]
    oldest: datetime  # Nothing older than this needs keeping.


def fold(history: History, now: datetime, added: int = 0) -> Fold | None:
    """The same history in fewer records, if there is anything to fold. The last `added` are not yet in the ledger."""
    records, start, written = history.records, history.tail_start, len(history.records) - added
    old = next((n for n, r in enumerate(records) if r is not history.snapshot and time_of(r) >= now - KEPT), written)
    full = _end_of_older_half(records, start)
    cut = min(max(old, start, full), written)
    if not cut or not (full or old > bool(history.snapshot)):
        return None
    # After a long gap it may be the clock that jumped. Then what was recent before the gap is put away, not dropped.
    before = min(now, time_of(records[written - 1]))
    kept = kept_ids(history, now - KEPT, before - KEPT) | {record.get("claim", "") for record in records[cut:]}
    going = {r["id"] for r in records[:cut] if not {r["id"], r.get("claim")} & kept and r is not history.snapshot}
    if not going and not full:
        return None
    leaving = [record for record in records[start:cut] if record is not history.snapshot]
    jumped = any(time_of(record) > before - _SURELY_OLD for record in leaving) and not full
    past = history.of(record for record in records if record["id"] in going or record is history.snapshot)
    until_cut = history.of(records[:cut])
    until_cut.tail_start = start  # It may lack the record that marks the place.
    snapshot = _summary(past, until_cut, now, set(_slots_before_gaps(history)))
    snapshot["v"] = ARCHIVED_FORMAT if full else history.snapshot.get("v", snapshot["v"])
    if cut < len(records):
        snapshot["tail_from"] = records[cut]["id"]
    staying = [record for record in records if record["id"] not in going and record is not history.snapshot]
    return Fold(snapshot, staying, leaving if full or jumped else [], before - KEPT)


def _end_of_older_half(records: Sequence[Record], start: int) -> int:
    """0 while the tail is short."""
    size = half = 0
    for place in reversed(range(start, len(records))):
        size += len(encode(records[place : place + 1]))
        half = place if size <= TAIL_BYTES or not half else half
        if size > 2 * TAIL_BYTES:
            return half
    return 0


def _slots_before_gaps(history: History) -> Iterator[str]:
    """If it was the clock that jumped, such a slot is still the present one, and ticks will ask for it again."""
    latest = ""
    for record, following in itertools.pairwise(history.served):
        latest = max(latest, record["slot"])
        if time_of(following) - time_of(record) > _LONG_GAP:
            yield latest


def _summary(past: History, until_cut: History, now: datetime, may_return: Collection[str]) -> Snapshot:
    """Totals are of `past`, the records that go. What depends on the order is of all before the cut."""
    old = past.snapshot
    done, failures = set(old.get("done_items", "").split()), dict(old.get("item_failures", {}))
    for item, state in past.changed_items().items():
        done.discard(item)
        failures.pop(item, None)
        if state.done:
            done.add(item)
        else:
            failures[item] = state.failures
    # A job's own schedule only moves forward. Any other slot can be asked for again, by a re-run.
    ended = [attempt for attempt in past.attempts if attempt.outcome in FINAL]
    slots = [a for a in ended if not (a.claim.get("schedule") and a.slot[:1].isdigit()) or a.slot in may_return]
    streak, failing = until_cut.failures_in_a_row()
    new = new_record(
        "snapshot", now, first_at=until_cut.first_seen, failed_streak=streak, folds=old.get("folds", 0) + 1
    )
    parts = {
        "failing": failing[:_FAILING_KEPT],
        "spend": _spend([*past.folded_costs(), *past.costs()]),
        "done_items": " ".join(sorted(done)),
        "item_failures": failures,
        "remember": {slot_key(attempt.slot): attempt.outcome for attempt in slots} | until_cut.remembered,
        **folded_proposals(until_cut),
    }
    whole = {**old, **new, **_totals(old, past, 1), **parts}
    return cast("Snapshot", {name: value for name, value in whole.items() if value or name not in parts})


def _totals(snapshot: Snapshot, history: History, sign: int) -> dict[str, object]:
    outcomes: Counter[str] = Counter(attempt.outcome for attempt in history.attempts if attempt.outcome)
    runs = sum(attempt.is_a_finished_run for attempt in history.attempts)
    outcomes["missed"] += sum(record.get("count", 1) for record in history.records if record["type"] == "missed")
    old = Counter(snapshot.get("outcomes", {}))
    return {
        "attempts": max(0, snapshot.get("attempts", 0) + sign * len(history.attempts)),
        "runs": max(0, snapshot.get("runs", 0) + sign * runs),
        "cost_usd": max(0.0, round(snapshot.get("cost_usd", 0.0) + sign * sum(cost for _, cost in history.costs()), 6)),
        "outcomes": dict(old + outcomes if sign > 0 else old - outcomes),
    }


def unfolded(snapshot: Snapshot, records: Sequence[Record]) -> Record:
    """The snapshot for a history that has these records back."""
    recent = {"spend", "tail_from", "failing", "failed_streak", "item_failures"}
    rest = {name: value for name, value in snapshot.items() if name not in recent}
    return cast("Record", rest | _totals(snapshot, History(records), -1))


def _spend(costs: Iterable[tuple[datetime, float]]) -> dict[str, float]:
    """The last month's costs, by the quarter of an hour wherever a day or a month of any time zone may still start."""
    paid = [(at.astimezone(UTC), cost) for at, cost in costs if cost]
    newest = max((at for at, _ in paid), default=datetime.max.replace(tzinfo=UTC))
    sums: dict[str, float] = {}
    for at, cost in sorted(each for each in paid if newest - each[0] < timedelta(days=33)):
        start = at.replace(minute=at.minute // 15 * 15, second=0)
        if newest - at > timedelta(hours=26) and (at + timedelta(hours=14)).month == at.month:
            start = min(start, at.replace(day=1, hour=12, minute=0, second=0))
        sums[iso(start)] = round(sums.get(iso(start), 0.0) + cost, 6)
    return sums


def surplus_facts(snapshot: Snapshot) -> dict[str, str]:
    """The snapshot's facts as the index holds them, once they are too many."""
    done = snapshot.get("done_items", "")
    failures = snapshot.get("item_failures", {})
    other = snapshot.get("remember", {})
    if len(done) + len(str(failures)) + len(str(other)) <= FACT_BYTES:
        return {}
    items = {**{item: str(count) for item, count in failures.items()}, **dict.fromkeys(done.split(), "")}
    return {**other, **{item_key(item): value for item, value in items.items()}}


def with_index(snapshot: Snapshot, commit: str) -> Record:
    """The snapshot once its facts are in the index."""
    rest = {name: value for name, value in snapshot.items() if name not in {"done_items", "item_failures", "remember"}}
    return cast("Record", rest | {"v": ARCHIVED_FORMAT, "index": commit, "indexed": snapshot.get("folds", 0)})
