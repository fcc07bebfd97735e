"""`watchclock status`: the ledgers in the terminal."""

import logging

import click

from watchclock.cli.common import standard
from watchclock.cli.output import Printer
from watchclock.report.overview import Overview
from watchclock.report.repositories import overview_of
from watchclock.system.site import Site

log = logging.getLogger(__name__)

ledgers_option = click.option(
    "--ledger",
    envvar="WATCHCLOCK_LEDGER",
    metavar="REMOTE|local|none",
    help="Where the ledgers are. Default: origin on Actions, else both this clone and origin.",
)


repositories_option = click.option(
    "--repo",
    "repositories",
    multiple=True,
    metavar="OWNER/NAME|URL...",
    help="Read these repositories in place of this one, with no checkout.",
)


@click.command("status")
@click.argument("jobs", nargs=-1, metavar="[JOB]...")
@repositories_option
@ledgers_option
@standard
def command(
    site: Site, output: Printer, *, jobs: tuple[str, ...], repositories: tuple[str, ...], ledger: str | None
) -> int:
    """Show open problems, and each job's last slots, next due time and spend."""
    overview = overview_of(site, jobs, repositories, ledger)
    if not output.as_json:
        from watchclock.report.terminal import render

        if site.env.on_actions:  # Wrapping can bring a user's `::` to the start of a line, so it is made safe again.
            output.say(render(overview, output.safe, colour=False))
        else:
            click.echo(render(overview, output.safe, colour=True))
    warn_of_unread(overview)
    output.json(overview.to_json())
    return overview.exit_code


def warn_of_unread(overview: Overview) -> None:
    for repository in overview.repositories:
        for error in dict.fromkeys([*repository.errors, *(error for job in repository.jobs for error in job.errors)]):
            log.warning("%s%s", f"{repository.name}: " if overview.from_afar else "", error)
