"""A person's *Run workflow* or *Re-run*, while the work that it reaches is stopped or given up."""

import logging
from datetime import timedelta

from watchclock.base.times import iso
from watchclock.job.slots import due_time
from watchclock.ledger import watch_state
from watchclock.ledger.decision import out_of_attempts
from watchclock.ledger.history import Attempt
from watchclock.ledger.records import Record, new_record, time_of
from watchclock.ledger.requests import MAX_PRESSES, asked_key, is_stuck, latest_at, presses, retry_record
from watchclock.ledger.tick import Tick, slot_for
from watchclock.run.session import Session
from watchclock.system.github.accounts import is_app
from watchclock.system.github.writers import Writers

log = logging.getLogger(__name__)

_DISPATCH_ARRIVES = timedelta(hours=1)


def pressed(session: Session, tick: Tick, writers: Writers) -> list[Record]:
    job, history, env = session.job, session.ledger.history, session.site.env
    number = tick.run.get("attempt", "1")
    if (number == "1" and tick.event != "workflow_dispatch") or "manual" in history.pauses:
        return []
    attempt, key = _reached(session, tick), asked_key("run", f"{tick.id}/{number}")
    if attempt is None or not _has_no_more_attempts(session, tick, attempt) or history.recall(key):
        return []
    # A gate that runs twice in one workflow run has not been asked again.
    if (attempt.run.get("id"), attempt.run.get("attempt", "1")) == (tick.id, number):
        return []
    person = env.get("GITHUB_TRIGGERING_ACTOR") or env.get("GITHUB_ACTOR") or ""
    # Only people with write access have these buttons, so with no token there is nothing to ask.
    may_ask = person in writers if session.site.has_github else not is_app(person)
    if number == "1" and (dispatch := _awaited_dispatch(session, tick)):
        log.warning("This run is taken for the one that the watch started. To try the work again, press Run workflow.")
        return [new_record("reviews", tick.now, remember=dict.fromkeys((key, dispatch), "done"))]
    if not may_ask:
        return []
    if presses(history, attempt) >= MAX_PRESSES:
        log.warning(
            "Run workflow and Re-run have retried this work %d times. Comment `/retry` on its alert.", MAX_PRESSES
        )
        return []
    return [retry_record(job, history, attempt, tick.now, why="button", by=person, keys=[key])]


def _reached(session: Session, tick: Tick) -> Attempt | None:
    """The latest attempt at what this run would serve: for a re-run, at what it served before."""
    job, history, event = session.job, session.ledger.history, session.site.env.event
    slot = slot_for(job, history, tick)
    tried = [attempt for attempt in history.attempts if attempt.run.get("id") == tick.id] or history.in_slot(slot)
    if tried or due_time(slot):
        return latest_at(history, tried)
    if job.has("when"):
        return latest_at(history, [attempt for attempt in history.attempts if attempt.items])
    # Its slots are its workflow's crons. But a dispatch with inputs may bring a task of its own.
    has_inputs = any(value not in ("", "false", False, None) for value in (event.get("inputs") or {}).values())
    return None if has_inputs else latest_at(history, [each for each in history.attempts[-1:] if due_time(each.slot)])


def _has_no_more_attempts(session: Session, tick: Tick, attempt: Attempt) -> bool:
    job, history = session.job, session.ledger.history
    if attempt.is_open:  # This tick is about to count it as lost.
        return not attempt.is_live(tick.now) and out_of_attempts(job, history.failures(attempt) + 1)
    return is_stuck(job, history, attempt)


def _awaited_dispatch(session: Session, tick: Tick) -> str | None:
    """The key of a dispatch that the watch has noted, and that has not arrived. It may bear a person's name."""
    workflow = session.site.root / ".github" / "workflows" / tick.run.get("workflow", "")
    text = workflow.read_bytes() if workflow.is_file() else b""
    dispatches = watch_state.parse(session.ledger.watch.data).dispatches
    sent = [each.last for name, each in dispatches.items() if name == session.job.name or name.encode() in text]
    if not sent or tick.now - max(sent) >= _DISPATCH_ARRIVES:
        return None
    history, key = session.ledger.history, asked_key("dispatch", iso(max(sent)))
    arrived = (time_of(each) for each in history.records if each.get("run", {}).get("event") == "workflow_dispatch")
    return None if history.recall(key) or any(at >= max(sent) for at in arrived) else key
