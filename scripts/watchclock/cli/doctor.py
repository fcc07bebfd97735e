"""watchclock doctor"""

from collections import Counter
from pathlib import PurePath

import click

from watchclock.base.finding import Finding, Status
from watchclock.base.outcomes import Reason
from watchclock.cli.common import standard
from watchclock.cli.output import Printer
from watchclock.job.job_file import name_from
from watchclock.report.doctor.examine import examine
from watchclock.run.last_gate import leave_note
from watchclock.run.tick_result import TickResult
from watchclock.system.site import Site

# A schedule that only ever ran doctor would be green, and do no work.
_LEFT_ON = Finding(
    "workflow",
    Status.FAILED,
    "The step has `doctor` turned on, so this run checked the job and did none of its work.",
    remedy="Remove `doctor` from the step, or set it only when the workflow is started by hand.",
)


@click.command("doctor")
@click.argument("jobs", nargs=-1, metavar="[JOB]...")
@click.option(
    "--ledger",
    envvar="WATCHCLOCK_LEDGER",
    metavar="REMOTE|local|none",
    help="Where the ledger is. Default: where the job's workflow keeps it, or else as for `run`.",
)
@standard
def command(site: Site, output: Printer, *, jobs: tuple[str, ...], ledger: str | None) -> int:
    """Find problems before the first scheduled run, and whether a run that does nothing would be green."""
    return _answer(output, examine(site, jobs, ledger or None))


def in_place_of_gate(site: Site, output: Printer, job: str | None, name: str | None, ledger: str | None) -> int:
    """To the steps that follow, this is a tick that was skipped."""
    skipped = TickResult(
        name_from(name or PurePath(job or "prompt").stem), "", "Doctor ran instead of the job.", Reason.IDLE
    )
    leave_note(site, job or "prompt", skipped, None)
    output.outputs({"decision": skipped.decision, "reason": skipped.reason, "name": skipped.job})
    findings = examine(site, [job] if job else [], ledger or None)
    return _answer(output, findings if site.env.event_name == "workflow_dispatch" else [*findings, _LEFT_ON])


def _answer(output: Printer, findings: list[Finding]) -> int:
    code = output.verdict("doctor", findings)
    counts = Counter(finding.status for finding in findings)
    output.say(", ".join(f"{counts[status]} {status}" for status in reversed(Status) if counts[status]) + ".")
    return code
