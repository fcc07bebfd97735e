from pathlib import Path

import click

from watchclock.base.errors import UsageError
from watchclock.cli.common import standard
from watchclock.cli.output import Printer
from watchclock.cli.preview import show_preview
from watchclock.cli.tick_options import answer, bundle_option, job_arguments, ticket_option
from watchclock.run.last_gate import find_note
from watchclock.run.tick import settle_job
from watchclock.system.site import Site


@click.command("settle")
@job_arguments
@ticket_option()
@bundle_option()
@click.option(
    "--ledger",
    envvar="WATCHCLOCK_LEDGER",
    metavar="REMOTE",
    help="With --ticket: where the ledger is. Default: the gate's.",
)
@click.option(
    "--execution-file",
    type=click.Path(path_type=Path),
    envvar="WATCHCLOCK_EXECUTION_FILE",
    help="Claude's log, for the cost and the cause.",
)
@click.option(
    "--status",
    type=click.Choice(["success", "failure", "cancelled", "skipped"], case_sensitive=False),
    envvar="WATCHCLOCK_STATUS",
    help="How the work's step ended.",
)
@standard
def command(
    site: Site,
    output: Printer,
    *,
    job: str | None,
    name: str | None,
    alert: bool,
    execution_file: Path | None,
    status: str | None,
    ticket: str | None,
    bundle: Path | None,
    ledger: str | None,
) -> int:
    """Check, publish and record the run that `gate` claimed."""
    if ticket:
        from watchclock.run.open_ticket import TicketRequest
        from watchclock.run.settle_job import settle_ticket

        request = TicketRequest(ticket, name or job, ledger, alert)
        return answer(output, settle_ticket(site, request, bundle and site.directory / bundle))
    if bundle:
        raise UsageError("A bundle was given with no ticket.", "Add the gate's `ticket`.")
    runner_temp = site.env.get("RUNNER_TEMP")
    usual = Path(runner_temp, "claude-execution-output.json") if runner_temp else None
    log = site.directory / execution_file if execution_file else usual
    tick = settle_job(site, find_note(site, job, name), log, status, issues=alert)
    code = answer(output, tick.result, **tick.launch)
    show_preview(output, tick.launch)
    return code
