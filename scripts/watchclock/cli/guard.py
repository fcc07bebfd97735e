"""`watchclock guard`: asks a job's guard about one tool call."""

import click

from watchclock.cli.common import standard
from watchclock.cli.output import Printer
from watchclock.guard.hook import ALLOW, BLOCK, judge_stdin
from watchclock.guard.job_policy import policy_for
from watchclock.job.loading import load_config, load_job
from watchclock.system.site import Site


@click.command("guard")
@click.argument("job")
@standard
def command(site: Site, output: Printer, job: str) -> int:
    """Try JOB's guard on a PreToolUse event from stdin: exit 0 allows, 2 blocks."""
    loaded = load_job(site, job)
    keys = loaded.bound({"job": loaded.name}).keys
    policy = policy_for(keys, str(site.root), ledger_branches=load_config(site).ledger.branch_prefix)
    refusal = judge_stdin(policy)
    if refusal is None:
        output.json({"allowed": True, "rule": None, "reason": None})
        return ALLOW
    reason = refusal.message(policy)
    output.json({"allowed": False, "rule": refusal.rule, "reason": reason})
    click.echo(output.safe(reason), err=True)
    return BLOCK
