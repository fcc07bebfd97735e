"""`watchclock explain`: why a run ended as it did."""

from pathlib import Path

import click

from watchclock.agent.explain import explain_file
from watchclock.base.ending import Ending
from watchclock.base.outcomes import Cause
from watchclock.base.times import iso
from watchclock.cli.common import standard
from watchclock.cli.output import Printer
from watchclock.system.site import Site

_DENIAL_KEYS = ("tool", "call", "rule", "guard")


@click.command("explain")
@click.argument("file", type=click.Path(path_type=Path))
@click.option("--record", metavar="JOB", help="Record the run's cost in this job's ledger, once.")
@click.option("--ledger", help="The ledger for --record: a git remote, or local.")
@standard
def command(site: Site, output: Printer, file: Path, record: str | None, ledger: str | None) -> int:
    """Say why a run of Claude Code ended as it did.

    FILE is claude-code-action's execution file, a stream-json or json log, or a transcript.
    """
    ending = explain_file(site.directory / file)
    if record is not None:
        from watchclock.run.outside_runs import record_outside_run

        record_outside_run(site, record, ending, ledger)
    _show(output, ending)
    output.json(
        {
            "cause": ending.cause,
            "summary": ending.summary,
            "cost_usd": ending.cost_usd,
            "denials": [{key: getattr(denial, key) for key in _DENIAL_KEYS} for denial in ending.denials],
            "retry_at": iso(ending.retry_at) if ending.retry_at else None,
            "remedy": ending.remedy,
        }
    )
    return 0 if ending.cause in {None, Cause.USAGE_LIMIT} else 1


def _show(output: Printer, ending: Ending) -> None:
    output.say(f"{ending.cause or 'clean'}: {ending.summary}")
    output.say("Cost: not reported" if ending.cost_usd is None else f"Cost: ${ending.cost_usd:.2f}")
    for denial in ending.denials:
        why = (
            f"guard rule {denial.guard}" if denial.guard else f"needs {denial.rule}" if denial.rule else "no rule helps"
        )
        output.say(f"Refused: {denial.tool} {denial.call} ({why})")
    if ending.remedy:
        output.say(f"To fix: {ending.remedy}")
