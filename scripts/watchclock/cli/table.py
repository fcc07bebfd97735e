"""`watchclock table`: reads and edits a Markdown schedule table."""

import logging
from zoneinfo import ZoneInfo

import click

from watchclock.base.errors import UsageError
from watchclock.base.times import parse_zone
from watchclock.base.words import shown
from watchclock.cli.common import Parsed, standard
from watchclock.cli.output import Printer
from watchclock.system.files import read_bytes
from watchclock.system.locked_edit import edit_file
from watchclock.system.site import Site
from watchclock.tables.cell_words import bare
from watchclock.tables.due_rows import HOW_TO_CORRECT, select_due
from watchclock.tables.rows import edit_row, read_rows

log = logging.getLogger(__name__)

_key_option = click.option("--key", "key_column", metavar="COLUMN", help="The column that names a row; else the first.")


@click.group("table")
def command() -> None:
    """Read and edit a Markdown schedule table."""


@command.command("due")
@click.argument("file")
@click.option("--due", required=True, metavar="COLUMN", help="The column of due dates.")
@click.option("--done", metavar="COLUMN", help="The column that says when a row was done.")
@_key_option
@click.option(
    "--timezone", "zone", type=Parsed("zone", parse_zone), default="UTC", envvar="WATCHCLOCK_TIMEZONE",
    help="The zone of the dates; else WATCHCLOCK_TIMEZONE, else UTC.",
)  # fmt: skip
@standard
def list_due(
    site: Site, output: Printer, file: str, due: str, done: str | None, key_column: str | None, zone: ZoneInfo
) -> int:
    """List the rows whose date has come, and that were not done on or after it."""
    data, now = read_bytes(site.directory / file, file), site.now()
    dated = read_rows(data, file, due=due, done=done, key=key_column, zone=zone)
    found = select_due(dated, file, done=done, recurring=None, now=now, zone=zone)
    for row in found.rows:
        output.say(f"{row.key}\t{row.cell(due)}")
    if found.passed_over:
        log.warning("%s %s", found.warning(), HOW_TO_CORRECT)
    passed_over = {"passed_over": [row.to_json() for row in found.passed_over]} if found.passed_over else {}
    output.json({"rows": [row.cells for row in found.rows], **passed_over})
    return 0


@command.command("set")
@click.argument("file")
@click.argument("key")
@click.argument("assignments", nargs=-1, required=True, metavar="COLUMN=VALUE...")
@_key_option
@standard
def set_row(
    site: Site, output: Printer, file: str, key: str, assignments: tuple[str, ...], key_column: str | None
) -> int:
    """Change cells in the row named KEY, and no other byte of the file."""
    values = _values(assignments)
    cells = edit_file(site.directory / file, file, lambda data: edit_row(data, file, key, values, key_column, {}))
    output.say(f"{file}: set {', '.join(values)} in the row {key}.")
    output.json({"rows": [cells]})
    return 0


def _values(assignments: tuple[str, ...]) -> dict[str, str]:
    values: dict[str, str] = {}
    for assignment in assignments:
        column, equals, value = assignment.partition("=")
        if not (equals and column.strip()):
            raise UsageError(f"{shown(assignment)} is not COLUMN=VALUE.", 'Write it like "Last done=2026-10-15".')
        if bare(column) in map(bare, values):
            raise UsageError(f"The column {shown(column)} is given twice.", "Keep one.")
        values[column] = value
    return values
