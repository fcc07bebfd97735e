"""An error that ended a tick, as the ledger holds it. With that, a healthy tick knows to close its alert."""

import re
from datetime import datetime, timedelta

from watchclock.base.errors import GitError, GitHubError
from watchclock.base.outcomes import GOOD
from watchclock.base.problem import Problem
from watchclock.ledger.history import History
from watchclock.ledger.records import Record, new_record, time_of

CAUSE = "error"
IN_THE_FILES = "files"  # The job or config.yml could not be read. Any tick that reads them shows that it is over.
IN_THE_SERVICE = "service"  # GitHub or git did not answer. That often passes, so it is told the second time.
_RENEWED_AFTER = timedelta(days=1)


def standing_error(history: History) -> Record | None:
    """A claim, an idle tick or a good verdict has come further than any error. An `error` with no summary ends one."""
    newest_first = reversed(history.records)
    telling = (
        each for each in newest_first if each["type"] in {"claim", "idle", "error"} or each.get("outcome") in GOOD
    )
    last = next(telling, None)
    return last if last and last["type"] == "error" and "summary" in last else None


def error_records(history: History, problem: Problem, why: str) -> list[Record]:
    """The same error on every tick writes once a day."""
    before = standing_error(history)
    if (
        before
        and is_told(before)
        and before["summary"] == problem.summary
        and problem.at - time_of(before) < _RENEWED_AFTER
    ):
        return []
    count = before.get("count", 1) + 1 if before else 1
    summary, remedy, run = problem.summary, problem.remedy, {"url": problem.link} if problem.link else None
    return [new_record("error", problem.at, why=why, summary=summary, remedy=remedy, count=count, run=run)]


def why_of(error: Exception) -> str:
    is_api_down = isinstance(error, GitHubError) and (error.status == 429 or not 400 <= error.status < 500)
    is_remote_down = isinstance(error, GitError) and re.search(r"\bgit (fetch|push|ls-remote|lfs)\b", error.fault)
    return IN_THE_SERVICE if is_api_down or is_remote_down else "tick"


def is_told(error: Record) -> bool:
    return error.get("why") != IN_THE_SERVICE or error.get("count", 1) > 1


def ended_error(history: History, now: datetime, *, looked_for_work: bool) -> list[Record]:
    error = standing_error(history)
    is_over = error and (looked_for_work or error.get("why") in {IN_THE_FILES, IN_THE_SERVICE})
    return [new_record("error", now)] if is_over else []


def standing_problem(subject: str, name: str, history: History) -> Problem | None:
    error = standing_error(history)
    if not (error and is_told(error)):
        return None
    title, link = f"{name} ends with an error", error.get("run", {}).get("url", "")
    return Problem(subject, CAUSE, title, error["summary"], error.get("remedy", ""), time_of(error), link=link)
