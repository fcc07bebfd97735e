"""watchclock audit"""

import os
import re
from collections.abc import Sequence

import click

from watchclock.base.errors import UsageError
from watchclock.base.yaml_document import Fragment, load
from watchclock.checks.base import Check, parse_since
from watchclock.checks.engine import KINDS, parse_checks
from watchclock.cli.check_options import Alerting, alert_options, send_alert
from watchclock.cli.common import standard
from watchclock.cli.output import Printer
from watchclock.run.audit import audit, read_execution_file
from watchclock.system.files import read_text
from watchclock.system.site import Site

_FILE_NAME = re.compile(r"[^\s:]*[./][^\s:]*")


@click.command("audit")
@click.option(
    "--expect", required=True, multiple=True, metavar="YAML",
    help="A list of checks, or the path of a file that holds one. Repeatable.",
)  # fmt: skip
@click.option(
    "--since", default="", metavar="TIME",
    help="A time, or a duration back from now. By default the workflow run's start, or off Actions 24h.",
)  # fmt: skip
@click.option("--execution-file", default="", metavar="FILE", help="Claude Code's log, to explain a failure.")
@alert_options
@standard
def command(
    site: Site, output: Printer, expect: Sequence[str], since: str, execution_file: str, alert: Alerting, name: str
) -> int:
    """Check that promised work exists: a pull request, a comment, a commit, a file."""
    checks = _read_checks(site, expect)
    try:
        start = parse_since(since, site.now()) if since.strip() else None
    except ValueError as error:
        raise UsageError(f"--since: {error}") from None
    ending = read_execution_file(site.directory / execution_file) if execution_file else None
    findings = audit(site, checks, start, ending)
    code = output.verdict("audit", findings)
    return send_alert(site, output, alert, "audit", name, findings) or code


def _read_document(site: Site, expect: str) -> Fragment:
    typed = expect.strip()
    path = site.directory / typed
    is_file = os.path.isfile(path) and typed not in KINDS.names  # noqa: PTH113 - Path.is_file raises for long text.
    if is_file or _FILE_NAME.fullmatch(typed):
        document = load(read_text(path, typed), typed)
    else:
        document = load(expect, "--expect")
    return document.at("expect") if document.at("expect").value is not None else document


def _read_checks(site: Site, expect: Sequence[str]) -> list[Check]:
    documents = [_read_document(site, text) for text in expect]
    checks = [check for document in documents for check in parse_checks(document)]
    if all(check.is_hearsay for check in checks):
        fault = "the agent's own report proves nothing." if checks else "there is no check, so nothing could fail."
        remedy = "Say what must exist, like `- pr` or `- file: {path: report.md, changed: true}`."
        raise documents[0].error(fault, remedy)
    return checks
