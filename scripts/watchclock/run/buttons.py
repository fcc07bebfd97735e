"""A person's *Run workflow* or *Re-run*, while the work that it reaches is stopped or given up."""

import logging
from datetime import timedelta

from watchclock.job.slots import due_time
from watchclock.ledger import watch_state
from watchclock.ledger.history import Attempt
from watchclock.ledger.records import Record, time_of
from watchclock.ledger.requests import MAX_PRESSES, asked_key, is_stuck, presses, retry_record
from watchclock.ledger.tick import Tick, slot_for
from watchclock.run.session import Session
from watchclock.system.github.people import Writers

log = logging.getLogger(__name__)

_DISPATCH_ARRIVES = timedelta(hours=1)


def pressed(session: Session, tick: Tick, writers: Writers) -> list[Record]:
    job, history, env = session.job, session.ledger.history, session.site.env
    number = tick.run.get("attempt", "1")
    if (number == "1" and tick.event != "workflow_dispatch") or "manual" in history.pauses:
        return []
    attempt, key = _reached(session, tick), asked_key("run", f"{tick.id}/{number}")
    if attempt is None or not is_stuck(job, history, attempt) or history.recall(key):
        return []
    # A gate that runs twice in one workflow run has not been asked again.
    if (attempt.run.get("id"), attempt.run.get("attempt", "1")) == (tick.id, number):
        return []
    person = env.get("GITHUB_TRIGGERING_ACTOR") or env.get("GITHUB_ACTOR") or ""
    # Only people with write access have these buttons, so with no token there is nothing to ask.
    may_ask = person in writers if session.site.has_github else not person.endswith("[bot]")
    if not may_ask or (number == "1" and _is_the_watch(session, tick)):
        return []
    if presses(history, attempt) >= MAX_PRESSES:
        log.warning(
            "Run workflow and Re-run have retried this work %d times. Comment `/retry` on its alert.", MAX_PRESSES
        )
        return []
    return [retry_record(job, history, attempt, tick.now, why="button", by=person, keys=[key])]


def _reached(session: Session, tick: Tick) -> Attempt | None:
    """The latest attempt at what this run would serve: for a re-run, at what it served before."""
    job, history = session.job, session.ledger.history
    slot = slot_for(job, history, tick)
    tried = [attempt for attempt in history.attempts if attempt.run.get("id") == tick.id] or history.in_slot(slot)
    if not tried and job.has("when") and not due_time(slot):
        tried = [attempt for attempt in history.attempts if attempt.items]
    return next((each for each in reversed(history.attempts) if each.work & tried[-1].work), None) if tried else None


def _is_the_watch(session: Session, tick: Tick) -> bool:
    """With a person's token, the watch's dispatch bears that person's name. But the watch notes each one first."""
    workflow = session.site.root / ".github" / "workflows" / tick.run.get("workflow", "")
    text = workflow.read_bytes() if workflow.is_file() else b""
    dispatches = watch_state.parse(session.ledger.watch.data).dispatches
    sent = [each.last for name, each in dispatches.items() if name == session.job.name or name.encode() in text]
    records = session.ledger.history.records
    arrived = [time_of(record) for record in records if record.get("run", {}).get("event") == "workflow_dispatch"]
    return bool(sent) and tick.now - max(sent) < _DISPATCH_ARRIVES and not any(at >= max(sent) for at in arrived)
