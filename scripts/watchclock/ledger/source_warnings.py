"""What a job's source passed over. The ledger keeps the latest warning, for the alert and for the watch."""

from datetime import datetime

from watchclock.base.finding import Finding, Status
from watchclock.base.problem import Problem, Recovery
from watchclock.job.job_file import Job
from watchclock.ledger.history import History
from watchclock.ledger.records import Record, new_record, time_of

CAUSE = "passed-over"


def _latest(history: History) -> Record | None:
    return next((record for record in reversed(history.records) if record["type"] == "warning"), None)


def standing_warning(history: History) -> Finding | None:
    record = _latest(history)
    if record is None or "summary" not in record:
        return None
    return Finding(record.get("why", "source"), Status.WAITING, record["summary"], remedy=record.get("remedy", ""))


def warning_records(history: History, warning: Finding | None, now: datetime) -> list[Record]:
    """For a source that has just been read. Only a change is written; a record with no text ends the warning."""
    standing = standing_warning(history)
    if (warning and warning.summary) == (standing and standing.summary):
        return []
    if warning is None:
        return [new_record("warning", now)]
    return [new_record("warning", now, why=warning.check, summary=warning.summary, remedy=warning.remedy)]


def warning_health(job: Job, history: History, subject: str, now: datetime) -> tuple[list[Problem], list[Recovery]]:
    if (record := _latest(history)) is None:
        return [], []
    if "summary" not in record or not job.has("when"):
        return [], [Recovery(subject, now, frozenset({CAUSE}))]
    title = f"{job.name} skips some of its work"
    summary = "This work is not being done, but the rest continues."
    return [Problem(subject, CAUSE, title, summary, record.get("remedy", ""), time_of(record), record["summary"])], []
