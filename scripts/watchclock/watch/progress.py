"""Jobs that are not getting anywhere: failed or paused, with nothing to show, or waiting on a person."""

import itertools
from collections.abc import Iterator, Sequence
from dataclasses import replace
from datetime import datetime

from watchclock.base.finding import Finding, Status
from watchclock.base.outcomes import FINAL, Cause, Outcome, Reason
from watchclock.base.problem import Problem
from watchclock.base.times import spoken_duration, spoken_time
from watchclock.base.words import counted
from watchclock.job.limits import Limits
from watchclock.ledger import health
from watchclock.ledger.decision import Facts, Skip, decide
from watchclock.ledger.history import HELD, History
from watchclock.ledger.records import new_record, time_of
from watchclock.ledger.tick import Tick
from watchclock.watch.facts import OpenPull, WatchedJob
from watchclock.watch.findings import Said, finding_of, over, trouble

STREAK = 7
# Not plain `open-prs`: every tick that serves a slot resolves that, whatever the age of the pull requests.
OLD_PULLS = "open-prs:old"
ON_PURPOSE = frozenset({"paused-manual", "paused-switch", "ended"})
_STREAKS: dict[str | None, tuple[str, str]] = {
    Outcome.EMPTY: ("found nothing to do", "Give it a `when`, so that empty runs cost nothing, or check its prompt."),
    Outcome.UNVERIFIED: ("proved nothing", "Give it `publish` or `expect`, so that its work is checked."),
}


def watch_ledger(watched: WatchedJob, now: datetime) -> Iterator[Said]:
    """What gate and settle would say. The watch says it too, for the times when they could not."""
    state = health.assess(watched.job, watched.history, now)
    for problem in state.problems:
        yield from trouble(problem, Status.WAITING if problem.cause in ON_PURPOSE else Status.FAILED, job=watched.name)
    # The closed issue is the only record of that resume, so it must not hear of a recovery before the gate has read it.
    kept = {health.pause_cause(why) for why in HELD if watched.resuming}
    yield from (each._replace(causes=each.causes and each.causes - kept) for each in state.recoveries)


def unrecorded_pauses(watched: WatchedJob, now: datetime, *, switched_off: bool) -> list[Problem]:
    """The pause that the job's next tick will find and record. Only that tick can raise and end its alert."""
    job, history = watched.job, watched.history
    tick = Tick(now, "", switched_off=switched_off)
    skip = decide(job, history, tick, "", Facts(Limits(), other_jobs=(), open_prs=0, items=()))
    if not isinstance(skip, Skip) or skip.reason is not Reason.PAUSED or skip.why in {*history.pauses, "breaker"}:
        return []
    pause = new_record("pause", now, why=skip.why, note=skip.sentence)
    return health.assess(job, History([pause]), now).problems


def watch_pauses(watched: WatchedJob, now: datetime, *, switched_off: bool) -> Iterator[Said]:
    for problem in unrecorded_pauses(watched, now, switched_off=switched_off):
        yield finding_of(problem, Status.WAITING, job=watched.name)


def standing_of(watched: WatchedJob, now: datetime) -> Finding:
    """The line for a job about which no watcher has anything to say."""
    job, history = watched.job, watched.history
    last = history.last_attempt
    newest = next((record for record in reversed(history.records) if record["type"] in {"idle", "settle"}), None)
    status = Status.OK
    if last and last.is_live(now):
        words = f"has been running since {spoken_time(last.started, job.zone)}"
    elif watched.resuming:
        words = "resumes at its next tick, because its pause has ended"
    elif newest and newest["type"] == "idle":
        status = Status.WAITING if newest.get("why") else Status.OK
        words = f"is waiting ({newest['why']})" if newest.get("why") else "is idle"
    elif last:
        status = Status.OK if last.outcome in FINAL else Status.WAITING
        cause = f" ({last.cause})" if last.cause and status is Status.WAITING else ""
        words = f"last ended as {last.outcome}{cause} on {spoken_time(time_of(last.last), job.zone)}"
        words += ", until the limit resets" if last.cause == Cause.USAGE_LIMIT else ""
    else:
        words = "has had no run yet"
    return Finding("job", status, f"{job.name} {words}.", {"job": job.name})


def watch_streak(watched: WatchedJob, now: datetime) -> Iterator[Said]:
    yield over(watched.subject, now, "streak")
    ended = (attempt for attempt in reversed(watched.history.attempts) if attempt.outcome in FINAL)
    streak = list(itertools.takewhile(lambda attempt: attempt.outcome in _STREAKS, ended))
    if len(streak) < STREAK or watched.history.pauses:
        return
    words, remedy = _STREAKS[streak[0].outcome]
    outcomes = " or ".join(sorted({str(attempt.outcome) for attempt in streak}))
    problem = Problem(
        watched.subject,
        "streak",
        title=f"{watched.name} has {words} for {len(streak)} runs in a row",
        summary=f"Every run since {spoken_time(streak[-1].started, watched.job.zone)} ended as {outcomes}.",
        remedy=remedy,
        at=now,
        link=streak[0].run.get("url", ""),
        runs=len(streak),
        cost_usd=round(sum(attempt.cost_usd for attempt in streak), 6),
        remind=False,
        related=watched.related,
    )
    yield from trouble(problem, runs=len(streak))


def _own_pulls(watched: WatchedJob, pulls: Sequence[OpenPull]) -> Iterator[OpenPull]:
    """By their marker or, since a person may rewrite the description, by the ledger's links."""
    published = {link: time_of(each) for each in reversed(watched.history.records) for link in each.get("links", ())}
    for pull in pulls:
        if pull.url in published:
            yield replace(pull, opened=min(pull.opened, published[pull.url]))
        elif watched.name in pull.jobs:
            yield pull


def watch_pulls(watched: WatchedJob, pulls: Sequence[OpenPull], now: datetime, *, told: bool) -> Iterator[Said]:
    """`told`: the job's ledger already shows a long wait for its pull requests, and that has the issue."""
    limit = watched.job.limits.max_wait
    old = [pull for pull in _own_pulls(watched, pulls) if limit and now - pull.opened > limit]
    if not old:
        yield over(watched.subject, now, OLD_PULLS)
        return
    old.sort(key=lambda pull: pull.opened)
    problem = Problem(
        watched.subject,
        OLD_PULLS,
        title=f"{watched.name} has {counted(len(old), 'pull request')} waiting for a person",
        summary=f"Still open after up to {spoken_duration(now - old[0].opened)}: "
        f"{', '.join(f'#{pull.number}' for pull in old[:20])}.",
        remedy="Merge or close them, or raise `limits.max_wait`.",
        at=now,
        link=old[0].url,
        remind=False,
    )
    yield finding_of(problem, pulls=[pull.number for pull in old])
    if not told:
        yield problem
