"""A whole tick, or its two halves around somebody else's steps."""

import contextlib
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from watchclock.base.errors import CannotLook
from watchclock.base.finding import Finding, Status
from watchclock.run.announce import announce
from watchclock.run.frozen import thaw
from watchclock.run.gate import GateResult, gate
from watchclock.run.handover import Note, find_note, forget_answer, leave_note
from watchclock.run.opening import TickRequest, open_session, read_tick
from watchclock.run.session import Session
from watchclock.run.start import Starter
from watchclock.run.tick_result import TickResult
from watchclock.system.site import Site


@dataclass(frozen=True)
class TickAnswer:
    result: TickResult
    launch: dict[str, Any] = field(default_factory=dict)  # What is, or would be, started.


def run_job(site: Site, request: TickRequest) -> TickAnswer:
    with _knock(site, request, needs_claude=True) as (session, starter, passage):
        if request.dry_run:
            return TickAnswer(passage.result, _what_would_start(starter) if passage.claim else {})
        if passage.claim is None:
            return TickAnswer(_announced(session, passage.result, news=passage.news))
        from watchclock.run.settle import settle
        from watchclock.run.work import run_claude, run_command

        run = starter.start(passage.claim, passage.items)
        try:
            launch = starter.launch
            ending = run_claude(session, run, launch.args, launch.prompt_file) if launch else run_command(session, run)
            return TickAnswer(_announced(session, settle(session, run, ending), news=True))
        finally:
            run.discard()


def gate_job(site: Site, request: TickRequest) -> TickAnswer:
    forget_answer(site, request.job, request.name)
    with _knock(site, request, needs_claude=False) as (session, starter, passage):
        if passage.claim is None:
            result = _announced(session, passage.result, news=passage.news)
            claimed = any(attempt.is_open for attempt in session.ledger.history.attempts)
            leave_note(site, session.job.label, result, None, claimed=claimed)
            return TickAnswer(result)
        run = starter.start(passage.claim, passage.items)
        leave_note(site, session.job.label, passage.result, run.folder)
        launch = starter.launch
        details = {"prompt": launch.prompt, "claude_args": launch.action_args} if launch else {}
        return TickAnswer(passage.result, details)


def work_gated(site: Site, name: str | None) -> None:
    """Runs a gated job's command as a step of its own, so that settle still runs if that step is cancelled."""
    from watchclock.run.work import run_command, save_ending

    if folder := find_note(site, None, name).folder:
        session, run = thaw(site, folder)
        save_ending(run, run_command(session, run))


def settle_job(site: Site, note: Note, execution_file: Path | None, step: str | None, *, issues: bool) -> TickAnswer:
    from watchclock.run.settle import settle
    from watchclock.run.work import ending_of_step

    if note.folder is None:
        return TickAnswer(note.result)
    session, run = thaw(site, note.folder, issues=issues)
    ending = ending_of_step(session, run, execution_file, step)
    result = settle(session, run, ending, watched=step is not None)
    replace(note, result=result, folder=None).save()
    run.discard()
    return TickAnswer(_announced(session, result, news=True))


@contextlib.contextmanager
def _knock(site: Site, request: TickRequest, *, needs_claude: bool) -> Iterator[tuple[Session, Starter, GateResult]]:
    session = open_session(site, request)
    try:
        extras = (site.env.get("WATCHCLOCK_CLAUDE_ARGS") or "", site.env.get("WATCHCLOCK_SETTINGS") or "")
        starter = Starter(session, *extras, needs_claude=needs_claude, dry_run=request.dry_run)
        tick = read_tick(session, request, starter.reservation())
        yield session, starter, gate(session, tick, starter.preflight, dry_run=request.dry_run)
    finally:
        session.workspace.close()


def _what_would_start(starter: Starter) -> dict[str, Any]:
    if (launch := starter.launch) is None:
        return {"command": starter.session.job.keys.run}
    return {name: getattr(launch, name) for name in ("prompt", "house_rules", "args", "settings")}


def _announced(session: Session, result: TickResult, *, news: bool) -> TickResult:
    """An alert that cannot be delivered turns the step red, and hides nothing of the verdict."""
    try:
        announce(session, news=news)
    except CannotLook as error:
        finding = Finding(
            "alert", Status.UNKNOWN, f"The alert could not be delivered. {error.fault}", remedy=error.remedy
        )
        return replace(result, findings=(*result.findings, finding))
    return result
