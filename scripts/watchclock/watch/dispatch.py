"""Which workflows the watch starts again, because their tick is late. Every slot's tries count down."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from datetime import datetime, timedelta

from watchclock.base.outcomes import FINAL, Cause
from watchclock.job.slots import due_time
from watchclock.ledger.decision import next_try, out_of_attempts
from watchclock.ledger.watch_state import Dispatches
from watchclock.watch.facts import ActionsFacts, WatchedJob
from watchclock.watch.lateness import Unserved, is_resting
from watchclock.watch.workflows import runs_claude_ungated
from watchclock.workflow.workflow_file import Workflow

LATE = timedelta(hours=2)
TRIES = 3
APART = timedelta(hours=1)
# Unserved slots this close together share their tries. A daily job gets new ones each day, summer time or not.
_SHARED_WITHIN = timedelta(hours=23)


@dataclass
class DispatchPlan:
    counts: dict[str, Dispatches]  # To be stored before anything is dispatched.
    workflows: dict[str, list[str]] = field(default_factory=dict)  # Each file to start, with the jobs that need it.


def plan_dispatches(
    watched: Sequence[WatchedJob],
    late: Mapping[str, Unserved | None],
    counts: Mapping[str, Dispatches],
    actions: ActionsFacts,
    now: datetime,
) -> DispatchPlan:
    plan = DispatchPlan({each.name: counts[each.name] for each in watched if each.name in counts})
    for each in watched:
        waiting = late[each.name] or _due_retry(each, now)
        if waiting is None or now - waiting.since < LATE or not _still_in_time(each, now):
            continue
        workflow = next((workflow for workflow in each.workflows if _can_start(workflow, watched, actions)), None)
        slot, before = each.latest_slot(now - LATE), counts.get(each.name)
        goes_on = before is not None and before.slot >= waiting.slot and slot - before.slot < _SHARED_WITHIN
        tries = Dispatches(before.slot, before.count + 1, now) if before and goes_on else Dispatches(slot, 1, now)
        if workflow and tries.count <= TRIES and not (before and now - before.last < APART):
            plan.counts[each.name] = tries
            plan.workflows.setdefault(workflow.file_name, []).append(each.name)
    return plan


def _due_retry(watched: WatchedJob, now: datetime) -> Unserved | None:
    """The current slot, if it was tried and a tick would try it again or finish publishing it."""
    job, history = watched.job, watched.history
    last = history.last_attempt
    if not (last and watched.schedules and last.claim is history.latest_served) or is_resting(watched, now):
        return None
    slot = due_time(last.slot)
    hopeless = last.cause in {Cause.AUTH, Cause.BILLING} or out_of_attempts(job, history.failures(last))
    if slot is None or slot < watched.latest_slot(now) or last.outcome in FINAL or hopeless:
        return None
    return Unserved(slot, last.lease_until if last.is_open else next_try(job, last))


def _still_in_time(watched: WatchedJob, now: datetime) -> bool:
    window = watched.job.limits.start_within
    return window is None or now <= watched.latest_slot(now) + window


def _can_start(workflow: Workflow, watched: Sequence[WatchedJob], actions: ActionsFacts) -> bool:
    """Whether a dispatch would start it, and could not do any work twice.

    For a job with no schedule a dispatch is a slot of its own, and the late cron would bring another.
    """
    file = workflow.file_name
    if not workflow.dispatchable or actions.is_disabled(file) or any(run.is_active for run in actions.runs_of(file)):
        return False
    jobs = [each.job for each in watched if any(other is workflow for other in each.workflows)]
    return all(job.schedule for job in jobs) and not runs_claude_ungated(workflow)
