"""`watchclock report`: the ledgers as one HTML page."""

from pathlib import Path

import click

from watchclock.base.errors import UsageError
from watchclock.base.words import counted
from watchclock.cli.common import standard
from watchclock.cli.output import Printer
from watchclock.cli.status import ledgers_option, repositories_option, warn_of_unread
from watchclock.report.repositories import overview_of
from watchclock.report.step_summary import step_summary
from watchclock.system.site import Site


@click.command("report")
@click.option(
    "--output", "file", type=Path, default="watchclock-report.html", show_default=True, metavar="FILE",
    help="Where the page is written.",
)  # fmt: skip
@click.argument("words", nargs=-1, metavar="[JOB]...")
@repositories_option
@ledgers_option
@standard
def command(
    site: Site,
    output: Printer,
    *,
    file: Path,
    words: tuple[str, ...],
    repositories: tuple[str, ...],
    ledger: str | None,
) -> int:
    """Write one HTML page of slots, cost, lateness and open problems."""
    from watchclock.report.page import render

    overview = overview_of(site, words, repositories, ledger)
    page, path = render(overview, output.safe), site.directory / file
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(page, encoding="utf-8", errors="replace")
    except OSError as error:
        raise UsageError(f"{path} cannot be written ({error.strerror}).", "Give --output another file.") from None
    warn_of_unread(overview)
    output.summary(step_summary(overview, output.safe))
    output.say(f"Wrote {path}, with {counted(len(overview.jobs), 'job')}.")
    output.outputs({"output": str(path)})
    output.json(overview.to_json() | {"output": str(path)})
    return overview.exit_code
