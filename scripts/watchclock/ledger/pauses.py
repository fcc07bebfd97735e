"""A pause by hand: when it ends by itself, and which slots fell into one."""

from datetime import datetime

from watchclock.ledger.history import History
from watchclock.ledger.records import Record, new_record, time_of

PAUSED = "paused"  # The `why` of an `idle` record for a slot that a pause covered.

Span = tuple[datetime, datetime | None]  # A pause's start and end. None: it has no end yet.


def timed_resume(history: History, now: datetime) -> Record | None:
    """The record that the ledger lacks once `pause --until` has run out."""
    pause = history.pauses.get("manual")
    if pause is None or "until" not in pause or now < time_of(pause, "until"):
        return None
    return new_record("resume", time_of(pause, "until"), why="manual", note="The pause reached its end.")


def pause_spans(history: History, *, why: str = "manual", only_timed: bool = False) -> list[Span]:
    """Oldest first."""
    spans: list[Span] = []
    start, until = None, None
    for record in history.records:
        if record["type"] not in {"pause", "resume"} or record.get("why", "manual") != why:
            continue
        if start:
            spans.append((start, min(filter(None, (until, time_of(record))))))
        until = time_of(record, "until") if "until" in record else None
        start = time_of(record) if record["type"] == "pause" and (until or not only_timed) else None
    return [*spans, (start, until)] if start else spans


def holidays(history: History) -> list[Span]:
    """The pauses that ran until the end which they were given. Whoever resumes a job sooner wants its latest slot."""
    ends = {time_of(record, "until") for record in history.records if record["type"] == "pause" and "until" in record}
    return [span for span in pause_spans(history, only_timed=True) if span[1] in ends] if ends else []


def is_within(spans: list[Span], moment: datetime) -> bool:
    return any(start <= moment and (end is None or moment < end) for start, end in spans)
