"""watchclock work"""

from pathlib import Path

import click

from watchclock.cli.common import standard
from watchclock.cli.output import Printer
from watchclock.cli.tick_options import allowed_bots, answer, bundle_option, ticket_option
from watchclock.run.open_ticket import TicketRequest
from watchclock.run.work_job import finish_work, work_on_ticket
from watchclock.system.actions_runner import set_outputs
from watchclock.system.site import Site


@click.command("work")
@click.argument("job", required=False)
@ticket_option(required=True)
@bundle_option(required=True)
@click.option(
    "--ledger", envvar="WATCHCLOCK_LEDGER", metavar="REMOTE", help="Where the ledger is. Default: the gate's."
)
# For actions/work, which has claude-code-action do the work between the two halves.
@click.option("--half", type=click.Choice(["before", "after"]), hidden=True)
@standard
def command(
    site: Site, output: Printer, *, job: str | None, ticket: str, bundle: Path, ledger: str | None, half: str | None
) -> int:
    """Do the work that `gate` claimed, in any clone, and write a bundle for `settle`. Writes nothing to the remote."""
    path, env = site.directory / bundle, site.env
    if half == "after":
        log = env.get("WATCHCLOCK_EXECUTION_FILE") or f"{env.get('RUNNER_TEMP')}/claude-execution-output.json"
        tick = finish_work(site, ticket, path, Path(log), env.get("WATCHCLOCK_STATUS") or "cancelled")
    else:
        tick = work_on_ticket(site, TicketRequest(ticket, job, ledger), path, only_prepare=bool(half))
    output.outputs({"name": tick.result.job, "allowed_bots": allowed_bots(site)})
    set_outputs(env, tick.launch)  # Exactly as written: the next step hands them to Claude.
    return answer(output, tick.result, **tick.launch)
