"""`watchclock report`: the ledgers as one HTML page."""

import logging
from pathlib import Path

import click

from watchclock.base.errors import UsageError
from watchclock.base.times import counted
from watchclock.cli.common import standard
from watchclock.cli.output import Output
from watchclock.cli.status import ledgers_option
from watchclock.report.gathering import gather
from watchclock.system.site import Site

log = logging.getLogger(__name__)


@click.command("report")
@click.option(
    "--output", "file", type=Path, default="watchclock-report.html", show_default=True, metavar="FILE",
    help="Where the page is written.",
)  # fmt: skip
@ledgers_option
@standard
def command(site: Site, output: Output, *, file: Path, ledger: str | None) -> int:
    """Write one HTML page of slots, cost, lateness and open problems."""
    from watchclock.report.page import render

    overview = gather(site, (), ledger)
    page, path = render(overview, output.safe), site.directory / file
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(page, encoding="utf-8", errors="replace")
    except OSError as error:
        raise UsageError(f"{path} cannot be written ({error.strerror}).", "Give --output another file.") from None
    for fault in dict.fromkeys([*overview.unreachable, *(error for job in overview.jobs for error in job.errors)]):
        log.warning("%s", fault)
    output.say(f"Wrote {path}, with {counted(len(overview.jobs), 'job')}.")
    output.json(overview.to_json() | {"output": str(path)})
    return overview.exit_code
