"""watchclock lint"""

import click

from watchclock.base.words import counted
from watchclock.cli.common import Parsed, standard
from watchclock.cli.output import Printer
from watchclock.lint.engine import lint
from watchclock.lint.hazard import parse_rules
from watchclock.system.site import Site


@click.command("lint")
@click.argument("paths", nargs=-1, metavar="[PATH]...")
@click.option("--ignore", type=Parsed("rule", parse_rules), multiple=True, help="A rule to leave out. Repeatable.")
@standard
def command(site: Site, output: Printer, *, paths: tuple[str, ...], ignore: tuple[set[str], ...]) -> int:
    """Find the hazards of unattended runs in workflows and jobs. With no PATH, in the whole repository."""
    findings, files = lint(site, paths, {rule for rules in ignore for rule in rules})
    code = output.verdict("lint", findings)
    output.say(f"{counted(len(findings), 'finding')} in {counted(files, 'file')}.")
    return code
