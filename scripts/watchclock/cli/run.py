import json
import shlex
from typing import Any

import click

from watchclock.cli.common import standard
from watchclock.cli.output import Printer
from watchclock.cli.preview import show_preview
from watchclock.cli.tick_options import answer, force_option, job_arguments, ledger_option, request_for
from watchclock.run.tick import run_job, work_gated
from watchclock.system.site import Site


@click.command("run")
@job_arguments
@ledger_option
@force_option
@click.option("--dry-run", is_flag=True, help="Show the decision, prompt, flags and settings. Change nothing.")
@click.option("--preview", is_flag=True, help="Do the work, and show the patch and the outbox. Send nothing.")
@click.option("--gated", is_flag=True, hidden=True)  # For the root action: only the command of a job already gated.
@standard
def command(site: Site, output: Printer, job: str | None, *, alert: bool, gated: bool, **options: Any) -> int:
    """Do JOB's work if it is due, and check that it was delivered."""
    if gated:
        work_gated(site, options["name"])
        return 0
    tick = run_job(site, request_for(site, job, issues=alert, own_worktree=True, **options))
    code = answer(output, tick.result, **tick.launch)
    if options["preview"]:
        show_preview(output, tick.launch)
        return code
    for name, value in tick.launch.items():
        text = value if isinstance(value, str) else shlex.join(["claude", *value]) if name == "args" else None
        output.say(f"\n--- {name}\n{text or json.dumps(value, indent=2, ensure_ascii=False)}")
    return code
