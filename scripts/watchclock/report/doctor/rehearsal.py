"""Takes a job through the real start of a run, with a ledger in memory, and hands it to the drill. No work is done."""

import contextlib
import itertools
import os
import shutil
from collections.abc import Iterator, Mapping
from dataclasses import replace
from pathlib import Path

from watchclock.base.errors import CannotLook, GitHubError, UsageError, WatchclockError
from watchclock.base.finding import Finding, Status
from watchclock.base.item import Item
from watchclock.job.config import Config
from watchclock.job.job_file import Job
from watchclock.ledger.decision import Go
from watchclock.ledger.gate_records import claim_record
from watchclock.ledger.ledger import Ledger, LedgerWrite
from watchclock.ledger.store import MemoryStore
from watchclock.ledger.tick import Tick, slot_for
from watchclock.report.doctor.drill import drill
from watchclock.report.doctor.drill_workspace import copy_of_work_tree
from watchclock.report.doctor.findings import ON_ACTIONS, failed, from_error, ok, unknown
from watchclock.report.doctor.repository import Repository
from watchclock.report.doctor.subjects import Subject
from watchclock.run.claimed_run import Run
from watchclock.run.session import Session
from watchclock.run.start import Starter
from watchclock.run.ticket import Ticket
from watchclock.sources.base import Search
from watchclock.sources.engine import source_of
from watchclock.system.environment import Environment
from watchclock.system.held_folders import held_folder, remove_folder
from watchclock.system.site import Site

EXAMPLE = Item("example", text="example")


def rehearse(
    repository: Repository, subject: Subject, job: Job, config: Config, state: Mapping[str, bytes]
) -> Iterator[Finding]:
    site = repository.site
    if (head := site.git.commit_of("HEAD")) is None:
        yield unknown("drill", "The drill needs a commit to start from.", "Commit the files, and run doctor again.")
        return
    branch = site.git.branch() or (repository.default_branch or [None])[0]
    with contextlib.ExitStack() as cleanup:
        own = _site_for(site, subject, cleanup.enter_context(held_folder()))
        workspace, is_whole = cleanup.enter_context(copy_of_work_tree(own, head, branch))
        session = Session(own, job, config, Ledger(own, MemoryStore(), job.name), workspace, branch, None, issues=False)
        tick = Tick(site.now(), "doctor")
        slot = slot_for(job, session.ledger.history, tick)
        items, said = _items(session, slot, runs_here=subject.runs_here(site))
        yield from said
        go = Go(1, items or ((EXAMPLE,) if subject.source else ()))
        claim = claim_record(job, tick, slot, go, base=head, branch=branch)
        session.ledger.update(lambda _: LedgerWrite([claim], state))
        ticket, starter = Ticket.issue(job, config, claim, go.items), Starter(session, needs_claude=False, dry_run=True)
        try:
            starter.preflight(ticket)
        except UsageError as error:
            yield failed("launch", f"{job.name} cannot start. {error.fault}", error.remedy)
            yield unknown("drill", f"The drill did not run, because {job.name} cannot start.", "Correct that first.")
            return
        yield from _launch(site, subject, job)
        cleanup.callback(remove_folder, Run(session, ticket).folder)  # Also after a start that broke half-way.
        run = starter.start(ticket)
        cleanup.callback(run.here.discard)
        yield from _sandbox(run, runs_here=subject.runs_here(site))
        yield from drill(run, is_whole=is_whole, is_made_up=go.items != items)


def _site_for(site: Site, subject: Subject, temp: Path) -> Site:
    """With the step's own flags and settings, and a temporary folder that goes when the drill ends."""
    inputs = {f"WATCHCLOCK_{name.upper()}": subject.input(name) for name in ("claude_args", "settings")}
    typed = {name: value for name, value in inputs.items() if value and "${{" not in value}
    return replace(site, env=Environment({**site.env.variables, **typed, "TMPDIR": str(temp)}))


def _items(session: Session, slot: str, *, runs_here: bool) -> tuple[tuple[Item, ...], list[Finding]]:
    """What a first run would be given."""
    job = session.bound_job(slot, session.site.now())
    if (source := source_of(job)) is None:
        return (), []
    search = Search(job, slot, session.site, session.workspace, session.executor(job))
    try:
        items = tuple(itertools.islice(source.items(search), source.take))
    except WatchclockError as error:
        # Elsewhere, a command may have programs and secrets that it lacks here.
        is_sure = isinstance(error, UsageError) or (runs_here and not isinstance(error, GitHubError))
        remedy = error.remedy if is_sure or runs_here else f"{error.remedy} Or: {ON_ACTIONS}"
        told = CannotLook(f"{job.name} cannot list its work. {error.fault}", remedy)
        return (), [from_error("source", told, Status.FAILED if is_sure else Status.UNKNOWN)]
    now = f"It would start with {', '.join(item.name for item in items)[:200]}." if items else "There is none now."
    return items, [ok("source", f"{job.name} can list its work. {now}"), *search.warnings]


def _launch(site: Site, subject: Subject, job: Job) -> Iterator[Finding]:
    """The actions install Claude Code themselves."""
    lacks_claude = job.is_agent and not shutil.which("claude", path=site.env.get("PATH") or os.defpath)
    if job.publishes and site.origin is None:
        summary = f"{job.name} publishes, and this repository has no remote `origin`."
        yield failed("launch", summary, "Add one with `git remote add origin URL`.")
    elif lacks_claude and not subject.steps:
        summary = f"`claude` is not on PATH, so {job.name} cannot start on this machine."
        yield failed("launch", summary, "Install Claude Code; under cron, set PATH in the crontab.")
    else:
        note = " `claude` is not on PATH, which matters only for a run on this machine."
        yield ok("launch", f"{job.name} can start.{note if lacks_claude and not site.env.on_actions else ''}")


def _sandbox(run: Run, *, runs_here: bool) -> Iterator[Finding]:
    """The start of the run has started it, and tried its walls."""
    if run.sandbox is None:
        return
    if (fault := run.sandbox.fault()) is None:
        yield ok("sandbox", "The sandbox starts on this machine, and passes its test.")
    elif runs_here:
        yield from_error("sandbox", fault, Status.FAILED)
    else:
        summary = f"The sandbox does not start on this machine, and a runner may differ. {fault.fault}"
        yield unknown("sandbox", summary, f"{ON_ACTIONS} For this machine: {fault.remedy}")
