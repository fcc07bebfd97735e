"""What `audit` and `heartbeat` share: flags that an action can pass on empty, and the alert."""

import logging
from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager, nullcontext
from enum import Enum, auto
from typing import Any

import click

from watchclock.base.errors import UsageError, WatchclockError
from watchclock.base.finding import Finding, Status, worst
from watchclock.base.markdown import inline
from watchclock.base.problem import Problem, Recovery
from watchclock.base.words import parse_bool
from watchclock.cli.common import Parsed
from watchclock.cli.output import Printer
from watchclock.system.site import Site

log = logging.getLogger(__name__)

SWITCH: dict[str, Any] = {
    "type": Parsed("true|false", lambda text: parse_bool(text.strip() or "false")),
    "metavar": "[true|false]",
    "is_flag": False,
    "flag_value": "true",
    "default": "false",
}


class Alerting(Enum):
    OFF = auto()
    ON = auto()
    IF_POSSIBLE = auto()  # So that a read-only token is enough.

    @classmethod
    def parse(cls, text: str) -> "Alerting":
        if text.strip().lower() == "auto":
            return cls.IF_POSSIBLE
        return cls.ON if parse_bool(text.strip() or "false") else cls.OFF


def alert_options(function: Callable[..., None]) -> Callable[..., None]:
    alert = click.option(
        "--alert", **{**SWITCH, "type": Parsed("true|false|auto", Alerting.parse), "metavar": "[true|false|auto]"},
        help="Open an issue on failure, and close it on success. With `auto`, being unable to is only a warning.",
    )  # fmt: skip
    name = click.option("--name", default="", help="The alert's name. One name has one issue.")
    return alert(name(function))


def errors_alerted(site: Site, alerting: Alerting, command: str, name: str) -> AbstractContextManager[None]:
    if alerting is Alerting.OFF:
        return nullcontext()
    from watchclock.alerts.errors import alerting_on_error
    from watchclock.alerts.findings import check_subject

    name = name.strip() or _default_name(site, command)
    return alerting_on_error(site, check_subject(name), name, issues=True)


def send_alert(
    site: Site,
    output: Printer,
    alerting: Alerting,
    command: str,
    name: str,
    findings: Sequence[Finding],
    checks: Sequence[object] = (),
) -> int:
    """Gives 0, or the exit code for a broken config.yml or an alert that had to be delivered and was not."""
    if alerting is Alerting.OFF:
        return 0
    from watchclock.alerts.reporting import report, usable_config
    from watchclock.alerts.sending import IssuesUnread

    broken = _config_error(site)
    problems, recoveries = _news(site, name.strip() or _default_name(site, command), findings, checks, broken)
    if broken:
        log.log(logging.ERROR if alerting is Alerting.ON else logging.WARNING, "%s", broken)
    try:
        report(site, usable_config(site), problems, recoveries)
    except WatchclockError as error:
        said = f"{'No alert was raised' if problems else 'Earlier alerts were left as they are'}. {error}"
        if alerting is Alerting.IF_POSSIBLE:
            log.log(logging.WARNING if problems else logging.INFO, "%s", said)
        elif not problems and isinstance(error, IssuesUnread):
            log.warning("%s", said)  # No alert is known to be open, and the next success looks again.
        else:
            log.error("%s", said)
            output.summary(f"\n{inline(said)}")
            return (broken or error).exit_code
    return broken.exit_code if broken and alerting is Alerting.ON else 0


def _config_error(site: Site) -> UsageError | None:
    from watchclock.job.loading import load_config

    try:
        load_config(site)
    except UsageError as error:
        return error
    return None


def _news(
    site: Site, name: str, findings: Sequence[Finding], checks: Sequence[object], broken: UsageError | None
) -> tuple[list[Problem], list[Recovery]]:
    from watchclock.alerts.causes import ERROR
    from watchclock.alerts.errors import error_problem
    from watchclock.alerts.findings import check_subject, joined, judge

    subject, now, link = check_subject(name), site.now(), site.env.run_url
    problems, recoveries = judge(name, findings, now, link, checks)
    if broken:
        problems.append(error_problem(site, subject, name, broken))
    # Nobody reads a scheduled run, and there is no state in which to count how long this has lasted.
    elif worst(findings) is Status.UNKNOWN and site.env.event_name == "schedule":
        problems.append(Problem(subject, "unknown", f"{name} cannot be checked", *joined(findings), now, link=link))
    recovered = {ERROR} if worst(findings) is Status.UNKNOWN else {ERROR, "unknown"}
    return problems, [*recoveries, Recovery(subject, now, frozenset(recovered), link)]


def _default_name(site: Site, command: str) -> str:
    """On Actions each workflow, job and matrix leg has its own, so that one's success never closes another's alert."""
    from watchclock.job.job_file import name_from

    env = site.env
    if not env.on_actions:
        return command
    leg = None if env.get("WATCHCLOCK_MATRIX") == "null" else env.get("WATCHCLOCK_MATRIX")
    return name_from(" ".join(dict.fromkeys(filter(None, (env.workflow_name, env.get("GITHUB_JOB"), leg, command)))))
