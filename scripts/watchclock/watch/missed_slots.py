"""Slots that ended undelivered between two rounds. The next slot's tick hides them from every other watcher."""

from collections.abc import Iterator, Sequence
from datetime import datetime, timedelta

from watchclock.alerts.causes import name_of
from watchclock.alerts.sending import AlertChange
from watchclock.base.outcomes import GOOD, Outcome
from watchclock.base.problem import Problem, Recovery
from watchclock.base.times import iso, spoken_time
from watchclock.base.words import counted
from watchclock.job.slots import due_time
from watchclock.ledger.history import History
from watchclock.ledger.pauses import pause_spans
from watchclock.ledger.records import time_of
from watchclock.ledger.watch_state import Sight
from watchclock.watch.facts import WatchedJob
from watchclock.watch.findings import over

CAUSE = "missed"
_NEWS = timedelta(days=3)
_REMEDY = "If this repeats, add backup crons to the workflow. If you still need that slot's work,"


def watch_missed(
    watched: WatchedJob, sight: Sight, now: datetime, *, hears_retry: bool = True
) -> tuple[list[Problem], Recovery]:
    """Only slots that waited for `limits.overdue`: a frequent job loses single ticks as a matter of course."""
    job, limit = watched.job, watched.job.limits.overdue
    problems = [
        Problem(
            watched.subject,
            CAUSE,
            title=f"{job.name} has missed {'a slot' if len(slots) == 1 else counted(len(slots), 'slot')}",
            summary=f"The slot due {spoken_time(slots[0], job.zone)} was not delivered, and a later one has begun.",
            remedy=f"{_REMEDY} run `watchclock retry {job.name} --slot {iso(slots[0])}`.",
            issue_remedy=f"{_REMEDY} comment `/retry` here." if hears_retry else "",
            at=ended,
            remind=False,
            zone=job.zone.key,
            unless_told_since=slots[0],
        )
        for ended, slots in _passed_over(watched.history, _before_the_first_tick(watched, sight), now - _NEWS)
        if job.schedule and limit and ended - slots[0] >= limit
    ]
    return problems, over(watched.subject, now, CAUSE)


def slots_in_alerts(problems: Sequence[Problem], changes: Sequence[AlertChange]) -> dict[str, datetime]:
    """By job, the slot that its issue names. Only then do the job's ticks pay for a look at that issue."""
    told = {change.subject for change in changes if change.cause == CAUSE and change.issue}
    shown = (each for each in problems if each.cause == CAUSE and each.subject in told)
    return {name_of(each.subject): each.unless_told_since for each in shown if each.unless_told_since}


def _before_the_first_tick(watched: WatchedJob, sight: Sight) -> list[datetime]:
    """A new job's first slot, which no tick records as missed: a tick cannot know since when the job exists."""
    history = watched.history
    if history.snapshot or history.loss or not watched.job.schedule:
        return []
    erred = [watched.latest_slot(time_of(first)) for first in history.records[:1] if first["type"] == "error"]
    return [watched.slot_after(sight.since), *erred]


def _passed_over(
    history: History, unrecorded: Sequence[datetime], since: datetime
) -> Iterator[tuple[datetime, list[datetime]]]:
    """Each time at which a tick went on to a later slot, with the undelivered slots that it left behind."""
    behind, spans = {at: iso(at) for at in unrecorded}, [*pause_spans(history), *pause_spans(history, why="switch")]
    for record in history.records:
        if record["type"] not in {"claim", "idle", "missed"} or not (due := due_time(record.get("slot", ""))):
            continue
        if record["type"] != "missed":
            earlier = {at: behind.pop(at) for at in sorted(behind) if at < due}
            # A person who turns the job off has given up the slots until its end.
            off_until = [end or due for start, end in spans if start <= time_of(record)]
            recent = [at for at in earlier if time_of(record) >= since and all(end <= at for end in off_until)]
            if slots := [at for at in recent if _is_given_up(history, earlier[at])]:
                yield time_of(record), slots
        if record["type"] != "idle":
            behind[due] = record["slot"]
        elif due in unrecorded and not history.in_slot(record["slot"]):
            behind.pop(due, None)


def _is_given_up(history: History, slot: str) -> bool:
    """Waiting is healthy, and finished work is still published after its slot."""
    tried = history.in_slot(slot)
    if any(attempt.outcome in GOOD or attempt.is_open for attempt in tried):
        return False
    return not tried or tried[-1].outcome != Outcome.WAITING
