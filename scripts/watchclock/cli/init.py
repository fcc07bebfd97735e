"""watchclock init"""

from dataclasses import asdict
from zoneinfo import ZoneInfo

import click

from watchclock.base.times import parse_zone
from watchclock.base.words import counted
from watchclock.cli.common import Parsed, standard
from watchclock.cli.output import Printer
from watchclock.init.customise import PLACEHOLDER, parse_uses
from watchclock.init.local_schedulers import SCHEDULERS
from watchclock.init.plan import InitRequest, Written, init
from watchclock.init.templates import load_template, template_names
from watchclock.job.slots import parse_cron
from watchclock.system.site import Site


@click.command("init")
@click.argument("template", required=False)
@click.option("--list", "listing", is_flag=True, help="Describe the templates, and write nothing.")
@click.option("--name", help="The name of the job and its workflow. The template's by default.")
@click.option(
    "--schedule", "crons", type=Parsed("cron", parse_cron), multiple=True, help="When work is due. Repeatable."
)
@click.option("--timezone", "zone", type=Parsed("zone", parse_zone), help="The schedule's zone. UTC by default.")
@click.option(
    "--uses", type=Parsed("owner/repo@ref", parse_uses), default=PLACEHOLDER, help="Where workflows find watchclock."
)
@click.option(
    "--local",
    type=click.Choice(list(SCHEDULERS), case_sensitive=False),
    help="Write this scheduler's files in place of a workflow.",
)
@click.option("--isolated", is_flag=True, help="Write three jobs, so that the work runs with no token that can write.")
@standard
def command(
    site: Site,
    output: Printer,
    *,
    template: str | None,
    listing: bool,
    name: str | None,
    crons: tuple[str, ...],
    zone: ZoneInfo | None,
    uses: str,
    local: str | None,
    isolated: bool,
) -> int:
    """Write a job and its workflow from a template. Nothing is overwritten."""
    if listing:
        _list(output)
    else:
        _report(output, init(site, InitRequest(template, name, crons, zone, uses, local, isolated)))
    return 0


def _list(output: Printer) -> None:
    templates = [load_template(name) for name in template_names()]
    for template in templates:
        output.say(f"{template.name:<13}{template.description}")
    output.json({"templates": [{"name": each.name, "description": each.description} for each in templates]})


def _report(output: Printer, written: Written) -> None:
    for path in written.files:
        output.say(f"Wrote {path}")
    for path in written.kept:
        output.say(f"Kept your {path}")
    if written.runner_minutes:
        output.say(
            f"\nThe ticks cost about {counted(written.runner_minutes, 'runner minute')} a month, one each, "
            "plus the work itself. Public repositories are not billed for them."
        )
    output.say("\nStill to do:")
    for number, need in enumerate(written.needs, 1):
        output.say(f"  {number}. {need}")
    output.json(asdict(written))
