"""A whole tick, or its two halves around somebody else's steps."""

import contextlib
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from watchclock.base.errors import UsageError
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
    from watchclock.run.bundle import Bundle
    from watchclock.run.claimed_run import Run
    from watchclock.run.start import Starter


@dataclass(frozen=True)
class TickAnswer:
    result: TickResult
    launch: dict[str, Any] = field(default_factory=dict)  # What is, or would be, started; or what a preview would send.


def run_job(site: Site, request: TickRequest) -> TickAnswer:
    with _through_gate(site, request, needs_claude=True) as (session, passed, starter):
        if request.dry_run:
            return TickAnswer(passed.result, _what_would_start(starter) if starter else {})
        if not (passed.ticket and starter):
            return TickAnswer(_told(session, passed, request))
        from watchclock.run.evidence import gather
        from watchclock.run.work import run_claude, run_command

        run, launch = starter.start(passed.ticket), starter.launch
        with held_folder(run.here.folder):
            try:
                ending = run_claude(run, launch.args, launch.prompt_file) if launch else run_command(run)
                return _announced(run, _settled(run, gather(run, ending)))
            finally:
                run.here.discard()


def gate_job(site: Site, request: TickRequest) -> TickAnswer:
    forget_answer(site, request.job, request.name)
    with _through_gate(site, request, needs_claude=False) as (session, passed, starter):
        if not (passed.ticket and starter):
            result = _told(session, passed, request)
            claimed = any(attempt.is_open for attempt in session.ledger.history.attempts)
            leave_note(site, session.job.label, result, None, claimed=claimed)
            return TickAnswer(result, {"ticket": None})
        from watchclock.run.later_steps import has_work_job
        from watchclock.run.open_ticket import line_for

        line = line_for(session, passed.ticket) if request.hands_over else None
        launch = starter.for_action()
        # The sandbox and an agent's saved files have no place in a job that only holds the write token.
        if not (line and has_work_job(site)):
            leave_note(site, session.job.label, passed.result, starter.start(passed.ticket).here.folder)
        # If the sandbox is off, a step of the user's may still start Claude. With our flags it then does nothing.
        return TickAnswer(passed.result, {"ticket": line, **(launch if line else starter.for_action())})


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
    from watchclock.run.work import ending_of_step
    from watchclock.run.workplace import reopen

    if note.folder is None:
        return TickAnswer(note.result)
    run = Run(*reopen(site, note.folder, issues=issues))
    with contextlib.nullcontext() if "preview" in run.claim else errors_alert(run.session):
        settled = _settled(run, gather(run, ending_of_step(run, execution_file, step), watched=step is not None))
    replace(note, result=settled.result, folder=None).save()
    run.here.discard()
    return _announced(run, settled)


def _settled(run: "Run", bundle: "Bundle") -> TickAnswer:
    from watchclock.run.preview import settle_preview
    from watchclock.run.settle import settle

    return TickAnswer(*settle_preview(run, bundle)) if "preview" in run.claim else TickAnswer(settle(run, bundle))


def _announced(run: "Run", settled: TickAnswer) -> TickAnswer:
    return settled if "preview" in run.claim else TickAnswer(announced(run.session, settled.result, news=True))


def _told(session: Session, passed: GateResult, request: TickRequest) -> TickResult:
    return passed.result if request.preview else announced(session, passed.result, news=passed.news)


@contextlib.contextmanager
def _through_gate(
    site: Site, request: TickRequest, *, needs_claude: bool
) -> Iterator[tuple[Session, GateResult, "Starter | None"]]:
    is_trial = request.dry_run or request.preview
    try:
        session, starter = open_session(site, request), None
    except Exception as error:
        if can_alert(site, issues=request.issues) and not is_trial:
            from watchclock.run.error_alerts import alert_before_session

            alert_before_session(site, request, error)
        raise

    def preflight(ticket: Ticket) -> str | None:
        from watchclock.run.admission import why_refused
        from watchclock.run.later_steps import has_work_job
        from watchclock.run.start import Starter

        nonlocal starter
        if request.hands_over and not session.job.has_ledger and has_work_job(site):
            raise UsageError(
                "With `ledger: none` there is no ticket for the work job.", "Remove `ledger` from the gate."
            )
        if session.job.is_agent and not needs_claude and (refusal := why_refused(site, session.job.label)):
            return refusal
        starter = Starter(session, needs_claude=needs_claude, dry_run=request.dry_run, delivers=not request.preview)
        starter.preflight(ticket)
        return None

    try:
        with contextlib.nullcontext() if is_trial else errors_alert(session):
            tick = read_tick(session, request)
            if request.preview:
                from watchclock.run.preview import preview_gate

                passed = preview_gate(session, tick, preflight)
            else:
                passed = gate(session, tick, preflight, dry_run=request.dry_run, hands_over=request.hands_over)
            yield session, passed, starter if passed.ticket else None
    finally:
        session.workspace.close()


def _what_would_start(starter: "Starter") -> dict[str, Any]:
    if (launch := starter.launch) is None:
        return {"command": starter.session.job.keys.run}
    return {name: getattr(launch, name) for name in ("prompt", "house_rules", "args", "settings")}
