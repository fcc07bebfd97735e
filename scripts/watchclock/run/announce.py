"""Tells people what a job's ledger now shows."""

import logging

from watchclock.base.errors import CannotLook
from watchclock.run.session import Session

log = logging.getLogger(__name__)


def announce(session: Session, *, news: bool) -> None:
    """`news`: something has just ended, so an alert may be due to close. Otherwise a healthy tick makes no request."""
    site, now = session.site, session.site.now()
    if not (session.issues or site.env.get("WATCHCLOCK_NOTIFY")):
        return
    from watchclock.ledger.health import assess
    from watchclock.ledger.watch_state import quiet_problem

    health = assess(session.job, session.ledger.history, now)
    problems = [*health.problems, *filter(None, [quiet_problem(session.ledger.watch.data, now)])]
    if not (problems or news):
        return
    from watchclock.alerts.reporting import report

    try:
        report(site, session.config, problems, health.recoveries, issues=session.issues)
    except CannotLook as error:
        if problems:
            raise
        log.warning("Open alerts could not be looked up, to close them: %s", error)
