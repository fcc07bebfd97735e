from typing import Any

import click

from watchclock.cli.common import standard
from watchclock.cli.output import Printer
from watchclock.cli.tick_options import allowed_bots, answer, force_option, job_arguments, ledger_option, request_for
from watchclock.run.tick import gate_job
from watchclock.system.actions_runner import set_outputs
from watchclock.system.site import Site


@click.command("gate")
@job_arguments
@ledger_option
@force_option
@click.option("--here", is_flag=True, hidden=True)  # For the root action, which needs no ticket.
@click.option("--doctor", is_flag=True, hidden=True, envvar="WATCHCLOCK_DOCTOR")  # The actions' input.
@standard
def command(
    site: Site, output: Printer, job: str | None, *, alert: bool, here: bool, doctor: bool, **options: Any
) -> int:
    """Claim JOB's slot, or say why not. After a `run` decision, do the work and call `settle`."""
    if doctor:
        from watchclock.cli.doctor import in_place_of_gate

        return in_place_of_gate(site, output, job, options["name"], options["ledger"])
    preview = here and site.env.flag("WATCHCLOCK_PREVIEW")
    tick = gate_job(site, request_for(site, job, issues=alert, hands_over=not here, preview=preview, **options))
    result = tick.result
    output.outputs({"name": result.job, "item": ", ".join(result.items), "allowed_bots": allowed_bots(site)})
    set_outputs(site.env, tick.launch)  # Exactly as written: the next step hands them to Claude.
    return answer(output, result, **tick.launch)
