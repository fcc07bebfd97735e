"""`retry`: asks from a terminal for what `/retry` asks on an issue."""

from watchclock.base.errors import UsageError
from watchclock.base.times import iso
from watchclock.job.slots import due_time
from watchclock.ledger.history import Attempt, History, slot_key
from watchclock.ledger.ledger import LedgerWrite
from watchclock.ledger.records import Record
from watchclock.ledger.requests import (
    MAX_WORDS,
    breaker_lifted,
    is_delivered,
    latest_at,
    retry_record,
    undelivered,
    words,
)
from watchclock.run.choosing_work import find_item, find_slot
from watchclock.run.session import Session

_FORCE = "To do the work once more, start it with --force."
_REMEMBERED_DAYS = 90


def retry(session: Session, slot: str | None, item: str | None, note: str) -> Record:
    if len(note) > MAX_WORDS:
        raise UsageError(f"--note has {len(note):,} characters, and the limit is {MAX_WORDS:,}.", "Make it shorter.")

    def plan(history: History) -> LedgerWrite:
        record = _request(session, session.ledger.whole_history(), slot, item, note)
        return LedgerWrite([*breaker_lifted(history, [record], session.site.now()), record])

    return session.ledger.update(plan).records[-1]


def _request(session: Session, history: History, slot: str | None, item: str | None, note: str) -> Record:
    job, now, said = session.job, session.site.now(), [words("", note)]
    if item is not None:
        attempt, item = find_item(job, history, item)
    else:
        slot = _latest(session, history) if slot is None else find_slot(job, history, slot, now)
        if not (latest := latest_at(history, history.in_slot(slot))):
            _check_untried(session, history, slot)
            return retry_record(job, history, slot, now, why="retry", said=said)
        attempt = latest
    _check_undelivered(session, attempt, item)
    return retry_record(job, history, attempt, now, why="retry", said=said, item=item)


def _latest(session: Session, history: History) -> str:
    """Work that did not deliver or, with none, the latest slot."""
    job, now = session.job, session.site.now()
    if waiting := undelivered(job, history, now):
        return waiting[-1].slot
    if job.schedule:
        return iso(job.schedule.latest(now))
    if not history.attempts:
        raise UsageError(f"{job.name} has not run yet, so there is nothing to try again.", "Start it with `run`.")
    return history.attempts[-1].slot


def _check_undelivered(session: Session, attempt: Attempt, item: str | None) -> None:
    what = f"The item {item}" if item else f"The slot {attempt.slot}"
    if is_delivered(attempt, item):
        raise UsageError(f"{what} ended as {attempt.outcome}, so there is nothing to try again.", _FORCE)
    if attempt.is_live(session.site.now()):
        raise UsageError(f"{what} is being worked on now.", "Wait for that run to end.")


def _check_untried(session: Session, history: History, slot: str) -> None:
    due = due_time(slot)
    if history.recall(slot_key(slot)) or (due and (session.site.now() - due).days >= _REMEMBERED_DAYS):
        raise UsageError(f"The slot {slot} is too old: the ledger no longer shows whether it was delivered.", _FORCE)
