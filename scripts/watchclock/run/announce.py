"""Tells people what a job's ledger now shows."""

import contextlib
import logging
from collections.abc import Iterator
from dataclasses import replace

from watchclock.base.errors import CannotLook
from watchclock.base.finding import Finding, Status
from watchclock.run.session import Session
from watchclock.run.tick_result import TickResult
from watchclock.system.site import Site

log = logging.getLogger(__name__)


def can_alert(site: Site, *, issues: bool) -> bool:
    return issues or site.env.get("WATCHCLOCK_NOTIFY") is not None


@contextlib.contextmanager
def errors_alert(session: Session) -> Iterator[None]:
    try:
        yield
    except Exception as error:
        if can_alert(session.site, issues=session.issues):
            from watchclock.run.error_alerts import alert_in_session

            alert_in_session(session, error)
        raise


def announced(session: Session, result: TickResult, *, news: bool) -> TickResult:
    """An alert that cannot be delivered turns the step red, and hides nothing of the verdict."""
    try:
        announce(session, news=news)
    except CannotLook as error:
        finding = Finding(
            "alert", Status.UNKNOWN, f"The alert could not be delivered. {error.fault}", remedy=error.remedy
        )
        return replace(result, findings=(*result.findings, finding))
    return result


def announce(session: Session, *, news: bool) -> None:
    """`news`: something has just ended, so an alert may be due to close. Otherwise a healthy tick makes no request."""
    site, now = session.site, session.site.now()
    if not can_alert(site, issues=session.issues):
        return
    from watchclock.ledger.health import assess

    health = assess(session.job, session.ledger.history, now)
    problems = list(health.problems)
    if watch := session.ledger.watch.data:
        from watchclock.ledger.watch_state import quiet_problem

        problems += filter(None, [quiet_problem(watch, now)])
    if not (problems or news):
        return
    from watchclock.alerts.reporting import report

    try:
        report(site, session.config, problems, health.recoveries, issues=session.issues)
    except CannotLook as error:
        if problems:
            raise
        log.warning("Open alerts could not be looked up, to close them: %s", error)
