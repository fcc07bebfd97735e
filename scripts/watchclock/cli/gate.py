from typing import Any

import click

from watchclock.cli.common import standard
from watchclock.cli.output import Output
from watchclock.cli.tick_options import answer, force_option, job_arguments, ledger_option, request_for
from watchclock.run.tick import gate_job
from watchclock.system.actions_runner import set_outputs
from watchclock.system.site import Site


@click.command("gate")
@job_arguments
@ledger_option
@force_option
@standard
def command(site: Site, output: Output, job: str | None, *, alert: bool, **options: Any) -> int:
    """Claim JOB's slot, or say why not. After a `run` decision, do the work and call `settle`."""
    tick = gate_job(site, request_for(site, job, issues=alert, **options))
    result = tick.result
    output.outputs({"name": result.job, "item": ", ".join(result.items), "allowed_bots": _allowed_bots(site)})
    set_outputs(site.env, tick.launch)  # Exactly as written: the next step hands them to Claude.
    return answer(output, result, **tick.launch)


def _allowed_bots(site: Site) -> str:
    """claude-code-action refuses bots, yet only one with write access can be a schedule's or a dispatch's actor."""
    env = site.env
    actor = env.get("GITHUB_ACTOR") if env.event_name in {"schedule", "workflow_dispatch"} else None
    given = env.get("WATCHCLOCK_ALLOWED_BOTS")
    return "*" if given == "*" else ",".join(filter(None, (given, actor)))
