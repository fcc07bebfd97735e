"""`pause` and `resume`: the records that they write."""

from datetime import datetime

from watchclock.base.times import spoken_time
from watchclock.ledger.clock import clock_error
from watchclock.ledger.history import HELD, History
from watchclock.ledger.ledger import LedgerWrite
from watchclock.ledger.pauses import timed_resume
from watchclock.ledger.records import new_record, time_of
from watchclock.run.session import Session


def pause(session: Session, note: str, until: datetime | None = None) -> bool:
    """A job that is paused already takes the new end."""
    now, end = session.site.now(), f" until {spoken_time(until, session.job.zone)}" if until else ""
    words = f"The job was paused by hand{end}. {note[:500]}".strip()

    def plan(history: History) -> LedgerWrite:
        over = timed_resume(history, now)
        before = None if over else history.pauses.get("manual")
        record = new_record("pause", time_of(before) if before else now, why="manual", note=words, until=until)
        if before and before.get("until") == record.get("until"):
            return LedgerWrite()
        return LedgerWrite([*filter(None, [over]), record])

    return bool(session.ledger.update(plan).records)


def resume(session: Session) -> bool:
    record = new_record("resume", session.site.now(), note="The job was resumed by hand.")

    def plan(history: History) -> LedgerWrite:
        is_stopped = HELD & history.pauses.keys() or clock_error(session.job.name, history)
        return LedgerWrite([record] if is_stopped else [])

    return bool(session.ledger.update(plan).records)
