"""What a job's ledger says is wrong, and what is right again. Gate, settle and watch all ask here, so they agree."""

from dataclasses import dataclass, replace
from datetime import datetime, timedelta

from watchclock.base.outcomes import FINAL, FREE, GOOD, Cause, Outcome
from watchclock.base.problem import Problem, Recovery
from watchclock.base.times import spoken_duration, spoken_time
from watchclock.job.job_file import Job
from watchclock.job.slots import due_time
from watchclock.ledger import tick_errors
from watchclock.ledger.clock import clock_error
from watchclock.ledger.decision import next_try, out_of_attempts
from watchclock.ledger.history import Attempt, History
from watchclock.ledger.item_trouble import cause_in, episode_key, episodes, has_own_items, is_bad, is_stopped
from watchclock.ledger.loss import loss_news
from watchclock.ledger.record_types import Pause
from watchclock.ledger.records import Record, time_of
from watchclock.ledger.source_warnings import warning_health

REPOSITORY = "repository"
# An item's issue stays open until the item is delivered, but is raised anew only for this long.
_ITEM_NEWS = timedelta(days=8)
_RESUME = "Run `watchclock resume {job}`."
_RESUME_ON_ISSUE = "Close this issue, or run `watchclock resume {job}`."
_ENDS_BY_ITSELF = "Nothing: the job resumes by itself. To resume sooner, close this issue."
_BUDGET = "Raise the limit, or wait: the job resumes in the next day or month."
_PAUSES = {
    "breaker": ("paused-breaker", "paused itself after failing", _RESUME),
    "manual": ("paused-manual", "is paused", _RESUME),
    "switch": ("paused-switch", "is stopped by the kill switch", "Unset WATCHCLOCK_PAUSED to resume the jobs."),
    "budget": ("paused-budget", "has spent its budget", _BUDGET),
    "shared-budget": ("paused-budget", "have spent their budget", _BUDGET),
    "runs": ("ended", "has ended", "Remove its workflow, or raise `limits.runs`."),
    "until": ("ended", "has ended", "Remove its workflow, or move `limits.until`."),
}
_TITLES: dict[str | None, str] = {
    Cause.AUTH: "cannot sign in to Claude",
    Cause.BILLING: "has no credit for Claude",
    Cause.API_ERROR: "got errors from Claude's API",
    Cause.MAX_TURNS: "ran out of turns",
    Cause.BUDGET: "ran out of budget in a run",
    Cause.INTERRUPTED: "was cut off",
    Cause.DENIED: "lacks a permission",
    Cause.BACKGROUND: "left work in the background",
    Cause.NOT_STARTED: "did not start",
    Cause.MCP_FAILED: "cannot start an MCP server",
    Cause.GUARD_OFF: "ran without its guard",
    Cause.SANDBOX_OFF: "has no working sandbox",
    Cause.COMMAND_FAILED: "has a failing command",
    Cause.PUBLISH_FAILED: "cannot publish its work",
    Cause.LOST: "never reported the end of its run",
}


@dataclass
class Health:
    problems: list[Problem]
    recoveries: list[Recovery]


def subject_of(name: str) -> str:
    return f"job:{name}"


def cause_words(cause: str | None) -> str:
    """What a job with this cause did, as in "nightly ran out of turns"."""
    return _TITLES.get(cause, "did not deliver what it promised")


def pause_cause(why: str) -> str:
    return _PAUSES.get(why, _PAUSES["manual"])[0]


def assess(job: Job, history: History, now: datetime) -> Health:
    settled = [attempt for attempt in history.attempts if attempt.settles and not history.leaves_later_trouble(attempt)]
    item_problems, item_recoveries = _item_trouble(job, history, now)
    passed_over, corrected = warning_health(job, history, subject_of(job.name), now)
    losses, old_losses = loss_news(subject_of(job.name), job.name, history, now)
    error = tick_errors.standing_problem(subject_of(job.name), job.name, history) or _clock(job, history, now)
    problems = [
        *(_pause(job, record, settled, now) for record in history.pauses.values()),
        *filter(None, (_failure(job, history, settled, now), _long_wait(job, history, now), _late(job, history))),
        *filter(None, [error]),
        *item_problems,
        *losses,
        *passed_over,
    ]
    problems = [replace(problem, zone=job.zone.key) for problem in problems]
    return Health(problems, [*_recoveries(job, history, settled, now), *item_recoveries, *corrected, *old_losses])


