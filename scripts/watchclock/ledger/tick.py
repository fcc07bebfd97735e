"""Which slot a tick serves, and which slots went by unserved."""

import itertools
from collections.abc import Mapping
from dataclasses import dataclass, field
from datetime import datetime
from typing import Any

from watchclock.base.outcomes import GOOD
from watchclock.base.times import iso, spoken_time
from watchclock.job.job_file import Job
from watchclock.job.slots import Schedule, due_time
from watchclock.ledger.history import Attempt, History
from watchclock.ledger.records import Record, new_record

# These bring no task of their own. None is a start from the command line.
_PLAIN_STARTS = frozenset({None, "schedule", "workflow_dispatch", "repository_dispatch"})
ANSWER_EVENTS = frozenset({"issue_comment", "pull_request_review", "pull_request_review_comment"})
_MISSED_LISTED = 100
_MISSED_COUNTED = 20_000


@dataclass(frozen=True)
class Tick:
    now: datetime
    id: str  # The workflow run's id, which a re-run keeps; a new one for each start from the command line.
    event: str | None = None
    fired: Schedule | None = None  # The workflow's cron that caused it.
    force: bool = False
    switched_off: bool = False
    own_doing: bool = False  # The event is this job's own comment, pull request or push.
    only_requests: bool = False  # The event can bring an answer, and is no reason for other work.
    reserve_usd: float | None = None
    run: Mapping[str, str] = field(default_factory=dict)

    @property
    def is_event(self) -> bool:
        return self.event not in _PLAIN_STARTS


def is_for_one_event(job: Job, attempt: Attempt) -> bool:
    """Its task may come from that event, so only a re-run of the same workflow run can do it again."""
    has_own_work = job.schedule or job.has("when") or "revises" in attempt.claim
    return not has_own_work and attempt.run.get("event") not in _PLAIN_STARTS and not due_time(attempt.slot)


def slot_for(job: Job, history: History, tick: Tick) -> str:
    if tick.force:
        return f"manual:{tick.id}"
    schedule = job.schedule or tick.fired
    if schedule is None or tick.event not in _PLAIN_STARTS:
        return f"run:{tick.id}"
    if tick.run.get("attempt", "1") != "1":
        earlier = (a.slot for a in history.attempts if a.run.get("id") == tick.id and due_time(a.slot))
        if slot := next(earlier, None):
            return slot
    due = schedule.latest(tick.now)
    # An edited schedule may name an earlier time than one already served. Each of a workflow's own crons is a slot.
    return iso(max(due, history.latest_due or due) if job.schedule else due)


def schedule_text(job: Job) -> str:
    return f"{'; '.join(job.keys.schedule)} ({job.keys.timezone})" if job.keys.schedule else ""


def missed_before(job: Job, history: History, slot: str, now: datetime) -> list[Record]:
    """Records for the slots between the last one served and this one. Across an edit of the schedule, none is known."""
    due, served, last = due_time(slot), history.latest_served, history.latest_due
    if not (job.schedule and due and served and last) or served.get("schedule") != schedule_text(job):
        return []
    passed = [at for at in itertools.islice(job.schedule.between(last, due), _MISSED_COUNTED) if at < due]
    older, listed = passed[:-_MISSED_LISTED], passed[-_MISSED_LISTED:]
    if not passed:
        return []
    from watchclock.ledger.pauses import PAUSED, is_within, pause_spans

    spans = pause_spans(history)

    def record(at: datetime, **more: Any) -> Record:
        paused = is_within(spans, at)
        return new_record("idle" if paused else "missed", now, slot=at, why=PAUSED if paused else "", **more)

    runs = (list(alike) for _, alike in itertools.groupby(older, lambda at: is_within(spans, at)))
    summary = [record(alike[0], count=len(alike)) for alike in runs]
    return summary + [record(at, schedule=schedule_text(job)) for at in listed]


def moved_slot(job: Job, history: History, slot: str) -> str | None:
    """A warning where an edit of the schedule makes a second slot on a day that had its only one."""
    due, served, last = due_time(slot), history.latest_served, history.latest_due
    if not (job.schedule and due and served and last) or served.get("schedule") in {None, schedule_text(job)}:
        return None
    day = due.astimezone(job.zone).date()
    is_first = job.schedule.previous(due).astimezone(job.zone).date() < day
    delivered = any(attempt.outcome in GOOD for attempt in history.in_slot(served["slot"]))
    if not (is_first and delivered and last < due and last.astimezone(job.zone).date() == day):
        return None
    return f"The schedule has changed, so the job runs again today, after the slot of {spoken_time(last, job.zone)}."
