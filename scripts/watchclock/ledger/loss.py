"""A ledger that is gone, although its job has worked: `git push --mirror` deletes it. The work's markers remain."""

import contextlib
import re
from collections.abc import Collection, Sequence
from datetime import datetime, timedelta

from watchclock.base.item import Item
from watchclock.base.problem import Problem, Recovery
from watchclock.base.times import iso
from watchclock.base.words import counted
from watchclock.job.job_file import Job
from watchclock.ledger.history import History
from watchclock.ledger.records import Record, new_record, time_of
from watchclock.ledger.work_markers import work_markers

CAUSE = "ledger-lost"
_NEWS = timedelta(days=3)


def is_blank(history: History) -> bool:
    """Whether the job is new, or its ledger is."""
    return not (history.attempts or history.loss or history.snapshot.get("runs") or history.snapshot.get("attempts"))


def loss_records(name: str, markers: Collection[str], now: datetime) -> list[Record]:
    """The first may be large, and is folded like any other. The second stays."""
    if not (own := sorted(marker for marker in markers if marker.startswith(f"{name}/"))):
        return []
    slots = [slot for marker in own if (slot := _slot_in(marker)) and slot <= iso(now)]
    return [
        new_record("lost", now, remember={_key(marker): "found" for marker in own}),
        new_record("lost", now, count=len(own), slot=max(slots, default=None)),
    ]


def work_keys(job: Job, history: History, slot: str, items: Sequence[Item] = ()) -> list[str]:
    return [_key(marker) for marker in work_markers(job, slot, items)] if history.loss else []


def was_delivered(job: Job, history: History, slot: str, items: Sequence[Item] = ()) -> bool:
    """Whether a slot or an item was delivered before the ledger was lost."""
    return any(map(history.recall, work_keys(job, history, slot, items)))


def loss_news(subject: str, name: str, history: History, now: datetime) -> tuple[list[Problem], list[Recovery]]:
    if history.loss is None:
        return [], []
    if now - (at := time_of(history.loss)) > _NEWS:
        return [], [Recovery(subject, now, frozenset({CAUSE}))]
    count = history.loss.get("count", 1)
    found = f", but the remote has its earlier work ({counted(count, 'marker')}). That work is not done again"
    summary = (
        f"The ledger of {name} was missing{found if count else ''}. "
        "Spend, attempts, pauses and state files start from nothing. "
        "Any failure just before the loss is forgotten, so check that the last days' work has arrived."
    )
    remedy = (
        "Find what deleted refs/watchclock/, and stop it: `git push --mirror` does. "
        "If you deleted or moved the ledger yourself, there is nothing to do."
    )
    return [Problem(subject, CAUSE, f"{name} has lost its ledger", summary, remedy, at, remind=False)], []


def _key(marker: str) -> str:
    return f"work {marker.partition('/')[2]}"


def _slot_in(marker: str) -> str | None:
    word = marker.partition("/")[2]
    with contextlib.suppress(ValueError):
        return iso(datetime.fromisoformat(word)) if re.fullmatch(r"2[\d-]{9}T[\d:]{8}Z", word) else None
    return None