def _pause(job: Job, record: Pause, settled: list[Attempt], now: datetime) -> Problem:
    why = record.get("why", "manual")
    cause, title, remedy = _PAUSES.get(why, _PAUSES["manual"])
    shared = why == "shared-budget"
    problem = Problem(
        subject=REPOSITORY if shared else subject_of(job.name),
        cause=cause,
        title=f"{'the jobs' if shared else job.name} {title}",
        summary=record.get("note", "The job is paused."),
        remedy=remedy.format(job=job.name),
        at=time_of(record),
        remind=why == "breaker",
        issue_remedy=_RESUME_ON_ISSUE.format(job=job.name) if remedy == _RESUME else "",
    )
    if "until" in record:
        return replace(problem, issue_remedy=_ENDS_BY_ITSELF)
    if why != "breaker" or not settled:
        return problem
    from watchclock.ledger.next_step import remedy_of

    last = _told(job, _since_good(settled) or settled[-1:], "")
    fix = f"{remedy} Then: " if (remedy := remedy_of(settled[-1])) else ""
    return replace(
        last,
        cause=cause,
        title=problem.title,
        summary=f"{problem.summary} {last.summary}",
        remedy=fix + problem.remedy,
        issue_remedy=fix + problem.issue_remedy,
        at=min(problem.at, now),
    )


def _failure(job: Job, history: History, settled: list[Attempt], now: datetime) -> Problem | None:
    """The trouble since the last good run. Items have their own, unless it is the account's."""
    # A revision that fails says so on its pull request, and one that succeeds has done no slot's work.
    bad = _since_good([a for a in settled if "revises" not in a.claim or (a is settled[-1] and a.is_free)])
    if not bad:
        return None
    last = bad[-1].settles[-1]
    if last.get("cause") in {Cause.AUTH, Cause.BILLING} or (bad[-1].is_free and bad[-1].cause not in FREE):
        return _told(job, [attempt for attempt in bad if attempt.cause == last["cause"]] or bad, last["cause"])
    bad = [attempt for attempt in bad if not has_own_items(job, attempt) and is_bad(attempt.settles[-1])]
    if "breaker" in history.pauses or not _need_a_person(job, history, bad, now):
        return None
    return _told(job, bad, cause_in(bad[-1].settles[-1]))


def _item_trouble(job: Job, history: History, now: datetime) -> tuple[list[Problem], list[Recovery]]:
    problems, recovered = [], set()
    for key, attempts in episodes(job, history).items():
        if not attempts:
            recovered.add(key)
        elif (
            "breaker" not in history.pauses
            and now - time_of(attempts[-1].last) < _ITEM_NEWS
            and _need_a_person(job, history, attempts, now)
        ):
            problems.append(_told(job, attempts, key))
    if (last := history.last_attempt) and last.outcome in GOOD:  # With no ledger, that is all there is.
        recovered |= {episode_key(cause, item) for cause in (*Cause, "stopped") for item in last.item_ids}
    return problems, [Recovery(subject_of(job.name), now, frozenset(recovered))]


def _need_a_person(job: Job, history: History, attempts: list[Attempt], now: datetime) -> bool:
    """What a person asked for has its own attempts. Until they are used, the failures before it are no news."""
    request = attempts[-1].request if attempts else None
    if request and request.is_open:
        return job.limits.overdue is not None and now > next_try(job, attempts[-1]) + job.limits.overdue
    return any(_is_over(job, history, attempt, now) for attempt in attempts)


def _is_over(job: Job, history: History, attempt: Attempt, now: datetime) -> bool:
    """Whether no retry will follow a failure: attempts ran out, or its slot ended."""
    if attempt.outcome == Outcome.STOPPED or out_of_attempts(job, history.failures(attempt)):
        return True
    if history.live(now):
        return False  # That run may yet put it right, and an issue that closes within minutes is noise.
    if job.limits.overdue and now > next_try(job, attempt) + job.limits.overdue and _is_latest(history, attempt):
        return True  # No tick has come to try it again.
    if due := due_time(attempt.slot):
        too_late = job.limits.start_within is not None and now > due + job.limits.start_within
        return too_late or (history.latest_due or due) > due or bool(job.schedule and job.schedule.latest(now) > due)
    return not has_own_items(job, attempt) and history.attempts[-1].slot != attempt.slot


def _is_latest(history: History, attempt: Attempt) -> bool:
    return not due_time(attempt.slot) or history.in_slot(attempt.slot)[-1] is attempt


def current_wait(history: History) -> list[Record]:
    """The records of the wait that is still going on, newest first."""
    waits: list[Record] = []
    for record in reversed(history.records):
        if record.get("outcome") == Outcome.WAITING or (record["type"] == "idle" and record.get("why") in _WAITS):
            waits.append(record)
        elif record["type"] in {"settle", "idle"}:
            break
    return waits


