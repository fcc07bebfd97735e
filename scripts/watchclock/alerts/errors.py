"""An error that ends a command becomes an alert, so that one that repeats is never only a red run."""

import contextlib
import logging
from collections.abc import Iterator

from watchclock.alerts.causes import ERROR
from watchclock.alerts.reporting import report, usable_config
from watchclock.base.errors import UsageError, WatchclockError
from watchclock.base.problem import Problem
from watchclock.base.secrets import redact
from watchclock.system.site import Site

log = logging.getLogger(__name__)

_MAX_CHARACTERS = 1500


def error_problem(site: Site, subject: str, name: str, error: Exception) -> Problem:
    fault, remedy = f"{type(error).__name__}: {error}", "Read the run's log."
    if isinstance(error, WatchclockError):
        fault, remedy = error.fault, error.remedy or ("Correct that." if isinstance(error, UsageError) else remedy)
    # Masked first: a cut could leave a part of a secret that is no longer recognised.
    fault, remedy = (redact(text, site.env.secrets)[:_MAX_CHARACTERS] for text in (fault, remedy))
    return Problem(subject, ERROR, f"{name} ends with an error", fault, remedy, site.now(), link=site.env.run_url)


@contextlib.contextmanager
def alerting_on_error(site: Site, subject: str, name: str, *, issues: bool) -> Iterator[None]:
    """The error is raised again afterwards. A later run that ends without one reports the recovery."""
    try:
        yield
    except Exception as error:
        try_to_alert(site, error_problem(site, subject, name, error), issues=issues)
        raise


def try_to_alert(site: Site, problem: Problem, *, issues: bool) -> None:
    """An alert that fails must not hide the error that it is about."""
    try:
        report(site, usable_config(site), [problem], [], issues=issues)
    except (WatchclockError, OSError) as undelivered:
        log.warning("No alert was raised. %s", undelivered)
