"""Records that are dated after the present. Either their clock was ahead, or ours is behind.

Nothing is rewritten, because it may be ours: the records are only read as if they had been written earlier.
"""

import itertools
from collections.abc import Mapping
from datetime import datetime, timedelta
from typing import Any, cast

from watchclock.base.errors import CannotLook
from watchclock.base.times import CLOCK_SKEW, iso
from watchclock.job.slots import due_time
from watchclock.ledger.history import History
from watchclock.ledger.records import Record, new_record, time_of

_TIMES = ("at", "lease_until", "retry_at")
# A clock that is behind will hardly fall into so long a gap between two records.
_JUMP = timedelta(days=35)


def as_of(records: list[Record], now: datetime) -> list[Record]:
    """A record from the future takes the time of the next one that is not, and keeps its own in `dated`.

    Its items stay done and its cost counts now. Its slot is not yet part of the schedule, and nothing is missed.
    """
    limit = now + CLOCK_SKEW
    if all(time_of(record) <= limit for record in records):
        return records
    seen: list[Record] = []
    moved_to, following = now, dict[str, str]()
    for record in reversed(records):
        if record["type"] == "snapshot":
            seen.append(_moved_snapshot(record, moved_to, limit, following))
        elif time_of(record) <= limit:
            now = now if record["type"] == "error" else time_of(record)
            seen.append(record)
        elif record["type"] != "missed":
            seen.append(_moved(record, moved_to := now, limit))
        elif seen:
            following[record["id"]] = seen[-1]["id"]
    return seen[::-1]


def _moved_snapshot(snapshot: Record, to: datetime, limit: datetime, following: Mapping[str, str]) -> Record:
    """`following` has, for each record that is left out, the next one that is not."""
    spend: dict[str, float] = {}
    for at, cost in snapshot.get("spend", {}).items():
        when = iso(to) if datetime.fromisoformat(at) > limit else at
        spend[when] = spend.get(when, 0.0) + cost
    changes = {"spend": spend, "tail_from": following.get(snapshot.get("tail_from", ""))}
    return cast("Record", {**snapshot, **{name: value for name, value in changes.items() if value}})


def _moved(record: Record, to: datetime, limit: datetime) -> Record:
    changes: dict[str, Any] = {
        name: iso(to + min(time_of(record, name) - time_of(record), _JUMP)) for name in _TIMES if name in record
    }
    if (due := due_time(record.get("slot", ""))) and due > limit:
        changes["slot"] = f"manual:{record['slot']}"
    return cast("Record", {**record, **changes, "dated": record["at"]})


def with_own_slot(claim: Record) -> Record:
    """A run keeps the slot that it was claimed for, whatever the clock of the machine that goes on with it."""
    slot = claim["slot"].removeprefix("manual:")
    return cast("Record", {**claim, "slot": slot}) if "dated" in claim and due_time(slot) else claim


def ahead(history: History) -> list[Record]:
    """The records from the future that nothing but errors has followed yet, oldest first."""
    newest_first = (record for record in reversed(history.records) if record["type"] != "error")
    return list(itertools.takewhile(lambda record: "dated" in record, newest_first))[::-1]


def clock_error(name: str, history: History) -> CannotLook | None:
    """Where the present may be the wrong time, its slot may be an old one. Then a person must say which is right."""
    if not (future := ahead(history)):
        return None
    present, dated = time_of(future[0]), time_of(future[0], "dated")
    slots = {record.get("slot") for record in future if record["type"] in {"claim", "idle"}}
    if (history.first_seen or present) < present and (len(slots) < 2 or dated - present > _JUMP):
        return None
    return CannotLook(
        f"The ledger of {name} is ahead of the clock: it has a record dated {future[-1]['dated']}.",
        "If that date is the true one, correct this machine's clock or --now. "
        f"If it is wrong, comment `/retry` on the job's alert, or run `watchclock resume {name}`.",
    )


def clock_records(history: History, now: datetime) -> list[Record]:
    """Leases, retry times and costs from the future count from the next record. A tick that skips may write none."""
    return [new_record("clock", now)] if ahead(history) else []
