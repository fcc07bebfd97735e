"""Runaways that a ledger shows: extra runs, a jump in cost, spend on idle days, and budgets that are nearly gone."""

import statistics
from collections.abc import Iterator, Sequence
from datetime import UTC, datetime, timedelta, tzinfo

from watchclock.base.outcomes import Outcome
from watchclock.base.problem import Problem
from watchclock.base.times import spoken_time
from watchclock.base.words import counted
from watchclock.job.limits import Limits
from watchclock.job.slots import due_time
from watchclock.ledger.budget import Budget, budgets, period_start
from watchclock.ledger.health import REPOSITORY
from watchclock.ledger.history import History
from watchclock.ledger.records import time_of
from watchclock.watch.facts import DAY, WatchedJob
from watchclock.watch.findings import Said, over, trouble

EXTRA_RUNS = 8  # In a day, beside a schedule's own.
EVENT_RUNS = 15  # In a day, for a job with no schedule.
JUMP = 3  # Times what is usual.
JUMP_USD = 1.0
JUMP_NEWS = 8 * DAY  # How long the last run's jump is reported, if no run follows it.
USUAL_RUNS = range(3, 20)  # How many earlier runs tell what is usual.
IDLE_USD = 0.25
NEARLY = 0.8

RUNAWAY, COST_JUMP, IDLE_SPEND, BUDGET = "runaway", "cost-jump", "idle-spend", "budget-80"


def watch_spend(watched: WatchedJob, now: datetime) -> Iterator[Said]:
    yield over(watched.subject, now, RUNAWAY, COST_JUMP, IDLE_SPEND)
    if problem := _extra_runs(watched, now) or _idle_spend(watched, now):
        yield from trouble(problem, runs=problem.runs, cost_usd=problem.cost_usd)
    if problem := _cost_jump(watched, now):
        yield from trouble(problem, cost_usd=problem.cost_usd)
    if watched.job.is_agent and "budget" not in watched.history.pauses:
        yield from _budgets(watched.subject, watched.name, watched.job.limits, [watched.history], watched.job.zone, now)


def watch_shared_budget(limits: Limits, histories: Sequence[History], now: datetime) -> Iterator[Said]:
    if not any("shared-budget" in history.pauses for history in histories):
        yield from _budgets(REPOSITORY, "the repository", limits, histories, UTC, now)


def _unscheduled(history: History) -> list[tuple[datetime, float]]:
    """Runs that served no slot of a schedule. A slot's own runs are bounded by its attempts."""
    claimed = [(attempt.started, attempt.cost_usd) for attempt in history.attempts if not due_time(attempt.slot)]
    unasked = (record for record in history.outside if not record.get("preview"))
    return claimed + [(time_of(record), record.get("cost_usd", 0.0)) for record in unasked]


