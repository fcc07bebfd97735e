"""A whole tick, or its two halves around somebody else's steps."""

import contextlib
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from watchclock.run.announce import announced, can_alert, errors_alert
from watchclock.run.gate import GateResult, gate
from watchclock.run.last_gate import Note, find_note, forget_answer, leave_note
from watchclock.run.opening import TickRequest, open_session, read_tick
from watchclock.run.session import Session
from watchclock.run.tick_result import TickResult
from watchclock.run.ticket import Ticket
from watchclock.system.held_folders import held_folder
from watchclock.system.site import Site

if TYPE_CHECKING:  # A skipped tick does not pay for the code that works and settles.
    from watchclock.run.start import Starter


@dataclass(frozen=True)
class TickAnswer:
    result: TickResult
    launch: dict[str, Any] = field(default_factory=dict)  # What is, or would be, started.


def run_job(site: Site, request: TickRequest) -> TickAnswer:
    with _through_gate(site, request, needs_claude=True) as (session, passed, starter):
        if request.dry_run:
            return TickAnswer(passed.result, _what_would_start(starter) if starter else {})
        if not (passed.ticket and starter):
            return TickAnswer(announced(session, passed.result, news=passed.news))
        from watchclock.run.evidence import gather
        from watchclock.run.settle import settle
        from watchclock.run.work import run_claude, run_command

        run, launch = starter.start(passed.ticket), starter.launch
        try:
            with held_folder(run.here.folder):
                ending = run_claude(run, launch.args, launch.prompt_file) if launch else run_command(run)
                return TickAnswer(announced(session, settle(run, gather(run, ending)), news=True))
        finally:
            run.here.discard()


def gate_job(site: Site, request: TickRequest) -> TickAnswer:
    forget_answer(site, request.job, request.name)
    with _through_gate(site, request, needs_claude=False) as (session, passed, starter):
        if not (passed.ticket and starter):
            result = announced(session, passed.result, news=passed.news)
            claimed = any(attempt.is_open for attempt in session.ledger.history.attempts)
            leave_note(site, session.job.label, result, None, claimed=claimed)
            return TickAnswer(result, {"ticket": None})
        from watchclock.run.ticket_holder import line_for

        run = starter.start(passed.ticket)
        leave_note(site, session.job.label, passed.result, run.here.folder)
        line = line_for(session, passed.ticket) if request.hands_over else None
        return TickAnswer(passed.result, {"ticket": line, **starter.for_action()})


def work_gated(site: Site, name: str | None) -> None:
    """Runs a gated job's command as a step of its own, so that settle still runs if that step is cancelled."""
    from watchclock.run.claimed_run import Run
    from watchclock.run.work import run_command, save_ending
    from watchclock.run.workplace import reopen

    if folder := find_note(site, None, name).folder:
        run = Run(*reopen(site, folder))
        save_ending(run, run_command(run))


def settle_job(site: Site, note: Note, execution_file: Path | None, step: str | None, *, issues: bool) -> TickAnswer:
    from watchclock.run.claimed_run import Run
    from watchclock.run.evidence import gather
    from watchclock.run.settle import settle
    from watchclock.run.work import ending_of_step
    from watchclock.run.workplace import reopen

    if note.folder is None:
        return TickAnswer(note.result)
    run = Run(*reopen(site, note.folder, issues=issues))
    with errors_alert(run.session):
        result = settle(run, gather(run, ending_of_step(run, execution_file, step), watched=step is not None))
    replace(note, result=result, folder=None).save()
    run.here.discard()
    return TickAnswer(announced(run.session, result, news=True))


@contextlib.contextmanager
def _through_gate(
    site: Site, request: TickRequest, *, needs_claude: bool
) -> Iterator[tuple[Session, GateResult, "Starter | None"]]:
    try:
        session, starter = open_session(site, request), None
    except Exception as error:
        if can_alert(site, issues=request.issues) and not request.dry_run:
            from watchclock.run.error_alerts import alert_before_session

            alert_before_session(site, request, error)
        raise

    def preflight(ticket: Ticket) -> str | None:
        from watchclock.run.admission import why_refused
        from watchclock.run.start import Starter

        nonlocal starter
        if session.job.is_agent and not needs_claude and (refusal := why_refused(site, session.job.label)):
            return refusal
        starter = Starter(session, needs_claude=needs_claude, dry_run=request.dry_run)
        starter.preflight(ticket)
        return None

    try:
        with contextlib.nullcontext() if request.dry_run else errors_alert(session):
            passed = gate(
                session, read_tick(session, request), preflight, dry_run=request.dry_run, hands_over=request.hands_over
            )
            yield session, passed, starter if passed.ticket else None
    finally:
        session.workspace.close()


def _what_would_start(starter: "Starter") -> dict[str, Any]:
    if (launch := starter.launch) is None:
        return {"command": starter.session.job.keys.run}
    return {name: getattr(launch, name) for name in ("prompt", "house_rules", "args", "settings")}
