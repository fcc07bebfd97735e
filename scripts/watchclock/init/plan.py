"""`init`: tailors a template, and writes it for Actions or for a scheduler on this machine."""

import os
from dataclasses import dataclass
from zoneinfo import ZoneInfo

from watchclock.base.errors import UsageError
from watchclock.base.words import shown
from watchclock.init import customise
from watchclock.init.isolated import isolated
from watchclock.init.local_schedulers import SCHEDULERS, Scheduled, launch_for
from watchclock.init.next_steps import WITH_TOKEN, needs_locally, needs_on_actions
from watchclock.init.permissions import with_permissions
from watchclock.init.templates import DEFAULT, Template, load_template
from watchclock.init.write import write_new
from watchclock.job.config import parse_config
from watchclock.job.crons import ticks_per_month
from watchclock.job.job_file import Job, name_from
from watchclock.job.loading import load_jobs
from watchclock.job.slots import Schedule
from watchclock.system.site import Site

_RESERVED = {"readme", "config"}  # Files of these names in the jobs' folder mean something else.


@dataclass(frozen=True)
class InitRequest:
    template: str | None
    name: str | None
    crons: tuple[str, ...]
    zone: ZoneInfo | None
    uses: str
    local: str | None
    isolated: bool = False


@dataclass(frozen=True)
class Written:
    name: str
    files: list[str]
    kept: list[str]  # Seeds that the repository already has.
    crons: tuple[str, ...]
    runner_minutes: int  # A month of ticks, each billed as one minute.
    needs: list[str]


def init(site: Site, request: InitRequest) -> Written:
    template = _tailored(request)
    job = template.job
    namesake = next((each for each in load_jobs(site, parse_config())[0] if each.name == template.name), None)

    if request.local and namesake and not (request.template or request.crons or request.zone):
        scheduled = _scheduled(site, namesake, request.local)
        write_new(site.root, scheduled.files)
        needs = [scheduled.telling, _installing(scheduled), _checking(namesake)]
        return Written(template.name, list(scheduled.files), [], scheduled.crons, 0, needs)
    if job and namesake and namesake.label != job.label:
        raise UsageError(f"{namesake.label} is already named {job.name!r}.", "Choose another --name.")

    if not request.local:
        files = template.files
        crons = template.crons
        minutes = ticks_per_month(crons, site.now()) if crons else 0
        needs = list(needs_on_actions(template, job, request.uses))
    elif job:
        scheduled = _scheduled(site, job, request.local)
        files, crons, minutes = {job.label: job.text} | scheduled.files, scheduled.crons, 0
        needs = [scheduled.telling, *needs_locally(template, job), _installing(scheduled)]
    else:
        raise UsageError(f"The template {shown(request.template)} has no job to run locally.", "Leave out --local.")

    needs.append(_checking(job, "" if request.local else WITH_TOKEN))
    kept = [path for path in template.seeds if os.path.lexists(site.root / path)]
    files = files | {path: seed for path, seed in template.seeds.items() if path not in kept}
    write_new(site.root, files)
    return Written(template.name, list(files), kept, crons, minutes, needs)


def _tailored(request: InitRequest) -> Template:
    if request.isolated and request.local:
        raise UsageError("--isolated splits a workflow, and --local writes none.", "Leave out one of them.")
    template = with_permissions(load_template(request.template or DEFAULT))
    template = customise.using(isolated(template) if request.isolated else template, request.uses)
    if request.crons or request.zone:
        template = customise.rescheduled(template, _schedule(template, request))
    if request.name is None:
        return template
    if not request.name.strip() or name_from(request.name) in _RESERVED:
        raise UsageError(f"{shown(request.name)} cannot name a job.", "Choose a --name like nightly-docs.")
    return customise.renamed(template, name_from(request.name))


def _schedule(template: Template, request: InitRequest) -> Schedule:
    if not template.crons:
        raise UsageError(f"The template {template.name!r} has no schedule.", "Leave out --schedule and --timezone.")
    own = template.job.keys.schedule if template.job else ()
    if not (request.crons or own):
        fault = f"The template {template.name!r} has no due time for --timezone to move."
        raise UsageError(fault, "Give --schedule too, or leave --timezone out.")
    return Schedule(request.crons or own, request.zone or ZoneInfo("UTC"))


def _scheduled(site: Site, job: Job, scheduler: str) -> Scheduled:
    if job.schedule is None:
        raise UsageError(f"The job {job.name!r} has no schedule.", 'Give it one, like "47 8 * * *".')
    return SCHEDULERS[scheduler](launch_for(job.name, job.schedule, site.root, site.env))


def _checking(job: Job | None, token: str = "") -> str:
    return f"Find out now whether the first run will work: {token}watchclock doctor{f' {job.name}' if job else ''}"


def _installing(scheduled: Scheduled) -> str:
    return f"Install it: {scheduled.install}"
