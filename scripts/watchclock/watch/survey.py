"""One round of the watch: every watcher is asked, and what they say is put together."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from datetime import datetime
from pathlib import PurePosixPath

from watchclock.alerts.causes import ERROR, kind_of
from watchclock.base.finding import Finding
from watchclock.base.problem import Problem, Recovery
from watchclock.job.job_file import name_from
from watchclock.job.limits import Limits
from watchclock.ledger.health import subject_of
from watchclock.ledger.history import History
from watchclock.ledger.record_types import Proposal
from watchclock.ledger.records import time_of
from watchclock.ledger.watch_state import SUBJECT, WatchState
from watchclock.watch import lateness, progress, rejections, spend, stalls, standing_checks, workflows
from watchclock.watch.dispatch import DispatchPlan, plan_dispatches
from watchclock.watch.facts import DAY, ActionsFacts, OpenPull, WatchedJob, WorkflowRun, workflow_subject
from watchclock.watch.findings import Said, Unreadable, over
from watchclock.watch.lateness import Unserved
from watchclock.workflow.job_steps import starts_in
from watchclock.workflow.workflow_file import Workflow

# How long a removed job, check or workflow has its issues closed, and a ledger with no job counts as in use.
REMEMBERED = 35 * DAY


@dataclass(frozen=True)
class WatchFacts:
    """All that was gathered. None stands for what could not be looked at."""

    watched: Sequence[WatchedJob] = ()
    histories: Mapping[str, History] | None = None  # Every ledger, also those of deleted jobs.
    workflows: Sequence[Workflow] = ()
    shared: Limits = field(default_factory=Limits)
    actions: ActionsFacts | None = None
    pulls: Sequence[OpenPull] | None = None
    fates: Mapping[str, Sequence[Proposal]] = field(default_factory=dict)  # By job: what its ledger does not show yet.
    committed: Mapping[str, datetime | None] = field(default_factory=dict)  # When each job's files last changed.
    said: Sequence[Said] = ()  # By the standing checks, and about what could not be read.
    readable: frozenset[str] = frozenset()  # The subjects of the checks, and of the job files that can be read.
    complete: bool = True  # False: something unreadable may define a job, so none counts as removed.
    switched_off: bool = False  # The kill switch is on where the watch runs.


@dataclass(frozen=True)
class WatchResult:
    findings: list[Finding]
    problems: list[Problem]
    recoveries: list[Recovery]
    state: WatchState
    dispatch: Mapping[str, list[str]]  # Each workflow to start, with the jobs that need it.
    stuck: list[WorkflowRun]
    late: Mapping[str, Unserved | None]  # For each job that is watched.


def survey(facts: WatchFacts, state: WatchState, now: datetime, *, dispatching: bool) -> WatchResult:
    watched = [each for each in facts.watched if not _is_leftover(each, state, now)]
    sights = {
        each.name: lateness.sight_of(each, state.sights.get(each.name), facts.committed.get(each.name), now)
        for each in watched
    }
    late = {each.name: lateness.unserved(each, sights[each.name], now) for each in watched}
    said = [*facts.said, *(word for each in watched for word in _about_job(each, late[each.name], facts, now))]
    if facts.histories is not None:
        said += spend.watch_shared_budget(facts.shared, list(facts.histories.values()), now)

    ours = [workflow for workflow in facts.workflows if workflows.concerns_us(workflow) or _starts(workflow, watched)]
    plan, stuck = DispatchPlan(dict(state.dispatches)), list[WorkflowRun]()
    if actions := facts.actions:
        said += workflows.watch_enabled({each.file_name for each in ours}, facts.watched, actions, now)
        said += workflows.watch_inactivity(facts.workflows, actions, now)
    if actions and actions.runs_known:
        stalled = {each.file_name: stalls.stalled_runs(each, watched, actions, now) for each in ours}
        runaways = {word.subject for word in said if isinstance(word, Problem) and word.cause == spend.RUNAWAY}
        said += _about_runs(ours, stalled, runaways, facts, actions, now)
        stuck = _stuck(watched, stalled, actions, now)
        if dispatching:
            plan = plan_dispatches(watched, late, state.dispatches, _without_queued(actions, stuck), now)

    zones = {each.subject: each.job.zone for each in watched}
    unreadable = [word for word in said if isinstance(word, Unreadable)]
    present = _present(facts, watched, ours, said)
    unknown_since = {each.subject: min(state.unknown_since.get(each.subject, now), now) for each in unreadable}
    said += standing_checks.persisting(unreadable, unknown_since, zones, now)
    said += _readable_again(present, unknown_since, now)
    remembered = {subject: at for subject, at in state.subjects.items() if now - at < REMEMBERED}
    if facts.complete:
        said += _removed(remembered.keys() - present - {each.subject for each in watched}, present, facts, now)

    return WatchResult(
        findings=[
            word.finding if isinstance(word, Unreadable) else word
            for word in said
            if isinstance(word, Finding | Unreadable)
        ],
        problems=[
            replace(word, zone=zones[word.subject].key) if word.subject in zones else word
            for word in said
            if isinstance(word, Problem)
        ],
        recoveries=[word for word in said if isinstance(word, Recovery)],
        state=replace(
            state,
            sights=sights if facts.complete else {**state.sights, **sights},
            dispatches=plan.counts if facts.complete else {**state.dispatches, **plan.counts},
            unknown_since=unknown_since,
            subjects={**remembered, **dict.fromkeys(sorted(present), now)},
        ),
        dispatch=plan.workflows,
        stuck=stuck,
        late=late,
    )


def _present(
    facts: WatchFacts, watched: Sequence[WatchedJob], ours: Sequence[Workflow], said: Sequence[Said]
) -> set[str]:
    """The subjects that this round has seen, even if they are broken. Any other may have been removed."""
    return {
        *facts.readable,
        *(each.subject for each in watched if each.defined or each.workflows),
        *(workflow_subject(each.file_name) for each in ours),
        *(word.subject for word in said if isinstance(word, Unreadable) and word.subject != SUBJECT),
        *(word.subject for word in said if isinstance(word, Problem) and word.cause in {"invalid", "disabled"}),
    }


def _readable_again(present: set[str], unknown: Collection[str], now: datetime) -> list[Recovery]:
    seen = sorted({SUBJECT, *present}.difference(unknown))
    return [
        *(over(subject, now, standing_checks.UNKNOWN) for subject in seen),
        *(over(subject, now, standing_checks.INVALID) for subject in sorted(present)),
    ]


def _is_leftover(watched: WatchedJob, state: WatchState, now: datetime) -> bool:
    """Whether it is only the ledger of a job that is gone. One that has run since its file went has moved."""
    if watched.defined or watched.workflows:
        return False
    seen = state.subjects.get(watched.subject)
    return not _ran_since(watched.history, seen + DAY if seen else now - REMEMBERED)


def _ran_since(history: History, moment: datetime) -> bool:
    return bool(history.records) and time_of(history.records[-1]) >= moment


def _removed(missing: Collection[str], present: Collection[str], facts: WatchFacts, now: datetime) -> list[Recovery]:
    """Closes the issues of what the watch has seen before and misses now, and of jobs whose workflow is gone."""
    known = {*present, *(each.subject for each in facts.watched)}
    quiet = {
        subject_of(name) for name, history in (facts.histories or {}).items() if not _ran_since(history, now - DAY)
    }
    gone = {subject for subject in missing if facts.actions or kind_of(subject) != "workflow"} | (quiet - known)
    # A workflow that still starts a job whose file is gone ends with an error at every tick.
    started = {
        subject_of(name_from(start.given_name or PurePosixPath(file).name.removesuffix(".md")))
        for start in starts_in(facts.workflows)
        for file in start.files
    }
    return [Recovery(subject, now, keep=frozenset({ERROR} if subject in started else ())) for subject in sorted(gone)]


def _starts(workflow: Workflow, watched: Sequence[WatchedJob]) -> bool:
    return any(workflow_subject(workflow.file_name) in each.related for each in watched)


def _about_job(watched: WatchedJob, late: Unserved | None, facts: WatchFacts, now: datetime) -> list[Said]:
    said = [
        *progress.watch_ledger(watched, now),
        *progress.watch_pauses(watched, now, switched_off=facts.switched_off),
        *lateness.watch_slots(watched, late, facts.actions, now),
        *stalls.watch_claim(watched, facts.actions, now),
        *progress.watch_streak(watched, now),
        *spend.watch_spend(watched, now),
    ]
    if watched.name in facts.fates:
        said += rejections.watch_rejections(watched, facts.fates[watched.name], now)
    if facts.pulls is not None:
        told = any(isinstance(word, Problem) and word.cause == "open-prs" for word in said)
        said += progress.watch_pulls(watched, facts.pulls, now, told=told)
    if not any(isinstance(word, Finding) for word in said):
        said.append(progress.standing_of(watched, now))
    return said


def _about_runs(
    ours: Sequence[Workflow],
    stalled: Mapping[str, list[WorkflowRun]],
    runaways: set[str],
    facts: WatchFacts,
    actions: ActionsFacts,
    now: datetime,
) -> Iterator[Said]:
    records = (record for history in (facts.histories or {}).values() for record in history.records)
    recorded = {record["run"].get("id", "") for record in records if "run" in record}
    for workflow in ours:
        told = _starts(workflow, [each for each in facts.watched if each.subject in runaways])
        yield from stalls.watch_stalled(workflow, stalled[workflow.file_name], actions, now)
        yield from workflows.watch_frequency(workflow, actions, now, told=told)
        if facts.histories is not None:
            yield from workflows.watch_unrecorded(workflow, recorded, actions, now)


def _without_queued(actions: ActionsFacts, stuck: Sequence[WorkflowRun]) -> ActionsFacts:
    """A run that has stayed queued may never start, so it is no reason to hold back a dispatch."""
    return replace(actions, runs=[run for run in actions.runs if run.status != "queued" or run not in stuck])


def _stuck(
    watched: Sequence[WatchedJob], stalled: Mapping[str, list[WorkflowRun]], actions: ActionsFacts, now: datetime
) -> list[WorkflowRun]:
    """The runs that may be cancelled. One that has gone on to another job's claim is at work."""
    at_work = {live.run.get("id") for each in watched if (live := each.history.live(now))}
    overruns = [run for each in watched if (run := stalls.overrun(each, actions, now)) and run.id not in at_work]
    return list(dict.fromkeys([*overruns, *(run for runs in stalled.values() for run in runs)]))
