"""Runs the local checks again on work that was rebased onto commits which the run never saw."""

from collections.abc import Callable
from dataclasses import replace

from watchclock.base.errors import PublishError
from watchclock.base.finding import Finding, Status, worst
from watchclock.checks.engine import run_checks
from watchclock.ledger.state_files import restore
from watchclock.run.bundle import Bundle
from watchclock.run.claimed_run import Run


def recheck(run: Run, bundle: Bundle, commit: str, parent: str, on_base: Callable[[], str]) -> None:
    rebased = _findings_on(run, bundle, commit, parent) if run.local_checks and bundle.patch else []
    if worst(rebased) is Status.OK:
        return
    # A check on a file that is not published fails on any commit. Only what the rebase broke counts.
    for before, after in zip(_findings_on(run, bundle, on_base(), run.claim["base"]), rebased, strict=True):
        if before.status is Status.OK and after.status is not Status.OK:
            raise PublishError(
                f"A check fails once the work is rebased onto newer commits: {after.summary}",
                "The next attempt does the work again, on the new files.",
                final=True,
            )


def _findings_on(run: Run, bundle: Bundle, commit: str, parent: str) -> list[Finding]:
    context = run.context(bundle.work.ending.result)
    assert context.scope is not None
    with run.session.workspace.trial(commit, but_for=run.job.keys.state) as trial:
        restore(trial, bundle.state, keep_edits=False)
        scope = replace(context.scope, base=parent, baseline=parent)
        return run_checks(run.local_checks, replace(context, site=run.session.site_in(trial), scope=scope))
