"""The gate's decision: run or skip, and why. One pure function, `decide`."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import UTC, datetime
from enum import Enum, auto
from typing import NamedTuple

from watchclock.base.item import Item
from watchclock.base.outcomes import CUT_OFF, FINAL, Cause, Outcome, Reason
from watchclock.base.times import parse_time, spoken_duration, spoken_time
from watchclock.base.words import counted
from watchclock.job.job_file import Job
from watchclock.job.limits import Limits
from watchclock.job.slots import due_time
from watchclock.ledger.budget import budgets
from watchclock.ledger.history import HELD, Attempt, History, slot_key
from watchclock.ledger.loss import was_delivered
from watchclock.ledger.pauses import PAUSED, holidays, is_within
from watchclock.ledger.records import time_of
from watchclock.ledger.tick import Tick


class Need(Enum):
    """A fact that costs a request or a process, so it is gathered only when the decision turns on it."""

    OTHER_JOBS = auto()
    OPEN_PRS = auto()
    ITEMS = auto()


@dataclass(frozen=True)
class Facts:
    shared: Limits  # The budgets in config.yml.
    other_jobs: Sequence[History] | None = None
    open_prs: int | None = None
    items: Sequence[Item] | None = None
    take: int = 1  # How many of them go to one run.


class Go(NamedTuple):
    attempt: int
    items: tuple[Item, ...] = ()


class Skip(NamedTuple):
    reason: Reason
    sentence: str
    why: str = ""  # Which pause, or what is waited for.
    passed_over: int = 0  # Items that the source still lists, and that were never delivered.


UNCONFIRMED = Skip(Reason.WAITING, "The work is finished, but not confirmed on GitHub. The next tick will try again.")


def decide(job: Job, history: History, tick: Tick, slot: str, facts: Facts) -> Go | Skip | Need:
    return (
        _switched_off(tick)
        or _taken(job, history, tick, slot)
        or (None if tick.force else _paused(job, history, tick, slot))
        or over_budget(job, history, tick.now, facts)
        or _slot_closed(job, history, tick, slot)
        or (None if tick.force else _waiting(job, history, tick, slot, facts))
        or _work(job, history, tick, slot, facts)
    )


def held(job: Job, history: History, tick: Tick) -> Skip | None:
    """What stops even the work that a person has asked for."""
    return _switched_off(tick) or _running(job, history, tick) or _held_by_a_person(job, history, tick)


def _switched_off(tick: Tick) -> Skip | None:
    return Skip(Reason.PAUSED, "The kill switch WATCHCLOCK_PAUSED is on.", "switch") if tick.switched_off else None


def _taken(job: Job, history: History, tick: Tick, slot: str) -> Skip | None:
    if ended := next((attempt for attempt in history.in_slot(slot)[::-1] if attempt.outcome in FINAL), None):
        return Skip(Reason.DONE, f"This slot ended as {ended.outcome} on {spoken_time(time_of(ended.last), job.zone)}.")
    if outcome := history.recall(slot_key(slot)):
        return Skip(Reason.DONE, f"This slot ended as {outcome}.")
    if was_delivered(job, history, slot):
        return Skip(Reason.DONE, "This slot's work is on the remote.")
    return _running(job, history, tick)


def _running(job: Job, history: History, tick: Tick) -> Skip | None:
    if live := history.live(tick.now):
        return Skip(Reason.RUNNING, f"Another run holds the job until {spoken_time(live.lease_until, job.zone)}.")
    if tick.own_doing and not tick.force:
        return Skip(Reason.IDLE, "This event came from the job's own work.")
    return None


def _held_by_a_person(job: Job, history: History, tick: Tick) -> Skip | None:
    for why in sorted(HELD & history.pauses.keys()):
        return Skip(Reason.PAUSED, history.pauses[why].get("note", "The job is paused."), why)
    if is_past_its_end(job, tick.now):
        return Skip(Reason.PAUSED, f"The job has ended: limits.until is {job.limits.until}.", "until")
    return None


def _paused(job: Job, history: History, tick: Tick, slot: str) -> Skip | None:
    if skip := _held_by_a_person(job, history, tick):
        return skip
    if has_had_its_runs(job, history):
        return Skip(Reason.PAUSED, f"The job has ended: it has had its {counted(job.limits.runs or 0, 'run')}.", "runs")
    return breaker(job, history, slot)


def is_past_its_end(job: Job, now: datetime) -> bool:
    return bool(job.limits.until and now > parse_time(job.limits.until, job.zone, end_of_day=True))


def has_had_its_runs(job: Job, history: History) -> bool:
    return bool(job.limits.runs and history.finished_runs >= job.limits.runs)


def breaker(job: Job, history: History, slot: str) -> Skip | None:
    still_open = not out_of_attempts(job, history.slot_failures(slot))
    streak = history.failed_streak(but_for=slot if still_open else None)
    if job.is_agent and job.limits.failures and streak >= job.limits.failures:
        return Skip(Reason.PAUSED, f"The job paused itself after {counted(streak, 'failed slot')} in a row.", "breaker")
    return None


def over_budget(job: Job, history: History, now: datetime, facts: Facts) -> Skip | Need | None:
    if not job.is_agent:
        return None
    for budget in budgets(job.limits, [history], now, job.zone):
        if budget.is_spent:
            return Skip(Reason.PAUSED, f"The job has spent {budget}.", "budget")
    if facts.other_jobs is None:
        return Need.OTHER_JOBS if budgets(facts.shared, [], now, UTC) else None
    for budget in budgets(facts.shared, [history, *facts.other_jobs], now, UTC):
        if budget.is_spent:
            return Skip(Reason.PAUSED, f"The repository's jobs have spent {budget}.", "shared-budget")
    return None


def _slot_closed(job: Job, history: History, tick: Tick, slot: str) -> Skip | None:
    if out_of_attempts(job, failures := history.slot_failures(slot)):
        return Skip(Reason.GAVE_UP, f"This slot has used its {counted(failures, 'attempt')}.")
    if any(attempt.is_unfinished for attempt in history.in_slot(slot)):
        return UNCONFIRMED
    due, window = due_time(slot), job.limits.start_within
    if due and not history.in_slot(slot) and is_within(holidays(history), due):
        paused = f"The job was paused when this slot was due, on {spoken_time(due, job.zone)}."
        return Skip(Reason.PAUSED, f"{paused} To do its work now, run `watchclock retry {job.name}`.", PAUSED)
    if due and window and tick.now > due + window:
        late = f"The slot was due {spoken_duration(tick.now - due)} ago"
        return Skip(Reason.LATE, f"{late}, and limits.start_within is {spoken_duration(window)}.", "late")
    return None


def _waiting(job: Job, history: History, tick: Tick, slot: str, facts: Facts) -> Skip | Need | None:
    last = history.last_attempt
    if last and last.cause == Cause.USAGE_LIMIT and (reset := next_try(job, last)) > tick.now:
        return Skip(Reason.WAITING, f"Claude's usage limit resets on {spoken_time(reset, job.zone)}.", "usage-limit")
    if (tried := history.in_slot(slot)) and (retry := next_try(job, tried[-1])) > tick.now:
        return Skip(Reason.WAITING, f"The next attempt is not before {spoken_time(retry, job.zone)}.")
    if job.limits.open_prs is None:
        return None
    if facts.open_prs is None:
        return Need.OPEN_PRS
    if facts.open_prs >= job.limits.open_prs:
        sentence = f"The job has {counted(facts.open_prs, 'open pull request')}, and waits for a review."
        return Skip(Reason.WAITING, sentence, "open-prs")
    return None


def _work(job: Job, history: History, tick: Tick, slot: str, facts: Facts) -> Go | Skip | Need:
    if job.keys.when is None:
        return Go(history.slot_failures(slot) + 1)
    if facts.items is None:
        return Need.ITEMS
    resting = resting_items(job, history, tick)
    pending = [item for item in facts.items if is_pending(job, history, tick, item)]
    if ready := [item for item in pending if item.id not in resting]:
        taken = (_to_go_on_with(job, history, ready) or _together(history, ready))[: facts.take]
        return Go(max(history.slot_failures(slot), *(history.item(item.id).failures for item in taken)) + 1, taken)
    if pending:
        return Skip(Reason.WAITING, f"{counted(len(pending), 'item')} will be tried again at a later tick.", "retry")
    latest = {item: attempt.outcome for attempt in history.attempts for item in attempt.item_ids}
    stopped = {item for item, outcome in latest.items() if outcome == Outcome.STOPPED}
    passed = sum(1 for item in facts.items if not _is_done(job, history, item) or item.id in stopped)
    aside = f" {counted(passed, 'item')} stopped or ran out of attempts, and will be taken again when a person asks."
    return Skip(Reason.IDLE, f"There is no new work.{aside if passed else ''}", passed_over=passed)


def _to_go_on_with(job: Job, history: History, ready: Sequence[Item]) -> tuple[Item, ...]:
    """Saved work serves only the items that it was for, so they try once more together, if they can still go alone."""
    last = next((each for each in reversed(history.attempts) if ready[0].id in each.item_ids), None)
    if not (job.is_agent and last and last.cause in CUT_OFF and "saved" in last.last) or out_of_attempts(job, 2):
        return ()
    same = tuple(item for item in ready if item.id in last.item_ids and history.item(item.id).failures == 1)
    return same if len(same) == len(last.item_ids) else ()


def _together(history: History, ready: Sequence[Item]) -> tuple[Item, ...]:
    """An item that has failed goes alone, so that it drags no other down. One that only got nothing harms no run."""
    left = Counter(item for attempt in history.attempts for item in attempt.last.get("left_open", ()))
    harmless = tuple(item for item in ready if history.item(item.id).failures <= left[item.id])
    return harmless if ready[0] in harmless else (ready[0],)


def is_pending(job: Job, history: History, tick: Tick, item: Item) -> bool:
    return not _is_done(job, history, item) and (tick.force or not out_of_attempts(job, history.item(item.id).failures))


def _is_done(job: Job, history: History, item: Item) -> bool:
    return history.item(item.id).done or was_delivered(job, history, "", [item])


def resting_items(job: Job, history: History, tick: Tick) -> set[str]:
    """Items inside their retry delay, or whose finished work is still on its way."""
    latest = {item: attempt for attempt in history.attempts for item in attempt.item_ids}
    return {
        item
        for item, attempt in latest.items()
        if attempt.is_unfinished or (next_try(job, attempt) > tick.now and not tick.force)
    }


def out_of_attempts(job: Job, failures: int) -> bool:
    return job.limits.attempts is not None and failures >= job.limits.attempts


def next_try(job: Job, attempt: Attempt) -> datetime:
    """The earliest time for another go. A lost run has already waited out its lease."""
    ended, request = time_of(attempt.last), attempt.request
    if request and request.record.get("follows") == attempt.id and not request.failures:
        return ended  # A person has asked for its delivery.
    if "retry_at" in attempt.last and time_of(attempt.last, "retry_at") > ended:
        return time_of(attempt.last, "retry_at")
    return ended + job.limits.retry_after if job.limits.retry_after and attempt.cause != Cause.LOST else ended
