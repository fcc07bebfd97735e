"""Runs the local checks again on work that was rebased onto commits which the run never saw."""

from dataclasses import replace

from watchclock.base.errors import PublishError
from watchclock.base.finding import Finding, Status
from watchclock.checks.engine import run_checks
from watchclock.ledger.records import Record
from watchclock.ledger.state_files import read_state, restore
from watchclock.outputs.deliver import Recheck
from watchclock.outputs.parcel import Parcel
from watchclock.run.evidence import check_context, local_checks, state_of
from watchclock.run.frozen import Run
from watchclock.run.session import Session
from watchclock.run.verdict import Work


def recheck(session: Session, claim: Record, run: Run | None, parcel: Parcel, work: Work) -> Recheck:
    checks, state = local_checks(session), state_of(session, claim, run)

    def findings_on(commit: str, parent: str) -> list[Finding]:
        context = check_context(session, claim, run, work.ending.result)
        assert context.scope is not None
        with session.workspace.trial(commit, but_for=state) as trial:
            if run:
                restore(trial, read_state(session.workspace, state), keep_edits=False)
            scope = replace(context.scope, base=parent, baseline=parent)
            return run_checks(checks, replace(context, site=session.site_in(trial), scope=scope))

    def look(commit: str, parent: str) -> None:
        rebased = findings_on(commit, parent) if checks and parcel.patch else []
        if all(finding.status is Status.OK for finding in rebased):
            return
        # A check on a file that is not published fails on any commit. Only what the rebase broke counts.
        assert session.branches is not None
        original = session.branches.commit(parcel.base, parcel.patch, parcel.edits, parcel.message, parcel.author)
        for before, after in zip(findings_on(original or parcel.base, parcel.base), rebased, strict=True):
            if before.status is Status.OK and after.status is not Status.OK:
                raise PublishError(
                    f"A check fails once the work is rebased onto newer commits: {after.summary}",
                    "The next attempt does the work again, on the new files.",
                    final=True,
                )

    return look
