"""Which records stay in `ledger.jsonl` when their neighbours are folded, because a decision still rests on them.

Keep each of these few. For a fact that must last for ever, give its record `remember` and ask `History.recall`.
"""

import itertools
from collections.abc import Iterator
from datetime import datetime
from typing import get_args

from watchclock.base.outcomes import GOOD
from watchclock.ledger.health import current_wait
from watchclock.ledger.history import Attempt, History
from watchclock.ledger.item_trouble import cause_in, episodes, found_no_work, is_bad
from watchclock.ledger.record_types import Kind
from watchclock.ledger.records import Record, time_of
from watchclock.ledger.tick_errors import standing_error

PATCHES = 10
_LATEST = 5
_UNFINISHED = 30
# Of any other type, such as `warning`, the latest record stays.
_OWN_RULE = frozenset(
    {"claim", "prepared", "settle", "idle", "missed", "pause", "resume", "error", "snapshot", "request", "reviews"}
)
TROUBLED = 20  # Past this many, only the watch goes on reporting the oldest.


def kept_ids(history: History, oldest: datetime, oldest_work: datetime) -> set[str]:
    """The ids of claims and of other records. Whatever names a kept claim is kept with it."""
    waits = current_wait(history)
    before_waits = history.records[: history.records.index(waits[-1])] if waits else []
    young: list[Record | None] = [
        *(attempt.claim for attempt in history.attempts[-_LATEST:]),
        *(attempt.claim for attempt in _troubled(history)),
        *waits[-1:],
        _last(before_waits, "settle", "idle"),
        _last(history.records, "prepared"),
        _last(history.records, "warning"),
        standing_error(history),
        next((record for record in reversed(history.records) if record.get("why") == "shared-budget"), None),
    ]
    work = [*with_patches(history), *[attempt for attempt in history.attempts if attempt.is_unfinished][-_UNFINISHED:]]
    kept = {record.get("claim", record["id"]) for record in young if record and time_of(record) >= oldest}
    kept |= {attempt.id for attempt in work if time_of(attempt.last) >= oldest_work}
    kept |= {record["id"] for record in _in_force(history)}
    # Until its work is delivered, a request counts its attempts, and holds what people have said.
    for request in history.requests:
        is_undelivered = any(each.id in kept and each.outcome not in GOOD for each in request.attempts)
        if request.id in kept or ((request.is_open or is_undelivered) and time_of(request.record) >= oldest_work):
            kept |= {request.id, request.record.get("follows", ""), request.ended_by} - {""}
            kept |= {attempt.id for attempt in request.attempts}
    return kept | set(_sequels(history, kept))


def with_patches(history: History) -> list[Attempt]:
    """The attempts whose patch is worth keeping: work on its way, and the last few that were saved."""
    on_its_way = [attempt for attempt in history.attempts if attempt.prepared and attempt.is_open]
    saved = [attempt for attempt in history.attempts if attempt.is_unfinished or "saved" in attempt.last]
    return on_its_way + saved[-PATCHES:]


def _in_force(history: History) -> Iterator[Record]:
    """These stay at any age."""
    pauses = {pause["id"] for pause in history.pauses.values()}
    known = get_args(Kind)
    yield from (record for record in history.records if record["id"] in pauses or record["type"] not in known)
    yield from (attempt.claim for attempt in history.attempts if attempt.is_open)
    yield from {record["type"]: record for record in history.records if record["type"] not in _OWN_RULE}.values()
    if latest := history.latest_served:
        yield latest
        # The next slot's tick must tell the slots of a holiday from those that were missed.
        since = itertools.takewhile(lambda record: record is not latest, reversed(history.records))
        yield from (
            each for each in since if each["type"] in {"pause", "resume"} and each.get("why") in {"manual", None}
        )
        yield from (attempt.claim for attempt in history.in_slot(latest["slot"]))


def _troubled(history: History) -> list[Attempt]:
    """Failures on items that are still not delivered, and the first like each, which gives their alert its name."""
    undelivered = {attempt.id for attempts in episodes(None, history).values() for attempt in attempts}
    wanted = [attempt.id for attempt in history.attempts if attempt.id in undelivered][-TROUBLED:]
    firsts: dict[str, Attempt] = {}
    found: list[Attempt] = []
    for record in history.records:
        attempt = history.attempt(record.get("claim", "")) if record["type"] == "settle" else None
        if found_no_work(record) or (attempt and record.get("outcome") in GOOD):
            firsts.clear()
        elif attempt and attempt.items and is_bad(record):
            first = firsts.setdefault(cause_in(record), attempt)
            found += [first, attempt] if attempt.id in wanted else []
    return found


def _sequels(history: History, kept: set[str]) -> Iterator[str]:
    """What came of the kept failures. Without it, they would look as if they had never been put right."""
    attempts = history.attempts
    latest: set[str] = set()
    unanswered = any_failed = False
    for place, attempt in enumerate(attempts):
        if attempt.outcome in GOOD and unanswered:
            yield attempt.id
        if attempt.outcome in GOOD:
            unanswered = False
        elif attempt.id in kept or attempt.id in latest:
            unanswered, names = True, set(attempt.item_names)
            any_failed |= bool(names and attempt.settles)
            # The latest word on each of its items, and on all of them together.
            for some in [names, *({name} for name in names)] if names else []:
                later = (each for each in attempts[:place:-1] if some <= set(each.item_names) and not each.is_free)
                latest.update(each.id for each in itertools.islice(later, 1))
    yield from latest
    yield from [record["id"] for record in history.records if found_no_work(record) and any_failed][-1:]


def _last(records: list[Record], *kinds: str) -> Record | None:
    return next((record for record in reversed(records) if record["type"] in kinds), None)
