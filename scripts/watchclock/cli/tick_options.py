"""What `run`, `gate`, `work` and `settle` share: their options, and the way they answer."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any, TypeVar

import click

from watchclock.base.finding import Finding, Status
from watchclock.base.markdown import inline
from watchclock.base.outcomes import Outcome, Reason
from watchclock.cli.output import Printer
from watchclock.run.opening import TickRequest
from watchclock.run.tick_result import TickResult
from watchclock.system.site import Site

F = TypeVar("F", bound=Callable[..., Any])

# The actions pass their inputs in these variables, so that no shell reads them.
ledger_option = click.option(
    "--ledger",
    envvar="WATCHCLOCK_LEDGER",
    metavar="REMOTE|local|none",
    help="Where the ledger is. Default: origin on Actions, for `publish`, or for `gate` with an outbox; else local.",
)
alert_option = click.option("--alert", is_flag=True, help="Raise and resolve alerts as GitHub issues.")
force_option = click.option(
    "--force", is_flag=True, envvar="WATCHCLOCK_FORCE", help="Run in a slot of its own, even if the work is done."
)
ticket_option = partial(click.option, "--ticket", envvar="WATCHCLOCK_TICKET", help="The line that `gate` gave.")
bundle_option = partial(
    click.option, "--bundle", type=click.Path(path_type=Path), envvar="WATCHCLOCK_BUNDLE", metavar="FILE",
    help="The file that goes from `work` to `settle`.",
)  # fmt: skip


def job_arguments(function: F) -> F:
    name = click.option("--name", envvar="WATCHCLOCK_NAME", help="The job's name in the ledger, in place of its own.")
    return click.argument("job", required=False, envvar="WATCHCLOCK_JOB_FILE")(name(alert_option(function)))


def request_for(site: Site, job: str | None, **options: Any) -> TickRequest:
    return TickRequest(job or None, site.env.variables.get("WATCHCLOCK_PROMPT", "").strip("\n") or None, **options)


def allowed_bots(site: Site) -> str:
    """claude-code-action refuses bots, yet only one with write access can be a schedule's or a dispatch's actor."""
    env = site.env
    actor = env.get("GITHUB_ACTOR") if env.event_name in {"schedule", "workflow_dispatch"} else None
    given = env.get("WATCHCLOCK_ALLOWED_BOTS")
    return "*" if given == "*" else ",".join(filter(None, (given, actor)))


def answer(output: Printer, result: TickResult, **more: Any) -> int:
    word = result.outcome or (f"skipped ({result.reason})" if result.reason else "run")
    cause = f" ({result.cause})" if result.cause else ""
    cost = f", ${result.cost_usd:.2f}" if result.cost_usd else ""
    items = f", {', '.join(result.items)}" if result.items else ""
    headline = f"{result.job}: {word}{cause} [{result.slot}{items}{cost}]"
    fix = result.remedy if result.exit_code or result.cause else ""
    output.say("\n".join(filter(None, (headline, result.summary, fix and f"To fix: {fix}"))))
    output.summary(
        f"### {inline(headline)}\n\n{inline(result.summary)}" + (f"\n\n**To fix:** {inline(fix)}" if fix else "")
    )
    if result.exit_code == 1 or result.reason in {Reason.PAUSED, Reason.GAVE_UP, Reason.LATE}:
        output.annotate("error" if result.exit_code == 1 else "warning", f"{result.summary} {fix}", title=headline)
    explained = [finding for finding in result.findings if _is_explained(finding, result)]
    # That there is nothing to find is what `empty` means.
    listed = [each for each in result.findings if not (result.outcome is Outcome.EMPTY and each in explained)]
    output.findings(listed, explained=explained)
    if result.account:
        from watchclock.base.account import as_markdown

        output.summary(as_markdown(result.account))
    kept = (
        replace(each, remedy="") if each in explained and each.remedy not in result.remedy else each
        for each in result.findings
    )
    data = replace(result, findings=tuple(kept)).to_json()
    output.json(data | more)
    output.outputs({name: data[name] for name in ("decision", "reason", "slot", "outcome", "cause", "cost_usd")})
    return result.exit_code


def _is_explained(finding: Finding, result: TickResult) -> bool:
    """A run has one cause. An alert that could not be sent is a trouble of its own."""
    could_not_look = finding.status is Status.UNKNOWN and finding.check != "alert"
    return finding.status is Status.FAILED or (could_not_look and result.exit_code == 1)
