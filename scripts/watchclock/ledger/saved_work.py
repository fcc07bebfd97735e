"""Which earlier attempt a run goes on from."""

from watchclock.base.outcomes import CUT_OFF, GOOD, Cause, Outcome
from watchclock.ledger.history import Attempt, History, work_of
from watchclock.ledger.records import Record

# These say nothing about the work, so what was saved before them is as good as it was.
_NO_EVIDENCE = CUT_OFF | {Cause.LOST, Cause.NOT_STARTED, Cause.SANDBOX_OFF}


def attempts_before(history: History, claim: Record) -> list[Attempt]:
    """The attempts at a claim's work since it was last delivered, newest first."""
    found: list[Attempt] = []
    for attempt in reversed(history.attempts):
        if attempt.id != claim["id"] and attempt.settles and attempt.work & work_of(claim):
            if attempt.outcome in GOOD:
                break
            found.append(attempt)
    return found


def is_half_done(outcome: str | None, cause: str | None) -> bool:
    """Whether the run ended before its work did. Work that failed its checks is done again instead."""
    return outcome == Outcome.STOPPED or cause in CUT_OFF or cause == Cause.DENIED


def continued(history: History, claim: Record) -> Attempt | None:
    """The attempt that has saved files or state for the claim's work."""
    for attempt in attempts_before(history, claim):
        if is_half_done(attempt.outcome, attempt.cause) and attempt.last.keys() & {"saved", "state"}:
            return attempt
        if attempt.cause not in _NO_EVIDENCE:
            break
    return None


def has_newest_state(history: History, attempt: Attempt) -> bool:
    """The ledger holds one run's unfinished state, and a delivery since then has made that out of date."""
    return not any(each.outcome in GOOD or "state" in each.last for each in history.attempts_after(attempt))
