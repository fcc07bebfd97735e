"""The one thing that a person does next about a run that did not deliver."""

import re

from watchclock.base.outcomes import Cause, Outcome
from watchclock.job.job_file import Job
from watchclock.ledger.history import Attempt
from watchclock.ledger.tick import is_for_one_event

# Once no attempt is left, a remedy's promise of another is not true.
_PROMISE = re.compile(r"(?:^|[.;] )(?:[Aa] later tick|The next attempt|The next tick) [^.]*")


def on_the_page(job: Job, attempt: Attempt) -> str:
    """For the issue or pull request on which it is written."""
    settle, rerun = attempt.settles[-1], is_for_one_event(job, attempt)
    if not job.has_ledger:
        return _after_remedy(attempt, "start the job again.")
    if settle.get("outcome") == Outcome.STOPPED and settle.get("cause") != Cause.DENIED:
        goes_on = (
            "the job continues from its saved work" if "saved" in settle and job.is_agent else "the job runs again"
        )
        then = "then press Re-run on the last run" if rerun else f"and {goes_on}"
        return f"Reply here with your answer, {then}."
    if rerun:
        return _after_remedy(attempt, "press Re-run on the last run.")
    if attempt.is_free:
        return _after_remedy(attempt, "the next tick does the work, or comment `/retry` here.")
    what = "publish the finished work" if attempt.is_unfinished else "try again"
    return _after_remedy(attempt, f"comment `/retry` here to {what}.")


def in_a_terminal(job: Job, attempt: Attempt) -> str:
    settle = attempt.settles[-1]
    if attempt.is_free or not job.has_ledger:
        return settle.get("remedy", "")
    note = ' --note "your answer"' if settle.get("outcome") == Outcome.STOPPED and "cause" not in settle else ""
    return _after_remedy(attempt, f"run `watchclock retry {job.name}{note}`.")


def remedy_of(attempt: Attempt) -> str:
    """For work that no tick will try again by itself."""
    remedy = _PROMISE.sub("", attempt.settles[-1].get("remedy", "")).strip(". ")
    return f"{remedy}." if remedy else ""


def _after_remedy(attempt: Attempt, step: str) -> str:
    return f"{remedy} Then {step}" if (remedy := remedy_of(attempt)) else step[0].upper() + step[1:]
