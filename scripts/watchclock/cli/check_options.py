"""What `audit` and `heartbeat` share: flags that an action can pass on empty, and the alert."""

import logging
from collections.abc import Callable, Sequence
from typing import Any

import click

from watchclock.adapters.site import Site
from watchclock.cli.common import Parsed
from watchclock.errors import WatchclockError
from watchclock.rules.booleans import parse_bool
from watchclock.rules.finding import Finding, Status, worst

log = logging.getLogger(__name__)

SWITCH: dict[str, Any] = {
    "type": Parsed("true|false", lambda text: parse_bool(text.strip() or "false")),
    "metavar": "[true|false]",
    "is_flag": False,
    "flag_value": "true",
    "default": "false",
}


def alert_options(function: Callable[..., None]) -> Callable[..., None]:
    alert = click.option("--alert", **SWITCH, help="Open an issue on failure, and close it on success.")
    name = click.option("--name", default="", help="The alert's name. One name has one issue.")
    return alert(name(function))


def send_alert(site: Site, command: str, name: str, findings: Sequence[Finding]) -> None:
    """The verdict stands whether or not it can be filed, so that a read-only token is enough."""
    from watchclock.flows.alerting import report_findings
    from watchclock.flows.loading import load_config

    try:
        report_findings(site, load_config(site), f"check:{name.strip() or _default_name(site, command)}", findings)
    except WatchclockError as error:
        if worst(findings) is Status.FAILED:
            log.warning("No alert was raised. %s", error)
        else:
            log.info("Earlier alerts were left as they are. %s", error.fault)


def _default_name(site: Site, command: str) -> str:
    """On Actions each workflow, job and matrix leg has its own, so that one's success never closes another's alert."""
    from watchclock.rules.job import name_from

    env = site.env
    if not env.on_actions:
        return command
    workflow = (env.workflow_file or "").rpartition(".")[0] or env.get("GITHUB_WORKFLOW")
    leg = None if env.get("WATCHCLOCK_MATRIX") == "null" else env.get("WATCHCLOCK_MATRIX")
    return name_from(" ".join(dict.fromkeys(filter(None, (workflow, env.get("GITHUB_JOB"), leg, command)))))
