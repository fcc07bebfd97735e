"""Runs that should have ended long ago."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from datetime import datetime, timedelta

from watchclock.base.finding import Finding, Status
from watchclock.base.outcomes import Cause
from watchclock.base.problem import Problem
from watchclock.base.times import iso, spoken_duration, spoken_time
from watchclock.ledger.gate_records import LEASE_MARGIN, LONGEST_RUN, lease_length
from watchclock.watch.facts import ActionsFacts, WatchedJob, WorkflowRun, workflow_subject
from watchclock.watch.findings import Said, finding_of, over, trouble
from watchclock.workflow.workflow_file import Workflow, text_of

STUCK = "stuck"
SHORTEST_STALL = timedelta(hours=2)
_CANCEL = "Cancel the run, or let the watch do so with its `cancel` option."


def overrun(watched: WatchedJob, actions: ActionsFacts | None, now: datetime) -> WorkflowRun | None:
    """The workflow run that is still going although its claim has expired. A later re-run of it is not that."""
    last = watched.history.last_attempt
    if not (actions and last and last.is_open) or last.is_live(now):
        return None
    same = (run for run in actions.runs if run.id == last.run.get("id") and run.started < last.lease_until)
    return next((run for run in same if run.is_active), None)


def watch_claim(watched: WatchedJob, actions: ActionsFacts | None, now: datetime) -> Iterator[Said]:
    """A stuck run ends as a lost one, so both share an issue. The job's next good run closes it."""
    last = watched.history.last_attempt
    if last is None or not last.is_open or last.is_live(now):
        return
    zone, running = watched.job.zone, overrun(watched, actions, now) is not None
    began = f"The run of {spoken_time(last.started, zone)} had until {spoken_time(last.lease_until, zone)}"
    booked = f" ${last.cost_usd:.2f} is counted as its cost." if last.cost_usd else ""
    problem = Problem(
        watched.subject,
        Cause.LOST.value,
        title=f"{watched.name} is stuck" if running else f"{watched.name} was lost while it ran",
        summary=f"{began}, and {'is still going' if running else 'never settled'}.{booked}",
        remedy=f"{_CANCEL if running else 'Read its log, if it left one.'} The next tick finishes or retries the work.",
        at=last.lease_until,
        link=last.run.get("url", ""),
        runs=1,
        cost_usd=last.cost_usd,
    )
    finding = finding_of(problem, slot=last.slot, lease_until=iso(last.lease_until), cost_usd=last.cost_usd)
    yield replace(finding, check=STUCK) if running else finding
    yield problem


def stalled_runs(
    workflow: Workflow, watched: Sequence[WatchedJob], actions: ActionsFacts, now: datetime
) -> list[WorkflowRun]:
    """Runs that hold no claim, and have queued or run for longer than the workflow's jobs may take."""
    claimed = {attempt.run.get("id") for each in watched for attempt in each.history.attempts[-1:] if attempt.is_open}
    jobs = [each.job for each in watched if any(other is workflow for other in each.workflows)]
    leases = sum(map(lease_length, jobs), timedelta())
    limit = max(SHORTEST_STALL, min(leases, LONGEST_RUN + LEASE_MARGIN), _declared_time(workflow) + LEASE_MARGIN)
    runs = actions.runs_of(workflow.file_name)
    return [run for run in runs if run.is_active and run.id not in claimed and now - run.started > limit]


def watch_stalled(
    workflow: Workflow, stalled: Sequence[WorkflowRun], actions: ActionsFacts, now: datetime
) -> Iterator[Said]:
    file, subject = workflow.file_name, workflow_subject(workflow.file_name)
    yield over(subject, now, STUCK)
    if passed := [run for run in stalled if actions.is_passed_over(run)]:
        summary = f"{_stalled_for(passed[-1], now)}. Later runs of {file} have started, so it is ignored."
        yield Finding(STUCK, Status.WAITING, summary, {"workflow": file, "runs": [run.id for run in passed]})
    if holding := [run for run in stalled if run not in passed]:
        run = holding[-1]
        summary = f"{_stalled_for(run, now)}, and can delay later ticks."
        remedy = f"{_CANCEL} Check its runner, and give its jobs a `timeout-minutes`."
        if run.status == "queued":
            remedy = "Check that a runner is free for it. If a later run starts first, this one is ignored."
        problem = Problem(subject, STUCK, f"{file} is stuck", summary, remedy, now, link=run.url)
        yield from trouble(problem, runs=[each.id for each in holding])


def _stalled_for(run: WorkflowRun, now: datetime) -> str:
    doing = "queued" if run.status == "queued" else "running"
    return f"Run {run.id} has been {doing} for {spoken_duration(now - run.started)}"


def _declared_time(workflow: Workflow) -> timedelta:
    """The jobs' timeouts, as if they ran one after another."""
    minutes = (text_of(job.source.at("timeout-minutes")).strip() for job in workflow.jobs)
    return timedelta(minutes=sum(int(each) for each in minutes if each.isdecimal() and len(each) < 6))
