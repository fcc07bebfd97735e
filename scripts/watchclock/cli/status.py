"""`watchclock status`: the ledgers in the terminal."""

import logging

import click

from watchclock.cli.common import standard
from watchclock.cli.output import Output
from watchclock.report.gathering import gather
from watchclock.system.site import Site

log = logging.getLogger(__name__)

ledgers_option = click.option(
    "--ledger",
    envvar="WATCHCLOCK_LEDGER",
    metavar="REMOTE|local|none",
    help="Where the ledgers are. Default: origin on Actions, else both this clone and origin.",
)


@click.command("status")
@click.argument("jobs", nargs=-1, metavar="[JOB]...")
@ledgers_option
@standard
def command(site: Site, output: Output, *, jobs: tuple[str, ...], ledger: str | None) -> int:
    """Show each job's last slots, next due time and spend."""
    overview = gather(site, jobs, ledger)
    if not output.as_json:
        from watchclock.report.terminal import render

        if site.env.on_actions:  # Wrapping can bring a user's `::` to the start of a line, so it is made safe again.
            output.say(render(overview, output.safe, colour=False))
        else:
            click.echo(render(overview, output.safe, colour=True))
    for error in overview.unreachable:
        log.warning("%s", error)
    output.json(overview.to_json())
    return overview.exit_code
