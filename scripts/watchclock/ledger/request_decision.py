"""The gate's decision while a person's request is open. It is pure, as `decide` is."""

from dataclasses import dataclass

from watchclock.base.outcomes import Cause, Reason
from watchclock.base.times import spoken_time
from watchclock.job.job_file import Job
from watchclock.ledger.decision import UNCONFIRMED, Facts, Go, Need, Skip, held, next_try, over_budget
from watchclock.ledger.history import History, Request
from watchclock.ledger.tick import Tick


@dataclass(frozen=True)
class Withdraw:
    reason: str


def wait_of(job: Job, history: History, tick: Tick, request: Request) -> Skip | None:
    """Why the request's next attempt cannot start yet. Other work goes on meanwhile."""
    last = request.attempts[-1] if request.attempts else None
    # A run that was lost when the person asked may have turned out to be finished.
    if (latest := last or history.attempt(request.record.get("follows", ""))) and latest.is_unfinished:
        return UNCONFIRMED
    limited = [each for each in history.attempts[-1:] if each.cause == Cause.USAGE_LIMIT]
    tried = [last] if last and not last.is_open else []
    if (start := max((next_try(job, each) for each in (*limited, *tried)), default=tick.now)) > tick.now:
        return Skip(Reason.WAITING, f"A person's request will not be tried before {spoken_time(start, job.zone)}.")
    return None


def decide_request(
    job: Job, history: History, tick: Tick, request: Request, facts: Facts
) -> Go | Skip | Need | Withdraw:
    """Leases, pauses by hand, budgets and the kill switch hold. A slot's window and `open_prs` do not."""
    return held(job, history, tick) or over_budget(job, history, tick.now, facts) or _work(job, history, request, facts)


def _work(job: Job, history: History, request: Request, facts: Facts) -> Go | Need | Withdraw:
    attempt, wanted = request.failures + 1, {item["id"] for item in request.record.get("items", ())}
    if job.keys.when is None or "revises" in request.record:
        return Withdraw("The job has no `when` any more.") if wanted else Go(attempt)
    if facts.items is None:
        return Need.ITEMS
    # An item that has changed meanwhile is still the one that was meant, unless that version is done.
    items = [item for item in facts.items if item.id in wanted or not history.item(item.id).done]
    return Go(attempt, tuple(items)) if items else Withdraw("The job's `when` does not list this work any more.")
