"""The middle one of three jobs: does a ticket's work, and writes a bundle. It writes nothing to the remote."""

import contextlib
import os
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from watchclock.alerts.errors import error_problem
from watchclock.base.ending import Ending
from watchclock.base.errors import UsageError
from watchclock.base.outcomes import Reason
from watchclock.checks.engine import programs_in, run_checks
from watchclock.run.bundle import Bundle
from watchclock.run.bundle_file import BundleRefused, read_bundle, write_bundle
from watchclock.run.claimed_run import Run
from watchclock.run.evidence import gather
from watchclock.run.last_gate import find_note, leave_note
from watchclock.run.open_ticket import TicketRequest, fetch_base, open_ticket
from watchclock.run.session import Session
from watchclock.run.start import Starter
from watchclock.run.stored_bundle import stored_ticket, takes_a_bundle
from watchclock.run.tick import TickAnswer
from watchclock.run.tick_result import TickResult
from watchclock.run.ticket_line import parse_ticket_line
from watchclock.run.work import ending_of_step, run_claude, run_command
from watchclock.run.workplace import Workplace, reopen
from watchclock.system.held_folders import held_folder, is_held, sweep
from watchclock.system.site import Site
from watchclock.system.workspace import Workspace

_STORED_TICKET = "ticket.json"


def work_on_ticket(site: Site, request: TicketRequest, bundle_path: Path, *, only_prepare: bool) -> TickAnswer:
    """`only_prepare` stops where the work would start: other steps do that, and call `finish_work`."""
    sweep()
    bundle_path.parent.mkdir(parents=True, exist_ok=True)  # Before the work is paid for.
    if bundle_path.is_dir() or not os.access(bundle_path.parent, os.W_OK):
        raise UsageError(
            f"The bundle cannot be written at {bundle_path}.", "Name a file in a folder that you can write."
        )
    with _errors_go_to_settle(site, request.line, bundle_path, cost_usd=0.0):
        session, attempt, ticket = open_ticket(site, request)
    if ticket is None or not takes_a_bundle(session.ledger.history, attempt):
        summary = "This ticket's run has already been settled. For another attempt, start again at the gate."
        return TickAnswer(TickResult(session.job.name, attempt.slot, summary, Reason.DONE))
    _take_over_folder(Run(session, ticket))
    try:
        with _errors_go_to_settle(site, request.line, bundle_path, cost_usd=0.0):
            _stand_on_base(session)
            starter = Starter(session, needs_claude=not only_prepare, dry_run=False, delivers=False)
            starter.preflight(ticket)
            run, launch = starter.start(ticket), starter.launch
            (run.here.folder / _STORED_TICKET).write_bytes(stored_ticket(session.ledger, attempt.id))
        if only_prepare:
            leave_note(site, ticket.label, run.result("The work can start."), run.here.folder)
            return TickAnswer(run.result("The work can start."), starter.for_action())
        with held_folder(run.here.folder):
            with _errors_go_to_settle(site, request.line, bundle_path, cost_usd=None):
                ending = run_claude(run, launch.args, launch.prompt_file) if launch else run_command(run)
            with _errors_go_to_settle(site, request.line, bundle_path, ending.cost_usd):
                return _packed(run, ending, bundle_path)
    finally:
        session.workspace.close()


def finish_work(site: Site, line: str, bundle_path: Path, execution_file: Path | None, step: str) -> TickAnswer:
    with _errors_go_to_settle(site, line, bundle_path, cost_usd=None):
        folder = find_note(site, None, parse_ticket_line(line).job).folder
        if folder is None:
            raise UsageError("No work was begun on this runner.", "Use the action actions/work.")
        run = Run(*reopen(site, folder))
        ending = ending_of_step(run, execution_file, step)
    with _errors_go_to_settle(site, line, bundle_path, ending.cost_usd):
        return _packed(run, ending, bundle_path)


@contextlib.contextmanager
def _errors_go_to_settle(site: Site, line: str, path: Path, cost_usd: float | None) -> Iterator[None]:
    """This job can neither record nor alert, so its error travels as the bundle. Finished work is not overwritten."""
    ticket = parse_ticket_line(line)
    try:
        yield
    except Exception as error:
        with contextlib.suppress(OSError):
            if not _holds_work(path, ticket.claim):
                told = error_problem(site, ticket.job, ticket.job, error)
                write_bundle(path, Bundle.of_error(ticket.claim, told.summary, told.remedy, cost_usd), site.env.secrets)
        raise


def _holds_work(path: Path, claim: str) -> bool:
    try:
        bundle = read_bundle(path)
    except BundleRefused:
        return False
    return bundle.claim == claim and not bundle.error


def _take_over_folder(run: Run) -> None:
    """The gate prepares a workplace too, for a user who works in its clone. On one machine, both have one name."""
    if is_held(run.folder):
        raise UsageError("This ticket's work is already running on this machine.", "Wait for it to end.")
    Workplace(run.folder, "", (), 0).discard()


def _stand_on_base(session: Session) -> None:
    """The work sees the commit that the gate saw. As in `run`, a job that publishes keeps out of a person's files."""
    site, base = session.site, session.workspace.base
    head = site.git.commit_of("HEAD")
    if base is None or not (site.env.on_actions or session.job.publishes):
        session.workspace = Workspace(site.git, head)
        return
    fetch_base(session)
    if site.env.on_actions:
        session.workspace = Workspace(site.git, head, remote=site.origin)
    else:
        session.workspace = Workspace(site.git, base, temporary=True, branch=session.branch, remote=site.origin)
    if not session.workspace.move_to(base, detach=site.git.branch() != session.branch):
        raise UsageError(
            f"The checkout cannot move to the gate's commit {base[:12]}: an earlier step changed the same files.",
            "Change those files in the job's own work, or not at all.",
        )


def _packed(run: Run, ending: Ending, path: Path) -> TickAnswer:
    try:
        bundle = gather(run, ending)
        left = programs_in(run.remote_checks)
        found = zip(left, run_checks(left, run.context(ending.result)), strict=True)
        bundle = replace(bundle, commands={check.describe(): finding for check, finding in found})
        bundle = replace(bundle, ticket=(run.here.folder / _STORED_TICKET).read_bytes())
        write_bundle(path, bundle, run.session.site.env.secrets)
    finally:
        run.here.discard()
    summary = " ".join(filter(None, ("The work has ended, and settle will judge it.", ending.cause and ending.summary)))
    return TickAnswer(run.result(summary), {"bundle": str(path)})
