"""watchclock heartbeat"""

from collections.abc import Callable, Sequence
from dataclasses import replace
from datetime import datetime
from typing import Any

import click

from watchclock.base.errors import CannotLook
from watchclock.base.finding import Finding, Status
from watchclock.base.times import iso, spoken_duration
from watchclock.base.words import counted
from watchclock.base.yaml_document import Fragment
from watchclock.checks.base import Context
from watchclock.checks.kinds.heartbeat import HeartbeatCheck
from watchclock.cli.check_options import SWITCH, Alerting, alert_options, errors_alerted, send_alert
from watchclock.cli.common import standard
from watchclock.cli.output import Printer
from watchclock.system.git import Git
from watchclock.system.site import Site

_Command = Callable[..., None]
_Alarm = tuple[datetime, datetime | None]  # When it would have failed, and when work came back.


def _option(flag: str, metavar: str, key: str = "", *, multiple: bool = False) -> Callable[[_Command], _Command]:
    key = key or flag.removeprefix("--").replace("-", "_")
    description = f"{HeartbeatCheck.model_fields[key].description}{' Repeatable.' if multiple else ''}"
    return click.option(flag, key, metavar=metavar, multiple=multiple, help=description)


@click.command("heartbeat")
@_option("--max-age", "DURATION")
@_option("--schedule", "CRON", multiple=True)
@_option("--misses", "N")
@_option("--timezone", "ZONE")
@_option("--branch", "NAME")
@_option("--job", "NAME")
@_option("--author", "WHO", "authors", multiple=True)
@_option("--ignore-author", "WHO", "ignore_authors", multiple=True)
@_option("--subject", "REGEX")
@_option("--path", "GLOB", "paths", multiple=True)
@_option("--ignore-path", "GLOB", "ignore_paths", multiple=True)
@click.option("--since", metavar="TIME", help="When the job was set up, for --grace.")
@_option("--grace", "DURATION")
@click.option("--replay", **SWITCH, help="Also list the dates on which these settings would have failed.")
@alert_options
@standard
def command(site: Site, output: Printer, replay: bool, alert: Alerting, name: str, **flags: Any) -> int:
    """Report the age of the last work commit, ignoring routine bots but not coding agents."""
    options = {key: _typed(key, value) for key, value in flags.items()}
    with errors_alerted(site, alert, "heartbeat", name):
        check = HeartbeatCheck.parse(Fragment(options, "heartbeat"))
        site.git = Git.for_history(site.directory, site.env)
        finding, alarms = _look(check, Context(site), replay=replay)
    code = output.verdict("heartbeat", [finding])
    output.outputs({key: finding.evidence.get(key) for key in ("sha", "age_seconds")})
    if "replay" in finding.evidence:
        _say_replay(output, alarms)
    return send_alert(site, output, alert, "heartbeat", name, [finding], [check]) or code


def _look(check: HeartbeatCheck, context: Context, *, replay: bool) -> tuple[Finding, list[_Alarm]]:
    try:
        finding = check.look(context)
        if not replay:
            return finding, []
        alarms = check.replay(context)
    except CannotLook as error:
        return Finding(check.kind, Status.UNKNOWN, error.fault, remedy=error.remedy), []
    listed = [{"rang": iso(start), "recovered": iso(end) if end else None} for start, end in alarms]
    return replace(finding, evidence={**finding.evidence, "replay": listed}), alarms


def _typed(key: str, value: str | Sequence[str] | None) -> str | list[str] | None:
    """An action passes an input that was left out as empty text, and a list as lines or with commas."""
    if value is None or isinstance(value, str):
        text = value or ""
        return (text.strip("\r\n") if key == "subject" and text.strip() else text.strip()) or None
    lines = [line for text in value for line in text.splitlines()]
    if key != "schedule":  # The whole line stays too, since a name or a path can hold a comma.
        lines += [part for line in lines if "," in line for part in line.split(",")]
    return [line.strip().removeprefix("- ") for line in lines if line.strip()] or None


def _say_replay(output: Printer, alarms: Sequence[_Alarm]) -> None:
    lines = [f"Since the first work commit, these settings would have failed {counted(len(alarms), 'time')}."]
    for start, end in alarms:
        recovery = f"until {iso(end)[:10]} ({spoken_duration(end - start)})" if end else "and is still failing"
        lines.append(f"- {iso(start)[:10]} {recovery}")
    output.say("\n".join(lines))
    output.summary("\n".join(lines))
