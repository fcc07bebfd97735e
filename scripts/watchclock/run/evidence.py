"""Gathers what a run left behind. Settle, the stop hook and a gate that finishes a dead run all look through here."""

import json
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime

from watchclock.base.ending import Ending
from watchclock.base.errors import UsageError
from watchclock.base.finding import Finding, Status
from watchclock.base.item import Item
from watchclock.base.markers import RunScope
from watchclock.base.result_line import ResultLine
from watchclock.base.schema import filled
from watchclock.checks.base import Check, Context
from watchclock.checks.engine import run_checks
from watchclock.job.keys import Publish
from watchclock.ledger.records import Record, time_of
from watchclock.ledger.state_files import read_state, without_secrets
from watchclock.outputs.changes import Changes, PathFilter, collect
from watchclock.run.frozen import Run
from watchclock.run.session import Session
from watchclock.run.verdict import Work

_LITTER = "litter.json"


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
        state=state_of(session, claim, run),
        issues=tuple(item.issue for item in items if item.issue),
        run_id=claim.get("run", {}).get("id"),
        variables=session.variables(claim["slot"], time_of(claim), items, work),
        result=result,
        publishes=session.job.keys.publish is not None,
        ended=None if run else _end_of(session, claim),
    )
    site = session.site_in(session.workspace) if run else session.site
    return Context(site, scope.started, scope, session.job.zone, values_of(session, claim, run))


def _end_of(session: Session, claim: Record) -> datetime | None:
    """When the lease ran out or, for a run that outlived it, when the run said that its work was done."""
    if "lease_until" not in claim:
        return None
    records = session.ledger.history.records
    prepared = (record for record in records if record["type"] == "prepared" and record.get("claim") == claim["id"])
    return max(time_of(claim, "lease_until"), time_of(next(prepared, claim)))


def remote_checks(session: Session) -> list[Check]:
    return [check for check in session.checks if _runs_late(session, check)]


def local_checks(session: Session) -> list[Check]:
    return [check for check in session.checks if not _runs_late(session, check)]


def _runs_late(session: Session, check: Check) -> bool:
    """Where the agent delivers by itself, its word is held against what the remote shows."""
    if check.kind == "result" and not session.job.keys.publish:
        return any(other.proves_delivery and not other.is_local for other in session.checks)
    return not check.is_local


def is_checked(session: Session) -> bool:
    """Whether a check can prove the work. Where watchclock publishes, it satisfies the remote ones itself."""
    checks = local_checks(session) if session.job.keys.publish else session.checks
    return any(check.proves_delivery for check in checks)


def state_of(session: Session, claim: Record, run: Run | None) -> tuple[str, ...]:
    return session.state_paths(values_of(session, claim, run))


def sieve_for(session: Session, run: Run, litter: Sequence[str] = ()) -> PathFilter:
    keys = session.job.keys
    paths = filled(keys.publish or Publish(), values_of(session, run.claim, run)).paths
    return PathFilter(
        paths, keys.tools.protect, {*state_of(session, run.claim, run), *litter}, session.site.env.secrets
    )


def note_litter(session: Session, run: Run, before_checks: str) -> None:
    """Remembers the files that the stop hook's checks wrote, so that they do not pass for the agent's work."""
    workspace = session.workspace
    after = workspace.snapshot(state_of(session, run.claim, run))
    earlier = _litter(session, run, before_checks)
    work = set(workspace.changed_paths(run.baseline, before_checks)) - set(earlier)
    blobs = workspace.git.tree(after)
    written = {*earlier, *workspace.changed_paths(before_checks, after)} - work
    (run.folder / _LITTER).write_text(json.dumps({path: blobs.get(path) for path in written}))


def _litter(session: Session, run: Run, tree: str) -> list[str]:
    if not (run.folder / _LITTER).exists():
        return []
    blobs = session.workspace.git.tree(tree)
    return [path for path, blob in json.loads((run.folder / _LITTER).read_text()).items() if blobs.get(path) == blob]


def gather(session: Session, run: Run, ending: Ending, *, watched: bool = True) -> Evidence:
    job, workspace, state_paths = session.job, session.workspace, state_of(session, run.claim, run)
    # Taken before the checks run, since a check's command may leave files of its own.
    tree = workspace.snapshot(state_paths)
    sieve = sieve_for(session, run, _litter(session, run, tree))
    changes = collect(workspace, run.baseline, tree, sieve)
    findings = run_checks(local_checks(session), check_context(session, run.claim, run, ending.result))
    try:
        state = without_secrets(read_state(workspace, state_paths), session.site.env.secrets)
    except UsageError as error:
        state = {}
        findings.append(Finding("state", Status.FAILED, error.fault, remedy=error.remedy))
    publishable = bool(changes.paths or changes.refusal) or _stamp_is_the_change(session, sieve)
    if job.keys.publish and (changes.refusal or not publishable):
        findings.append(_unpublishable(changes, sieve.paths))
    changed = changes.any or (job.keys.allow_empty and workspace.newest_commit_since(run.heads) is not None)
    work = Work(ending, changed, publishable, is_checked(session), watched)
    return Evidence(work, tree, changes, state, findings)


def _stamp_is_the_change(session: Session, sieve: PathFilter) -> bool:
    """A job that sends from a list need change no file itself. But our own stamp proves nothing about an agent."""
    job = session.job
    table = job.keys.when.table if job.keys.when else None
    stamped = table is not None and table.done is not None and not table.recurring
    provable = any(check.proves_delivery and check.kind not in {"pr", "commit"} for check in session.checks)
    return stamped and (not job.is_agent or (provable and list(sieve.paths) == [table and table.path]))


def _unpublishable(changes: Changes, paths: Sequence[str]) -> Finding:
    if changes.refusal:
        return Finding("publish", Status.FAILED, changes.refusal, remedy="Keep that out of the published files.")
    elsewhere = f" Changes to {', '.join(changes.left_out[:5])} are not published." if changes.left_out else ""
    under = "" if "**" in paths else f" under {', '.join(paths)}"
    summary = f"No file{under} was changed, so there is nothing to publish.{elsewhere}"
    remedy = "The work must be written to files under `publish.paths`. If no work can be normal, set `allow_empty`."
    return Finding("publish", Status.FAILED, summary, {"left_out": list(changes.left_out[:50])}, remedy)
