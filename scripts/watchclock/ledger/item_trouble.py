"""Trouble with items. Items that fail alike, one after another, are one episode and so one issue."""

import itertools

from watchclock.base.outcomes import GOOD, Cause, Outcome
from watchclock.job.job_file import Job
from watchclock.ledger.decision import out_of_attempts
from watchclock.ledger.history import Attempt, History
from watchclock.ledger.record_types import Record, Settle


def episodes(job: Job | None, history: History) -> dict[str, list[Attempt]]:
    """Each episode's attempts whose items are still not delivered. Another item's delivery settles none of them."""
    found: dict[str, list[Attempt]] = {}
    current: dict[str, str] = {}
    troubled: set[str] = set()  # Most deliveries are of other items, and need no look at the episodes.
    for record in itertools.dropwhile(lambda record: not (is_bad(record) or "left_open" in record), history.records):
        attempt = history.attempt(record.get("claim", "")) if record["type"] == "settle" else None
        if found_no_work(record):  # The source lists them no more.
            found = {key: list(filter(_is_partly_delivered, attempts)) for key, attempts in found.items()}
            current.clear()
        if attempt is None or record.get("superseded") or not has_own_items(job, attempt):
            continue
        names = set(attempt.item_names)
        others = found if troubled.isdisjoint(names) else _without(found, names)
        if is_bad(record) or "left_open" in attempt.last:
            troubled |= names
        if record.get("outcome") in GOOD:
            current.clear()
            found = others
            for item in attempt.last.get("left_open", [])[:1]:
                found[episode_key(Cause.MISSING_ARTIFACT, item)] = [attempt] * _gave_up_on_some(job, history, attempt)
        elif is_bad(record):
            key = episode_key(cause_in(record), attempt.item_ids[0])
            key = key if is_stopped(record) else current.setdefault(cause_in(record), key)
            attempts = [old for old in found.get(key, ()) if old is not attempt]
            # An item that now fails in another way leaves the episode that it was in.
            found = others | {key: [*attempts, attempt]}
    return found


def _is_partly_delivered(attempt: Attempt) -> bool:
    """What did arrive, such as a label, may be why the source no longer lists its items."""
    return attempt.cause == Cause.PUBLISH_FAILED and bool(attempt.last.keys() & {"sent", "links"})


def _gave_up_on_some(job: Job | None, history: History, attempt: Attempt) -> bool:
    """Whether a run that delivered left an item with nothing, and no other run has tried it or will."""
    tried = {name for each in history.attempts_after(attempt) if not each.is_open for name in each.item_names}
    left = (item for item in attempt.items if item["id"] in attempt.last["left_open"] and item["name"] not in tried)
    return any(job is None or out_of_attempts(job, history.item(item["id"]).failures) for item in left)


def _without(found: dict[str, list[Attempt]], names: set[str]) -> dict[str, list[Attempt]]:
    return {
        key: [attempt for attempt in attempts if not set(attempt.item_names) <= names]
        for key, attempts in found.items()
    }


def has_undelivered_items(job: Job, history: History) -> bool:
    return any(episodes(job, history).values())


def episode_key(cause: str, item_id: str) -> str:
    return f"{cause}:{item_id[:8]}"


def has_own_items(job: Job | None, attempt: Attempt) -> bool:
    """A changed tree, or a slot that stands in for an item, is replaced by the next one. Its trouble is the job's."""
    return bool(attempt.items) and not (job and job.watches_files) and set(attempt.item_names) != {attempt.slot}


def found_no_work(record: Record) -> bool:
    return record["type"] == "idle" and not record.keys() & {"why", "passed_over"}


def is_bad(settle: Settle) -> bool:
    return bool(settle.get("uses_attempt")) or is_stopped(settle)


def is_stopped(settle: Settle) -> bool:
    return settle.get("outcome") == Outcome.STOPPED


def cause_in(settle: Settle) -> str:
    return "stopped" if is_stopped(settle) else str(settle.get("cause", Cause.MISSING_ARTIFACT))
