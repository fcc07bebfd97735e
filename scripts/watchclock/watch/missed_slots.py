"""Slots that ended undelivered between two rounds. The next slot's tick hides them from every other watcher."""

from collections.abc import Iterator
from datetime import datetime, timedelta

from watchclock.base.outcomes import GOOD, Outcome
from watchclock.base.problem import Problem, Recovery
from watchclock.base.times import counted, iso, spoken_time
from watchclock.job.slots import due_time
from watchclock.ledger.history import History
from watchclock.ledger.records import time_of
from watchclock.watch.facts import WatchedJob
from watchclock.watch.findings import over

CAUSE = "missed"
_NEWS = timedelta(days=3)


def watch_missed(watched: WatchedJob, now: datetime) -> tuple[list[Problem], Recovery]:
    """Only slots that waited for `limits.overdue`: a frequent job loses single ticks as a matter of course."""
    job, limit = watched.job, watched.job.limits.overdue
    problems = [
        Problem(
            watched.subject,
            CAUSE,
            title=f"{job.name} has missed {'a slot' if len(slots) == 1 else counted(len(slots), 'slot')}",
            summary=f"The slot due {spoken_time(slots[0], job.zone)} was not delivered, and a later one has begun.",
            remedy=f"If you still need its work, run `watchclock retry {job.name} --slot {iso(slots[0])}`. "
            "If this repeats, add backup crons to the workflow.",
            at=ended,
            remind=False,
            zone=job.zone.key,
            unless_told_since=slots[0],
        )
        for ended, slots in _passed_over(watched.history, now - _NEWS)
        if job.schedule and limit and ended - slots[0] >= limit
    ]
    return problems, over(watched.subject, now, CAUSE)


def _passed_over(history: History, since: datetime) -> Iterator[tuple[datetime, list[datetime]]]:
    """Each time at which a tick went on to a later slot, with the undelivered slots that it left behind."""
    behind: dict[datetime, str] = {}
    for record in history.records:
        if record["type"] not in {"claim", "idle", "missed"} or not (due := due_time(record.get("slot", ""))):
            continue
        if record["type"] != "missed":
            earlier = {at: behind.pop(at) for at in sorted(behind) if at < due}
            recent = earlier if time_of(record) >= since else {}
            if slots := [at for at, slot in recent.items() if _is_given_up(history, slot)]:
                yield time_of(record), slots
        if record["type"] != "idle":
            behind[due] = record["slot"]


def _is_given_up(history: History, slot: str) -> bool:
    """Waiting is healthy, and finished work is still published after its slot."""
    tried = history.in_slot(slot)
    if any(attempt.outcome in GOOD or attempt.is_open for attempt in tried):
        return False
    return not tried or tried[-1].outcome != Outcome.WAITING
