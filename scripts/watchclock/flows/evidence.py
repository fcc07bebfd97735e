"""Gathers what a run left behind. Settle, the stop hook and a gate that finishes a dead run all look through here."""

from collections.abc import Sequence
from dataclasses import dataclass

from watchclock.errors import UsageError
from watchclock.features.checks.base import Check, Context
from watchclock.features.checks.engine import run_checks
from watchclock.features.publish.changes import Changes, Sieve, collect
from watchclock.features.state import read_state, without_secrets
from watchclock.flows.frozen import Run
from watchclock.flows.session import Session
from watchclock.rules.ending import Ending
from watchclock.rules.finding import Finding, Status
from watchclock.rules.item import Item
from watchclock.rules.job import Job
from watchclock.rules.job_keys import Publish
from watchclock.rules.records import Record, time_of
from watchclock.rules.result_line import ResultLine
from watchclock.rules.schema import filled
from watchclock.rules.scope import RunScope
from watchclock.rules.verdict import Work


@dataclass(frozen=True)
class Evidence:
    work: Work
    tree: str  # The workspace when the work ended.
    changes: Changes
    state: dict[str, bytes]
    findings: list[Finding]  # The local ones.


def items_of(claim: Record, run: Run | None) -> tuple[Item, ...]:
    """Another runner knows only what the claim says of them."""
    return run.items if run else tuple(Item(item["name"], issue=item.get("issue")) for item in claim.get("items", ()))


def values_of(session: Session, claim: Record, run: Run | None) -> dict[str, str]:
    return session.values(claim["slot"], time_of(claim), items_of(claim, run))


def check_context(session: Session, claim: Record, run: Run | None, result: ResultLine | None) -> Context:
    items, work = items_of(claim, run), tuple(claim.get("work", ()))
    scope = RunScope(
        job=session.job.name,
        work=work,
        started=time_of(claim),
        started_epoch=run.started_epoch if run else time_of(claim).timestamp(),
        base=claim.get("base"),
        branch=claim.get("branch"),
        baseline=run.baseline if run else None,
        state=session.job.keys.state,
        issues=tuple(item.issue for item in items if item.issue),
        run_id=claim.get("run", {}).get("id"),
        variables=session.variables(claim["slot"], time_of(claim), items, work),
        result=result,
        publishes=session.job.keys.publish is not None,
    )
    site = session.site_in(session.workspace) if run else session.site
    return Context(site, scope.started, scope, session.job.zone, values_of(session, claim, run))


def remote_checks(session: Session) -> list[Check]:
    return [check for check in session.checks if not check.is_local]


def local_checks(session: Session) -> list[Check]:
    return [check for check in session.checks if check.is_local]


def sieve_for(session: Session, run: Run) -> Sieve:
    keys = session.job.keys
    paths = filled(keys.publish or Publish(), values_of(session, run.claim, run)).paths
    return Sieve(paths, keys.tools.protect, keys.state, session.site.env.secrets)


def gather(session: Session, run: Run, ending: Ending, *, watched: bool = True) -> Evidence:
    job, workspace = session.job, session.workspace
    # Taken before the checks run, since a check's command may leave files of its own.
    tree = workspace.snapshot(job.keys.state)
    sieve = sieve_for(session, run)
    changes = collect(workspace, run.baseline, tree, sieve)
    findings = run_checks(local_checks(session), check_context(session, run.claim, run, ending.result))
    try:
        state = without_secrets(read_state(workspace, job.keys.state), session.site.env.secrets)
    except UsageError as error:
        state = {}
        findings.append(Finding("state", Status.FAILED, error.fault, remedy=error.remedy))
    publishable = bool(changes.paths or changes.refusal) or _stamp_is_the_change(job, sieve)
    if job.keys.publish and (changes.refusal or not publishable):
        findings.append(_unpublishable(changes, sieve.paths))
    checked = any(check.proves_delivery for check in session.checks)
    work = Work(ending, changes.any, publishable, checked, watched)
    return Evidence(work, tree, changes, state, findings)


def _stamp_is_the_change(job: Job, sieve: Sieve) -> bool:
    """A job that sends from a list need change no file itself, unless it is an agent with other files to publish."""
    table = job.keys.when.table if job.keys.when else None
    stamped = table is not None and table.done is not None and not table.recurring
    return stamped and (not job.is_agent or list(sieve.paths) == [table and table.path])


def _unpublishable(changes: Changes, paths: Sequence[str]) -> Finding:
    if changes.refusal:
        return Finding("publish", Status.FAILED, changes.refusal, remedy="Keep that out of the published files.")
    elsewhere = f" Changes to {', '.join(changes.left_out[:5])} are not published." if changes.left_out else ""
    summary = f"No file under {', '.join(paths)} was changed, so there is nothing to publish.{elsewhere}"
    remedy = "The work must be written to files under `publish.paths`. If no work can be normal, set `allow_empty`."
    return Finding("publish", Status.FAILED, summary, {"left_out": list(changes.left_out[:50])}, remedy)