def _long_wait(job: Job, history: History, now: datetime) -> Problem | None:
    waits = current_wait(history)
    if not waits or job.limits.max_wait is None or (waited := now - time_of(waits[-1])) <= job.limits.max_wait:
        return None
    why = waits[0].get("why") or waits[0].get("cause")
    cause = why if why in _WAITS else "waiting"
    what, remedy = _WAITS.get(cause) or ("its work to appear", waits[0].get("remedy", "Look at the last run."))
    summary = f"The job has waited since {spoken_time(time_of(waits[-1]), job.zone)} for {what}."
    title = f"{job.name} has waited for more than {spoken_duration(min(waited, job.limits.max_wait))}"
    return Problem(subject_of(job.name), cause, title, summary, remedy, now, remind=cause != "open-prs")


_WAITS = {
    "open-prs": ("a person to review its pull requests", "Merge or close them, or raise `limits.open_prs`."),
    "usage-limit": (
        "Claude's usage limit to reset",
        "Run less often, or use a plan or an API key with a higher limit.",
    ),
}


def _clock(job: Job, history: History, now: datetime) -> Problem | None:
    """The error with which the next tick will end."""
    if (error := clock_error(job.name, history)) is None:
        return None
    title = f"{job.name} ends with an error"
    return Problem(subject_of(job.name), tick_errors.CAUSE, title, error.fault, error.remedy, now)


def _late(job: Job, history: History) -> Problem | None:
    served, due = history.latest_served, history.latest_due
    if not (served and due and history.late_slot):
        return None
    summary = f"No tick came within `limits.start_within` of the slot due {spoken_time(due, job.zone)}."
    remedy = "Add backup crons soon after the slot, or allow a later start. To do the work now, "
    problem = Problem(subject_of(job.name), "late", f"{job.name} was started too late", summary, "", time_of(served))
    return replace(
        problem, remedy=f"{remedy}run `watchclock retry {job.name}`.", issue_remedy=f"{remedy}comment `/retry` here."
    )


def _recoveries(job: Job, history: History, settled: list[Attempt], now: datetime) -> list[Recovery]:
    subject = subject_of(job.name)
    recoveries = [Recovery(subject, now, frozenset(cause for cause, _, _ in _PAUSES.values()))]
    if any(record.get("why") == "shared-budget" for record in history.records):
        recoveries.append(Recovery(REPOSITORY, now, frozenset({"paused-budget"})))
    if history.records and not tick_errors.standing_error(history):
        recoveries.append(Recovery(subject, time_of(history.records[-1]), frozenset({tick_errors.CAUSE})))
    if served := history.latest_served:
        recoveries.append(
            Recovery(subject, time_of(served), frozenset({"overdue", "never-started", "late", *_WAITS} - FREE))
        )
    if settled and not settled[-1].is_open:
        last, causes = settled[-1], set[str]()
        if not (last.is_free or last.cause in {Cause.LOST, Cause.NOT_STARTED, Cause.API_ERROR, Cause.INTERRUPTED}):
            causes |= FREE  # The run got through to the model, however it went from there.
            causes |= {Cause.SANDBOX_OFF} - {last.cause}
        if last.outcome in FINAL and "revises" not in last.claim:
            causes |= {*Cause, "stopped", "waiting", "open-prs"}
        recoveries.append(Recovery(subject, time_of(last.last), frozenset(map(str, causes)), last.run.get("url", "")))
    return recoveries


def _told(job: Job, attempts: list[Attempt], cause: str) -> Problem:
    from watchclock.ledger.next_step import in_a_terminal, on_the_page

    last, settle = attempts[-1], attempts[-1].settles[-1]
    due = due_time(last.slot)
    run = f"The run due {spoken_time(due, job.zone)}" if due else f"The run of {spoken_time(last.started, job.zone)}"
    items = dict.fromkeys(label for attempt in attempts[-20:] for label in attempt.item_labels)
    on_items = f" on {', '.join(items)}" if items else ""
    ended = "stopped for a person" if is_stopped(settle) else "did not deliver"
    title = "needs a person" if is_stopped(settle) else cause_words(settle.get("cause"))
    return Problem(
        subject=subject_of(job.name),
        cause=cause,
        title=f"{job.name} {title}",
        summary=f"{run}{on_items} {ended}. {settle.get('summary', '')} {settle.get('saved', '')}".strip(),
        remedy=in_a_terminal(job, last),
        issue_remedy=on_the_page(job, last),
        at=time_of(settle),
        detail=settle.get("detail", ""),
        link=last.run.get("url", ""),
        runs=len(attempts),
        cost_usd=round(sum(attempt.cost_usd for attempt in attempts), 6),
    )


def _since_good(settled: list[Attempt]) -> list[Attempt]:
    good = [number for number, attempt in enumerate(settled, 1) if attempt.outcome in GOOD]
    return settled[max(good, default=0) :]
