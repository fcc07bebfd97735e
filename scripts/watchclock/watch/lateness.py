"""Slots that no tick has served."""

from collections.abc import Iterator
from dataclasses import dataclass
from datetime import datetime, timedelta

from watchclock.base.finding import Finding, Status
from watchclock.base.outcomes import Cause
from watchclock.base.problem import Problem
from watchclock.base.times import iso, spoken_duration, spoken_time
from watchclock.ledger.decision import has_had_its_runs, is_past_its_end, next_try
from watchclock.ledger.pauses import pause_spans
from watchclock.ledger.records import time_of
from watchclock.ledger.tick import schedule_text
from watchclock.ledger.watch_state import Sight
from watchclock.watch.facts import ActionsFacts, WatchedJob
from watchclock.watch.findings import Said, over, trouble

_SECOND = timedelta(seconds=1)


@dataclass(frozen=True)
class Unserved:
    slot: datetime  # The first one, so that a frequent schedule does not renew its own grace.
    since: datetime  # From when a tick could have served it.


def sight_of(watched: WatchedJob, before: Sight | None, committed: datetime | None, now: datetime) -> Sight:
    """Since when the job has had its schedule. Each source can only be too late, so the earliest counts."""
    text, own = watched.schedule_text, schedule_text(watched.job)
    if before and before.schedule == text and before.since <= now:
        return before
    known = [time_of(record) for record in watched.history.records if own and record.get("schedule") == own][:1]
    if known and before is None:  # It ran before the watch came, so the slots before that are no news.
        return Sight(text, min(now, *known))
    if committed and committed <= now:
        known.append(committed)
    elif before is None and watched.history.first_seen:
        known.append(watched.history.first_seen)
    return Sight(text, min([now, *known]))


def is_resting(watched: WatchedJob, now: datetime) -> bool:
    """Paused, or past its end."""
    job, history = watched.job, watched.history
    return bool(history.pauses) or is_past_its_end(job, now) or has_had_its_runs(job, history)


def unserved(watched: WatchedJob, sight: Sight, now: datetime) -> Unserved | None:
    history, served = watched.history, watched.history.latest_served
    if not watched.schedules or is_resting(watched, now) or history.live(now):
        return None
    unchanged = served and watched.job.schedule and served.get("schedule") in {None, schedule_text(watched.job)}
    behind = [history.latest_due, None if unchanged else sight.since - _SECOND]
    if watched.job.schedule is None:  # Any start does the work of a job whose slots are only its workflow's crons.
        behind += [time_of(record) for record in history.records if record["type"] in {"claim", "idle"}][-1:]
    slot = _past_holidays(watched, watched.slot_after(max(filter(None, behind))))
    held_until = [time_of(record) for record in history.records if record["type"] == "resume"][-1:]
    if history.attempts and history.attempts[-1].cause == Cause.USAGE_LIMIT:
        held_until.append(next_try(watched.job, history.attempts[-1]))
    since = max([slot, *held_until])
    return Unserved(slot, since) if since <= now else None


def _past_holidays(watched: WatchedJob, slot: datetime) -> datetime:
    """No tick is expected for a slot inside `pause --until`, and none can serve a slot from before that one."""
    for start, end in pause_spans(watched.history, only_timed=True):
        if end and watched.slot_after(max(slot, start) - _SECOND) < end:
            slot = watched.slot_after(end - _SECOND)
    return slot


def watch_slots(
    watched: WatchedJob, late: Unserved | None, actions: ActionsFacts | None, now: datetime
) -> Iterator[Said]:
    job, limit = watched.job, watched.job.limits.overdue
    if late is None:
        yield over(watched.subject, now, "overdue", "never-started")
        return
    due = spoken_time(late.slot, job.zone)
    evidence = {"slot": iso(late.slot), "late_seconds": int((now - late.slot).total_seconds())}
    if limit is None or now - late.since < limit:
        until = f" It is overdue on {spoken_time(late.since + limit, job.zone)}." if limit else ""
        summary = f"{job.name} waits for a tick to run the slot due {due}.{until}"
        yield Finding("slot", Status.WAITING, summary, {"job": job.name, **evidence})
        return
    ever = watched.history.attempts or watched.history.latest_served or watched.history.snapshot
    remedy, link = _remedy(watched, late, actions)
    problem = Problem(
        watched.subject,
        "overdue" if ever else "never-started",
        title=f"{job.name} is overdue" if ever else f"{job.name} has never started",
        summary=f"No tick has run the slot due {due}, {spoken_duration(now - late.slot)} ago, or any later slot.",
        remedy=f"{remedy} To stop the job for now, run `watchclock pause {job.name}`.",
        issue_remedy=remedy,
        at=now,
        link=link,
        related=watched.related,
    )
    yield from trouble(problem, Status.FAILED, **evidence)


def _remedy(watched: WatchedJob, late: Unserved, actions: ActionsFacts | None) -> tuple[str, str]:
    files = [workflow.file_name for workflow in watched.workflows]
    if not files:
        return "No workflow starts it: add one, or check the scheduler that does, and that it uses this ledger.", ""
    if actions and (disabled := next(filter(actions.is_disabled, files), None)):
        return f"Its workflow is disabled: enable it on the Actions tab, or run `gh workflow enable {disabled}`.", ""
    runs = [run for run in (actions.runs if actions else ()) if run.workflow in files and run.started >= late.since]
    if run := next((run for run in runs if run.conclusion), None):
        return f"{run.workflow} ran ({run.conclusion}) and worked on no slot: read that run's log.", run.url
    return f"Check that {', '.join(files)} is on the default branch with a cron, and press Run workflow.", ""
