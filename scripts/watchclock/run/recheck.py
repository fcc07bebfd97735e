"""Runs the local checks again on work that was rebased onto commits which the run never saw."""

from collections.abc import Callable, Sequence
from dataclasses import replace

from watchclock.base.errors import REDO, CannotLook, PublishError
from watchclock.base.finding import Finding, Status, worst
from watchclock.checks.base import Check
from watchclock.checks.engine import programs_in, run_checks
from watchclock.ledger.state_files import restore
from watchclock.run.bundle import Bundle
from watchclock.run.claimed_run import Run


class NeedsChecks(PublishError):
    """Only a work job may run the programs that must check the rebased work."""


def recheck(run: Run, bundle: Bundle, commit: str, parent: str, on_base: Callable[[], str]) -> None:
    runs_programs = bool(bundle.patch and programs_in(run.local_checks))
    if runs_programs and bundle.commands is not None:
        raise NeedsChecks(
            "The work is finished, but its branch has moved, and a `command` check must run on the rebased work.",
            "The next tick checks them in the work job. It does not do the work again.",
        )
    if runs_programs and run.sandbox:
        try:
            run.sandbox.prove()  # Or the checks would be `unknown` on both commits, which counts as no change.
        except CannotLook as error:
            raise PublishError(f"The rebased work cannot be checked. {error.fault}", error.remedy) from None
    rebased = findings_on(run, bundle, commit, parent, run.local_checks) if run.local_checks and bundle.patch else []
    if worst(rebased) is Status.OK:
        return
    # A check on a file that is not published fails on any commit. Only what the rebase broke counts.
    original = findings_on(run, bundle, on_base(), bundle.base or run.claim["base"], run.local_checks)
    for before, after in zip(original, rebased, strict=True):
        if before.status is Status.OK and after.status is not Status.OK:
            raise PublishError(
                f"A check fails once the work is rebased onto newer commits: {after.summary}",
                REDO,
                final=True,
            )


def findings_on(run: Run, bundle: Bundle, commit: str, parent: str, checks: Sequence[Check]) -> list[Finding]:
    context = run.context(bundle.work.ending.result)
    assert context.scope is not None
    with run.session.workspace.trial(commit, but_for=run.job.keys.state) as trial:
        restore(trial, bundle.state, keep_edits=False)
        scope = replace(context.scope, base=parent, baseline=run.start_of_pull or parent)
        return run_checks(checks, replace(context, site=run.session.site_in(trial), scope=scope))
