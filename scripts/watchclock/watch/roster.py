"""Who is watched: every job that has a file, is written inside a workflow, or has only left a ledger."""

import json
import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from pathlib import PurePosixPath

from watchclock.base.errors import UsageError
from watchclock.job.config import Config, parse_config
from watchclock.job.job_file import Job, name_from, parse_job
from watchclock.ledger.history import History
from watchclock.watch.facts import WatchedJob, crons_of
from watchclock.workflow.job_steps import JobStep, starts_in
from watchclock.workflow.workflow_file import Workflow

_STARTS_A_JOB = r"^[^#\n]{0,300}\b(?:watchclock (?:run|gate)|scripts/(?:run|gate)\.py)\b[^#;&|\n]{0,300}"
# The real limits are not known, so none is held against the job.
_STAND_IN_LIMITS = {"attempts": "off", "max_wait": "off"}


def roster(
    jobs: Sequence[Job], histories: Mapping[str, History], workflows: Sequence[Workflow], config: Config
) -> list[WatchedJob]:
    """A ledger whose workflow is gone is a deleted job's, and is left out."""
    starts = starts_in(workflows)
    from_files = filter(None, (_from_file(job, histories, starts) for job in jobs))
    watched = {each.name: _with_wrappers(each, workflows) for each in from_files}
    nameless = []
    for start in starts:
        job = _job_of(start, jobs, config)
        if name := _fixed_name(start, job):
            if job is None and start.step.job and "${{" not in start.step.job:
                continue  # Its file is gone.
            watched.setdefault(name, _watched(name, job, histories.get(name, History()), [start]))
        elif start.given_name or not start.step.job:
            nameless.append((start, job))

    others = {name: history for name, history in histories.items() if name not in watched}
    for workflow in workflows:
        own = {name: history for name, history in others.items() if _last_workflow(history) == workflow.file_name}
        steps = [(start, job) for start, job in nameless if start.workflow is workflow]
        for each in _nameless(steps, own, ever_ran=_ever_ran(workflow, histories)):
            watched.setdefault(each.name, each)
    present = {None, *(workflow.file_name for workflow in workflows)}
    for name, history in others.items():
        has_run = any(record["type"] != "error" for record in history.records)  # Else it was a name tried by mistake.
        if name not in watched and has_run and _last_workflow(history) in present:
            watched[name] = _watched(name, None, history, [])
    return [watched[name] for name in sorted(watched)]


def _from_file(job: Job, histories: Mapping[str, History], starts: Sequence[JobStep]) -> WatchedJob | None:
    history = histories.get(job.name, History())
    readers = [start for start in starts if start.reads(job)]
    own = [start for start in readers if not start.given_name or name_from(start.given_name) == job.name]
    if readers and not own:
        return None  # It runs only under other names.
    ran_it = [
        start for start in starts if "${{" in start.step.job and start.workflow.file_name == _last_workflow(history)
    ]
    return _watched(job.name, job, history, own or ran_it)


def _with_wrappers(watched: WatchedJob, workflows: Sequence[Workflow]) -> WatchedJob:
    """A workflow may start a job through a script. Then the ledger names it, or one of its lines names the job."""
    if watched.workflows:
        return watched
    names = "|".join(re.escape(name) for name in (watched.name, watched.job.label, f"./{watched.job.label}"))
    command = re.compile(rf"""{_STARTS_A_JOB}[ \t]["']?(?:{names})(?![\w./-])""", re.MULTILINE)
    last = _last_workflow(watched.history)
    found = (w for w in workflows if w.file_name == last or any(command.search(step.run) for step in w.steps))
    return replace(watched, workflows=tuple(found))


def _job_of(start: JobStep, jobs: Sequence[Job], config: Config) -> Job | None:
    if start.step.job:
        return None if "${{" in start.step.job else next((job for job in jobs if start.reads(job)), None)
    try:
        return parse_job(start.step.input("prompt"), start.workflow.source.label, "inline", config)
    except UsageError:
        return None  # It may hold expressions, which only the runner can fill in.


def _fixed_name(start: JobStep, job: Job | None) -> str | None:
    name = start.given_name or (job and (job.name if start.step.job else job.keys.name))
    return name_from(name) if name and "${{" not in name else None


def _nameless(
    steps: Sequence[tuple[JobStep, Job | None]], ledgers: Mapping[str, History], *, ever_ran: bool
) -> Iterator[WatchedJob]:
    """The jobs of one workflow whose names the runner makes. They are known by the ledgers that it wrote."""
    if not steps:
        return
    starts = [start for start, _ in steps]
    job = steps[0][1] if len(steps) == 1 else None
    names = sorted(ledgers, key=lambda name: ledgers[name].records[-1]["at"], reverse=True)
    if not any(start.varies for start in starts):
        names = names[: len(steps)]  # The older ones are what a renamed step left behind.
    for name in names:
        yield _watched(name, job, ledgers[name], starts)
    if job and not ever_ran and not starts[0].condition:
        place = f"{PurePosixPath(starts[0].workflow.file_name).stem}-{starts[0].within.id}"
        yield _watched(name_from(place), job, History(), starts)


def _watched(name: str, job: Job | None, history: History, starts: Sequence[JobStep]) -> WatchedJob:
    known = replace(job, name=name) if job else _stand_in(name, history if starts else History())
    workflows = tuple({start.workflow.file_name: start.workflow for start in starts}.values())
    if starts and not history.records and not any(start.keeps_ledger for start in starts):
        return WatchedJob(known, history, workflows, (), job is not None)
    # A step that is picked by the event may be meant for only some of its workflow's crons.
    ticks = [cron for start in starts if "github.event" not in start.condition for cron in crons_of(start.workflow)]
    schedules = (known.schedule,) if known.schedule else tuple(dict.fromkeys(ticks if job or history.records else ()))
    return WatchedJob(known, history, workflows, schedules, job is not None)


def _stand_in(name: str, history: History) -> Job:
    """A job with what its ledger tells: the schedule under which its last slot was served."""
    served = history.latest_served
    crons, _, zone = (served.get("schedule", "") if served else "").removesuffix(")").rpartition(" (")

    def job_with(**keys: object) -> Job:
        text = f"---\n{json.dumps({'limits': _STAND_IN_LIMITS, **keys})}\n---\nNot known."
        return replace(parse_job(text, "", name, parse_config()), name=name)

    try:
        return job_with(schedule=crons.split("; "), timezone=zone) if crons else job_with()
    except UsageError:
        return job_with()


def _last_workflow(history: History) -> str | None:
    ticks = (record for record in reversed(history.records) if record["type"] != "settle")
    return next(filter(None, (record.get("run", {}).get("workflow") for record in ticks)), None)


def _ever_ran(workflow: Workflow, histories: Mapping[str, History]) -> bool:
    return any(_last_workflow(history) == workflow.file_name for history in histories.values())
