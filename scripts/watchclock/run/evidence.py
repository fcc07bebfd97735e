"""Gathers what a run left in its workspace into a bundle. Settle and the stop hook both look through here."""

import json
from collections.abc import Sequence
from dataclasses import replace

from watchclock.base.ending import Ending
from watchclock.base.errors import UsageError
from watchclock.base.finding import Finding, Status
from watchclock.checks.engine import programs_in, run_checks
from watchclock.job.keys import Publish
from watchclock.ledger.state_files import read_state, without_secrets
from watchclock.outputs.changes import Changes, PathFilter
from watchclock.outputs.left_out import LeftOut, findings_of
from watchclock.run.bundle import Bundle
from watchclock.run.claimed_run import Run
from watchclock.run.outbox_evidence import with_outbox_files
from watchclock.run.own_changes import OwnChanges
from watchclock.run.verdict import Work
from watchclock.run.work import CANCELLED

_CHECK_FILES = "written-by-checks.json"


def gather(run: Run, ending: Ending, *, watched: bool = True, tree: str | None = None) -> Bundle:
    """`tree` is the workspace as the work left it. It is taken before the checks, which may write files too."""
    job, workspace, secrets = run.job, run.session.workspace, run.session.site.env.secrets
    if run.sandbox:
        from watchclock.system.sandbox.commits import adopt_commits

        run.sandbox.remove_links_out()
        adopt_commits(run.sandbox, workspace.git)
    tree = workspace.snapshot(job.keys.state) if tree is None else tree
    paths = (job.keys.publish or Publish()).paths
    own = OwnChanges.find(run, tree, _path_filter(run, tree, paths))
    changes = own.changes
    findings, ending = _check_locally(run, own, tree, ending)
    findings += own.findings()
    if run.sandbox:
        from watchclock.run.sandboxing import as_the_sandbox_saw_it

        ending = as_the_sandbox_saw_it(ending, run.sandbox)
    try:
        state = without_secrets(read_state(workspace, job.keys.state), secrets)
    except UsageError as error:
        state = {}
        findings.append(Finding("state", Status.FAILED, error.fault, remedy=error.remedy))
    publishable = bool(changes.paths or changes.refusal) or own_edit_is_the_change(run, paths)
    if job.publishes and (changes.refusal or not publishable):
        findings.append(_unpublishable(changes, paths))
    # An agent can leave the tree clean, and its work in a commit on some other branch.
    commit = None if changes.any else workspace.newest_commit_since(run.here.heads)
    stray = own.in_commit(commit) if commit and workspace.base else changes
    caused = run.source.caused_by(workspace, own.lasting(tree)) if run.source and job.watches_files else None
    patch = changes.patch if job.publishes else b""
    bundle = Bundle(
        claim=run.claim["id"],
        work=Work(ending, changes.any or bool(job.keys.allow_empty and commit), publishable, run.is_checked, watched),
        findings=tuple(findings),
        refusal=changes.refusal,
        base=None if own.others.ground == workspace.base else own.others.ground,
        also_done=(caused.id,) if caused else (),
        patch=patch,
        unpublished=stray.patch if job.is_agent and not patch else b"",
        state=state,
    )
    return with_outbox_files(run, bundle)


def _path_filter(run: Run, tree: str, paths: Sequence[str]) -> PathFilter:
    # The agent cannot read a masked file, but it can have git take it, as with a change to .gitignore.
    masked = run.sandbox.present_bounds.masked_names if run.sandbox else []
    not_work = {*run.job.keys.state, *_written_by_checks(run, tree), *masked}
    return PathFilter(paths, run.job.keys.tools.protect, not_work, run.session.site.env.secrets)


def _check_locally(run: Run, own: OwnChanges, tree: str, ending: Ending) -> tuple[list[Finding], Ending]:
    context = own.shown_to(run.context(ending.result))
    if context.scope and not programs_in(run.local_checks):
        context = replace(context, scope=replace(context.scope, end=tree))
    try:
        findings = run_checks(run.local_checks, context)
    except KeyboardInterrupt:  # The run is still settled, so that its cost is booked and its work is saved.
        ending = replace(ending, cause=CANCELLED.cause, summary=CANCELLED.summary, remedy=CANCELLED.remedy)
        findings = [Finding("expect", Status.FAILED, "The checks were interrupted.")]
    return findings, ending


def note_files_of_checks(run: Run, before_checks: str) -> None:
    """Remembers the files that the stop hook's checks wrote, so that they do not pass for the agent's work."""
    workspace = run.session.workspace
    after = workspace.snapshot(run.job.keys.state)
    earlier = _written_by_checks(run, before_checks)
    work = set(workspace.changed_paths(run.here.baseline, before_checks)) - set(earlier)
    blobs = workspace.git.tree(after)
    written = {*earlier, *workspace.changed_paths(before_checks, after)} - work
    (run.here.folder / _CHECK_FILES).write_text(json.dumps({path: blobs.get(path) for path in written}))


def _written_by_checks(run: Run, tree: str) -> list[str]:
    if not (noted := run.here.folder / _CHECK_FILES).exists():
        return []
    blobs = run.session.workspace.git.tree(tree)
    return [path for path, blob in json.loads(noted.read_text()).items() if blobs.get(path) == blob]


def own_edit_is_the_change(run: Run, paths: Sequence[str]) -> bool:
    """A job that sends from a list need change no file itself. But our own edit proves nothing about an agent."""
    edited = [path for output in run.outputs for path in output.edited_paths()]
    provable = any(
        check.proves_delivery and not any(leaf.met_by_publishing for leaf in check.leaves) for check in run.checks
    )
    return bool(edited) and (not run.job.is_agent or (provable and list(paths) == edited))


def _unpublishable(changes: Changes, paths: Sequence[str]) -> Finding:
    if changes.refusal:
        return Finding("publish", Status.FAILED, changes.refusal, remedy="Keep that out of the published files.")
    written = {path: why for path, why in changes.left_out.items() if why is not LeftOut.EARLIER}
    reasons = findings_of(written)
    elsewhere = "".join(f" {reason.summary}" for reason in reasons)
    under = "" if "**" in paths else f" under {', '.join(paths)}"
    summary = f"No file{under} was changed, so there is nothing to publish.{elsewhere}"
    remedy = "The work must be written to files under `publish.paths`. If having no work is normal, set `allow_empty`."
    left_out = [path for reason in reasons for path in reason.evidence["paths"]][:50]
    if reasons and LeftOut.OUTSIDE not in written.values():
        remedy = " ".join(reason.remedy for reason in reasons)
    return Finding("publish", Status.FAILED, summary, {"left_out": left_out}, remedy)
