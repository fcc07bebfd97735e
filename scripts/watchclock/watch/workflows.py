"""What only GitHub knows about workflows: whether they are enabled, and how often they really ran."""

from collections.abc import Collection, Iterator, Sequence
from datetime import datetime

from watchclock.base.finding import Status
from watchclock.base.problem import Problem
from watchclock.base.times import iso, spoken_time
from watchclock.base.words import counted
from watchclock.ledger.health import REPOSITORY
from watchclock.watch.facts import DAY, ActionsFacts, WatchedJob, crons_of, workflow_subject
from watchclock.watch.findings import Said, over, trouble
from watchclock.watch.lateness import is_resting
from watchclock.watch.spend import RUNAWAY
from watchclock.workflow.job_steps import starts_in
from watchclock.workflow.workflow_file import Workflow

DISABLED_AFTER = 60 * DAY
WARN_AFTER = 50 * DAY
UNRECORDED_WINDOW = 8 * DAY
EXTRA_RUNS = 15  # In a day, beside the crons' own.
PEOPLES_RUNS = 100  # In a day, for a workflow with no cron. People explain many runs; bots explain few.
_RAN = frozenset({"success", "failure", "timed_out"})


def concerns_us(workflow: Workflow) -> bool:
    return any(step.watchclock in {"run", "gate", "watch", "heartbeat"} or step.runs_claude for step in workflow.steps)


def runs_claude_ungated(workflow: Workflow) -> bool:
    gated = {start.within.id for start in starts_in([workflow])}
    return any(step.runs_claude for job in workflow.jobs if job.id not in gated for step in job.steps)


def watch_enabled(
    ours: Collection[str], watched: Sequence[WatchedJob], actions: ActionsFacts, now: datetime
) -> Iterator[Said]:
    """GitHub's own disabling is reported for any workflow; a person's for `ours`, and for a job's namesake."""
    namesakes = {f"{each.name}{suffix}" for each in watched if not each.workflows for suffix in (".yml", ".yaml")}
    for file, listed in actions.listed.items():
        subject = workflow_subject(file)
        yield over(subject, now, "disabled")
        jobs = [each for each in watched if subject in each.related]
        by_github = listed.state == "disabled_inactivity"
        retired = bool(jobs) and all(is_resting(each, now) for each in jobs)
        if listed.is_disabled and (by_github or file in ours or file in namesakes) and not retired:
            why = "GitHub disabled it after 60 days with no activity" if by_github else "It is disabled on GitHub"
            stopped = f", and neither does {', '.join(each.name for each in jobs)}" if jobs else ""
            summary = f"{why}, so it does not run{stopped}."
            remedy = f"Enable it on the Actions tab (`gh workflow enable {file}`), or delete the workflow."
            problem = Problem(subject, "disabled", f"{file} is disabled", summary, remedy, now, remind=by_github)
            yield from trouble(problem, state=listed.state)


def watch_inactivity(workflows: Sequence[Workflow], actions: ActionsFacts, now: datetime) -> Iterator[Said]:
    """One warning for the whole repository, since one commit ends it. The watch never makes that commit itself."""
    if actions.is_public and actions.last_commit is None:
        return
    yield over(REPOSITORY, now, "inactive")
    if not (actions.is_public and actions.last_commit):
        return
    deadlines = {}
    for file in (workflow.file_name for workflow in workflows if workflow.crons):
        if (listed := actions.listed.get(file)) and not listed.is_disabled:
            # One that has outlived the last commit's 60 days was enabled again, and counts from then.
            since = actions.last_commit if now - actions.last_commit <= DISABLED_AFTER else listed.updated
            if WARN_AFTER <= now - since <= DISABLED_AFTER:
                deadlines[file] = since + DISABLED_AFTER
    if deadlines:
        deadline = min(deadlines.values())
        problem = Problem(
            REPOSITORY,
            "inactive",
            title="scheduled workflows are near GitHub's 60-day limit",
            summary=f"The last commit is {(now - actions.last_commit).days} days old. With no activity, GitHub "
            f"disables {', '.join(deadlines)} around {spoken_time(deadline)}.",
            remedy="Push a commit before then. watchclock makes none just to keep a schedule alive.",
            at=now,
            remind=False,
        )
        yield from trouble(problem, Status.WAITING, workflows=list(deadlines), disabled_at=iso(deadline))


def watch_frequency(workflow: Workflow, actions: ActionsFacts, now: datetime, *, told: bool) -> Iterator[Said]:
    """`told`: the ledger of one of its jobs already shows the runaway."""
    file, crons = workflow.file_name, crons_of(workflow)
    yield over(workflow_subject(file), now, RUNAWAY)
    runs = [run for run in actions.runs_of(file) if now - run.started < DAY and run.conclusion != "skipped"]
    # Yesterday's ticks can arrive today.
    ticks = sum(1 for cron in crons for _ in cron.between(now - 2 * DAY, now))
    by_cron = sum(1 for run in runs if run.event == "schedule")
    extra = len(runs) - min(by_cron, ticks)
    by_bots = sum(1 for run in runs if run.by_bot and run.event != "schedule")
    if told or (extra < (EXTRA_RUNS if crons else PEOPLES_RUNS) and by_bots < EXTRA_RUNS):
        return
    events = ", ".join(sorted({run.event for run in runs}))
    problem = Problem(
        workflow_subject(file),
        RUNAWAY,
        title=f"{file} runs far too often",
        summary=f"In 24 hours it had {len(runs)} runs ({events}), and no schedule explains {extra} of them.",
        remedy=f"Disable it on the Actions tab (`gh workflow disable {file}`), "
        "and find what starts it: often a bot's comment or push. "
        "`watchclock lint` finds such loops.",
        at=now,
        link=runs[0].url,
        runs=len(runs),
    )
    yield from trouble(problem, runs=len(runs))


def watch_unrecorded(
    workflow: Workflow, recorded: Collection[str], actions: ActionsFacts, now: datetime
) -> Iterator[Said]:
    """Runs of Claude outside the ledger. Behind a gate, a run with no record is only a tick that was skipped."""
    file, ungated = workflow.file_name, runs_claude_ungated(workflow)
    ran = [run for run in actions.runs_of(file) if run.conclusion in _RAN and now - run.started < UNRECORDED_WINDOW]
    missing = [run for run in ran if run.id not in recorded]
    if ran or not ungated:  # A workflow that has not run lately has proved nothing.
        yield over(workflow_subject(file), now, "unrecorded")
    if ungated and missing:
        problem = Problem(
            workflow_subject(file),
            "unrecorded",
            title=f"{file} runs Claude with no record of the cost",
            summary=f"{counted(len(missing), 'run')} since {spoken_time(missing[-1].started)} left no ledger record, "
            "so no budget counts them.",
            remedy="Run it as a watchclock job, or record each run with `watchclock explain FILE --record JOB`.",
            at=now,
            link=missing[0].url,
            runs=len(missing),
            remind=False,
        )
        yield from trouble(problem, runs=[run.id for run in missing[:20]])
