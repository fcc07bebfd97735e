"""Turns any error that ends a tick into one alert, even where the job's file or its ledger is what is broken."""

import contextlib
import re
from dataclasses import replace
from pathlib import PurePosixPath

from watchclock.alerts.errors import error_problem, try_to_alert
from watchclock.base.errors import UsageError, WatchclockError
from watchclock.base.problem import Problem
from watchclock.job.job_file import name_from
from watchclock.job.loading import find_job, load_config
from watchclock.ledger import tick_errors
from watchclock.ledger.health import subject_of
from watchclock.ledger.ledger import Ledger, LedgerWrite, open_store
from watchclock.run.opening import TickRequest, step_name
from watchclock.run.session import Session
from watchclock.system.site import Site

_NAME_KEY = re.compile(r"""^name: *["']?([\w-]+)""", re.MULTILINE | re.IGNORECASE)


def alert_in_session(session: Session, error: Exception) -> None:
    site, name = session.site, session.job.name
    problem = replace(error_problem(site, subject_of(name), name, error), zone=session.job.zone.key)
    if _is_due(session.ledger, problem, tick_errors.why_of(error)):
        try_to_alert(site, problem, issues=session.issues)


def alert_before_session(site: Site, request: TickRequest, error: Exception) -> None:
    name = _name_of(site, request)
    problem = error_problem(site, subject_of(name), name, error)
    why = tick_errors.IN_THE_FILES if isinstance(error, UsageError) else tick_errors.why_of(error)
    ledger = _ledger_of(site, request, name, may_be_new=site.env.on_actions and why == tick_errors.IN_THE_SERVICE)
    if ledger is None or _is_due(ledger, problem, why):
        try_to_alert(site, problem, issues=request.issues)


def _is_due(ledger: Ledger, problem: Problem, why: str) -> bool:
    """Records the error. Where that fails, nothing can tell a first time from a second, so it is told at once."""
    try:
        ledger.update(lambda history: LedgerWrite(tick_errors.error_records(history, problem, why)))
    except (WatchclockError, OSError):
        return True
    standing = tick_errors.standing_error(ledger.history)  # None: another tick has got further since.
    return standing is not None and tick_errors.is_told(standing)


def _name_of(site: Site, request: TickRequest) -> str:
    """The name that the job will have once it can be read, so that its first good tick closes the alert."""
    text = request.inline or ""
    fallback = PurePosixPath(request.job).name.removesuffix(".md") if request.job else step_name(site)
    if request.job:
        with contextlib.suppress(WatchclockError, OSError):
            path = find_job(site, request.job)
            with path.open(encoding="utf-8-sig", errors="replace") as file:
                text, fallback = file.read(65_536), path.stem
    named = _NAME_KEY.search(text)
    return name_from(request.name or (named[1] if named else fallback))


def _ledger_of(site: Site, request: TickRequest, name: str, *, may_be_new: bool) -> Ledger | None:
    """A mistyped name must not leave a ledger behind, so a new one is only for a fault that may pass."""
    for place in [request.ledger] if request.ledger else ["origin"] if site.env.on_actions else ["local", "origin"]:
        with contextlib.suppress(WatchclockError, OSError):
            ledger = Ledger(site, open_store(site, load_config(site), place), name)
            if ledger.history.records or may_be_new:
                return ledger
    return None
