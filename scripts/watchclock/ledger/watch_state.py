"""What the watch remembers between rounds. Every gate reads it too, so this module imports little."""

import json
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from datetime import datetime, timedelta
from typing import Any

from watchclock.base.errors import CannotLook
from watchclock.base.problem import Problem
from watchclock.base.times import CLOCK_SKEW, YEARS, iso, spoken_duration, spoken_time

FORMAT = 1
SUBJECT = "watch"
QUIET = "quiet"
# GitHub's crons have come 19 hours late.
QUIET_AFTER = timedelta(hours=36)


@dataclass(frozen=True)
class Sight:
    """A job's schedule, and the earliest time at which it is known to have had it."""

    schedule: str
    since: datetime


@dataclass(frozen=True)
class Dispatches:
    slot: datetime
    count: int
    last: datetime


@dataclass(frozen=True)
class WatchState:
    last_run: datetime | None = None
    next_due: datetime | None = None  # None: nobody expects the watch again.
    workflow: str = ""  # The file that starts it.
    sights: Mapping[str, Sight] = field(default_factory=dict)  # By job.
    dispatches: Mapping[str, Dispatches] = field(default_factory=dict)  # By job.
    unknown_since: Mapping[str, datetime] = field(default_factory=dict)  # By subject.
    subjects: Mapping[str, datetime] = field(default_factory=dict)  # When each was last there, to notice its removal.
    # By job: the slot of its `missed` alert, for `/retry`.
    missed: Mapping[str, datetime] = field(default_factory=dict)


def encode(state: WatchState) -> bytes:
    def plain(value: object) -> object:
        return iso(value) if isinstance(value, datetime) else vars(value)

    fields = {name: value for name, value in vars(state).items() if value or name != "missed"}
    return json.dumps({"v": FORMAT, **fields}, default=plain, indent=1).encode() + b"\n"


def parse(data: bytes, now: datetime | None = None) -> WatchState:
    """A damaged page reads as an empty one: the next round rebuilds it. A newer one raises, so that it is kept."""
    try:
        page = json.loads(data)
        if page["v"] > FORMAT:
            fault = f"The watch's state has format {page['v']}, and this release reads {FORMAT}."
            raise CannotLook(fault, "Upgrade watchclock.")
        return _as_of(_state_in(page), now) if now else _state_in(page)
    except (ValueError, TypeError, KeyError, AttributeError, OverflowError, RecursionError):
        return WatchState()


def _as_of(state: WatchState, now: datetime) -> WatchState:
    """A round by a clock that was ahead must not hold back the rounds after it."""
    return replace(
        state,
        dispatches={job: each for job, each in state.dispatches.items() if each.last <= now + CLOCK_SKEW},
        subjects={subject: min(at, now) for subject, at in state.subjects.items()},
    )


def _state_in(page: dict[str, Any]) -> WatchState:
    return WatchState(
        last_run=_time(page["last_run"]) if page["last_run"] else None,
        next_due=_time(page["next_due"]) if page["next_due"] else None,
        workflow=str(page["workflow"]),
        sights={job: Sight(str(each["schedule"]), _time(each["since"])) for job, each in page["sights"].items()},
        dispatches={
            job: Dispatches(_time(each["slot"]), int(each["count"]), _time(each["last"]))
            for job, each in page["dispatches"].items()
        },
        unknown_since={subject: _time(at) for subject, at in page["unknown_since"].items()},
        subjects={subject: _time(at) for subject, at in page["subjects"].items()},
        missed={job: _time(at) for job, at in page.get("missed", {}).items()},
    )


def _time(text: str) -> datetime:
    at = datetime.fromisoformat(text)
    if at.tzinfo is None or at.year not in YEARS:
        raise ValueError(text)
    return at


def missed_slot(data: bytes, job: str) -> str | None:
    """The slot that the job's `missed` alert names. It never raises."""
    try:
        due = parse(data).missed.get(job)
    except CannotLook:
        return None
    return iso(due) if due else None


def quiet_problem(data: bytes, now: datetime) -> Problem | None:
    """Whether the watch has missed its own schedule by more than a late cron explains. It never raises."""
    try:
        state = parse(data)
    except CannotLook:
        return None
    if state.last_run is None or state.next_due is None or now <= state.next_due + QUIET_AFTER:
        return None
    start = f"that the workflow {state.workflow} is enabled and passes" if state.workflow else "what starts it"
    return Problem(
        SUBJECT,
        QUIET,
        title="the watch has stopped running",
        summary=f"The watch last ran on {spoken_time(state.last_run)}, {spoken_duration(now - state.last_run)} ago. "
        "Until it runs again, nobody notices a job that stops.",
        remedy=f"Check {start}; its next run closes this issue. If you removed it on purpose, close this issue.",
        at=now,
    )
