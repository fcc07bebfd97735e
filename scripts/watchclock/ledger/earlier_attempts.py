"""The failed attempts at the same slot or item. What they posted is still there, so a retry answers for it."""

from collections.abc import Collection

from watchclock.base.outcomes import GOOD
from watchclock.base.times import iso
from watchclock.ledger.history import Attempt, History
from watchclock.ledger.record_types import EarlierAttempt
from watchclock.ledger.records import time_of

_KEPT = 10


def earlier_attempts(history: History, markers: Collection[str]) -> list[EarlierAttempt]:
    """Those since this work was last delivered, oldest first."""
    found: list[EarlierAttempt] = []
    for attempt in history.attempts:
        work = set(attempt.claim.get("work", ()))
        if work.intersection(markers) and attempt.settles:
            found = [] if attempt.outcome in GOOD else [*found, _summed_up(attempt, shared=not work <= set(markers))]
    return found[-_KEPT:]


def _summed_up(attempt: Attempt, *, shared: bool) -> EarlierAttempt:
    # A lost run is settled long after it ended.
    ended = min(time_of(attempt.prepared or attempt.settles[0]), time_of(attempt.claim, "lease_until"))
    return EarlierAttempt(
        started=attempt.claim["at"],
        ended=iso(ended),
        run_id=attempt.run.get("id", ""),
        shared=shared,
        counted=sorted({name for settle in attempt.settles for name in settle.get("counted", ())}),
        not_counted=list(attempt.settles[0].get("not_counted", ())),
    )