def _extra_runs(watched: WatchedJob, now: datetime) -> Problem | None:
    runs = _unscheduled(watched.history)
    by_day = [[cost for at, cost in runs if (now - at) // DAY == days_ago] for days_ago in range(15)]
    today, usual = by_day[0], statistics.median(map(len, by_day[1:]))
    if len(today) < max(EXTRA_RUNS if watched.schedules else EVENT_RUNS, JUMP * usual):
        return None
    beyond = "that its schedule does not explain" if watched.schedules else "which is far more than usual"
    return Problem(
        watched.subject,
        RUNAWAY,
        title=f"{watched.name} runs far too often",
        summary=f"In 24 hours it had {len(today)} runs for ${sum(today):.2f}, {beyond}.",
        remedy=f"Disable its workflow on the Actions tab, or run `watchclock pause {watched.name}`. "
        "Then find what starts it: often a bot's comment or push. "
        "`limits.usd_per_day` limits the cost.",
        at=now,
        link=watched.history.attempts[-1].run.get("url", "") if watched.history.attempts else "",
        runs=len(today),
        cost_usd=round(sum(today), 6),
    )


def _cost_jump(watched: WatchedJob, now: datetime) -> Problem | None:
    history = watched.history
    # A reservation is not a cost, and a run that had nothing to do says nothing about what work costs.
    runs = [
        (attempt.started, attempt.cost_usd, attempt.run.get("url", ""))
        for attempt in history.attempts
        if attempt.outcome != Outcome.EMPTY and any(each.get("cost_source") == "reported" for each in attempt.settles)
    ]
    runs += [(time_of(each), each.get("cost_usd", 0.0), each.get("run", {}).get("url", "")) for each in history.outside]
    runs = sorted(run for run in runs if run[1])
    recent = [run for run in runs if now - run[0] < DAY] or [run for run in runs[-1:] if now - run[0] < JUMP_NEWS]
    earlier = [cost for _, cost, _ in runs[: len(runs) - len(recent)]][-USUAL_RUNS.stop :]
    if len(earlier) < USUAL_RUNS.start:  # A young job is compared with all its other runs.
        earlier = sorted(cost for _, cost, _ in runs)[:-1]
    if not recent or len(earlier) < USUAL_RUNS.start:
        return None
    (at, cost, url), usual = max(recent, key=lambda run: run[1]), statistics.median(earlier)
    if cost < max(JUMP * usual, usual + JUMP_USD):
        return None
    return Problem(
        watched.subject,
        COST_JUMP,
        title=f"{watched.name} costs much more than usual",
        summary=f"The run of {spoken_time(at, watched.job.zone)} cost ${cost:.2f}, where ${usual:.2f} is usual.",
        remedy="Look at what it read and how many turns it took. `limits.usd_per_run` limits a run's cost.",
        at=now,
        link=url,
        cost_usd=cost,
        remind=False,
    )


def _idle_spend(watched: WatchedJob, now: datetime) -> Problem | None:
    """Money that went, today or yesterday, on a day with no work for the job."""
    history, zone = watched.history, watched.job.zone
    today = period_start("day", now, zone)
    for start in (today, today - DAY):
        attempts = [attempt for attempt in history.attempts if start <= attempt.started < start + DAY]
        if any(attempt.outcome != Outcome.EMPTY for attempt in attempts):
            continue
        was_idle = any(each["type"] == "idle" and start <= time_of(each) < start + DAY for each in history.records)
        no_slot = bool(watched.schedules) and watched.slot_after(start - timedelta(seconds=1)) >= start + DAY
        costs = [cost for at, cost in _unscheduled(history) if start <= at < start + DAY]
        if (was_idle or no_slot) and sum(costs) >= IDLE_USD:
            day = f"{start:%a} {start.day} {start:%b}"
            return Problem(
                watched.subject,
                IDLE_SPEND,
                title=f"{watched.name} spends money on idle days",
                summary=f"It had no work on {day}, yet {counted(len(costs), 'run')} cost ${sum(costs):.2f}.",
                remedy="Find what starts it outside its schedule, and run that through the gate too.",
                at=now,
                runs=len(costs),
                cost_usd=round(sum(costs), 6),
                remind=False,
            )
    return None


def _budgets(
    subject: str, name: str, limits: Limits, histories: Sequence[History], zone: tzinfo, now: datetime
) -> Iterator[Said]:
    # A run in progress has reserved its most, and will probably cost less.
    held = sum(live.cost_usd for history in histories if (live := history.live(now)))
    spent = [
        Budget(each.period, each.cap, round(each.spent - held, 6)) for each in budgets(limits, histories, now, zone)
    ]
    if budget := next(filter(_is_nearly_spent, spent), None):
        problem = Problem(
            subject,
            BUDGET,
            title=f"{name} has spent {'all' if budget.is_spent else f'{NEARLY:.0%}'} of its budget",
            summary=f"It has spent {budget}. At the limit, work pauses until the next {budget.period}.",
            remedy=f"Raise `limits.usd_per_{budget.period}`, or run less often.",
            at=now,
            cost_usd=budget.spent,
            remind=False,
        )
        yield from trouble(problem, spent_usd=budget.spent, budget_usd=budget.cap, period=budget.period)
        return
    # It takes a calm day to end it. Otherwise a job that always comes close would alert twice a day.
    since_yesterday = budgets(limits, histories, now - DAY, zone)
    if not any(_is_nearly_spent(each) for each in since_yesterday if each.period == "day"):
        yield over(subject, now, BUDGET)


def _is_nearly_spent(budget: Budget) -> bool:
    return budget.spent > 0 and budget.spent >= round(NEARLY * budget.cap, 6)
