"""Settle's own look at a bundle from another job. It believes only what it has no way to check."""

import math
import re
from dataclasses import replace
from datetime import timedelta

from watchclock.base.ending import Denial
from watchclock.base.errors import PublishError, UsageError
from watchclock.base.finding import Finding, Status, leaves_of
from watchclock.base.patches import lfs_pointers
from watchclock.base.words import shown
from watchclock.checks.base import Check
from watchclock.job.keys import Publish
from watchclock.ledger.state_files import MAX_BYTES as MAX_STATE_BYTES
from watchclock.ledger.state_files import without_secrets
from watchclock.outputs.changes import PathFilter, review
from watchclock.run.bundle import Bundle
from watchclock.run.bundle_file import BundleRefused
from watchclock.run.claimed_run import Run
from watchclock.run.evidence import own_edit_is_the_change
from watchclock.run.recheck import findings_on
from watchclock.system import lfs
from watchclock.system.branches import Branches
from watchclock.system.git import Remote
from watchclock.system.submodules import submodule_paths

_MAX_MANIFEST_CHARACTERS = 1_000_000
_MAX_RECORDED_CHARACTERS = 4000
_MAX_DENIALS = 50
_OF_POSTS = frozenset({"found", "issues", "near_misses"})  # Evidence that is recorded, and that later attempts count.
_MAX_USD = 100_000
_LONGEST_WAIT = timedelta(days=32)


def reviewed(run: Run, bundle: Bundle) -> Bundle:
    """The bundle as settle may use it. Raises BundleRefused."""
    if bundle.claim != run.claim["id"]:
        raise BundleRefused("It is from another claim.", "Pass the bundle that was made for this ticket.")
    _check_words(run, bundle)
    ending = bundle.work.ending
    if bundle.error:
        return Bundle.of_error(bundle.claim, ending.summary, ending.remedy, ending.cost_usd)
    _check_findings(bundle)
    _check_state(run, bundle)
    if bundle.patch and not run.job.publishes:
        raise BundleRefused("It has changes to publish, and the job has no `publish`.")
    if len(bundle.also_done) > run.job.watches_files or any(len(item) > 16 for item in bundle.also_done):
        raise BundleRefused("It reports items as done that were not its work.")
    paths = (run.job.keys.publish or Publish()).paths
    allowed = PathFilter(paths, run.job.keys.tools.protect, run.job.keys.state, run.session.site.env.secrets)
    base = _base(run, bundle)
    commit, patch = _applied(run, base, bundle.patch, allowed)
    publishable = bool(patch or bundle.refusal) or own_edit_is_the_change(run, paths)
    bundle = replace(
        bundle,
        work=replace(
            bundle.work,
            ending=replace(ending, denials=tuple(map(_shortened, ending.denials[:_MAX_DENIALS]))),
            checked=run.is_checked,
            publishable=publishable and bundle.work.publishable,
        ),
        patch=patch,
        unpublished=_applied(run, base, bundle.unpublished, allowed)[1],
        state=without_secrets(bundle.state, allowed.secrets),
        commands=bundle.commands or {},
    )
    return replace(bundle, findings=_checked_again(run, bundle, commit, allowed))


def _check_words(run: Run, bundle: Bundle) -> None:
    """These go into the ledger, which must stay small and readable."""
    ending, now = bundle.work.ending, run.session.site.now()
    texts = (ending.summary, ending.remedy, ending.session_id, str(ending.result or ""), bundle.refusal)
    if max(map(len, texts)) > _MAX_RECORDED_CHARACTERS or len(str(bundle.manifest())) > _MAX_MANIFEST_CHARACTERS:
        raise BundleRefused("Its account of the run is too large.")
    if ending.cost_usd is not None and not (math.isfinite(ending.cost_usd) and 0 <= ending.cost_usd <= _MAX_USD):
        raise BundleRefused(f"It is damaged: the run cannot have cost {ending.cost_usd}.")
    if ending.retry_at and not (ending.retry_at.tzinfo and abs(ending.retry_at - now) < _LONGEST_WAIT):
        raise BundleRefused(f"It is damaged: a usage limit cannot end at {ending.retry_at}.")


def _shortened(denial: Denial) -> Denial:
    return Denial(denial.tool[:200], denial.call[:500], denial.rule[:500], denial.guard[:100], denial.advice[:1500])


def _check_findings(bundle: Bundle) -> None:
    commands = list((bundle.commands or {}).values())
    try:
        leaves = leaves_of([*bundle.findings, *commands])
        is_sound = all(isinstance(text, str) for each in leaves for text in (each.check, each.summary, each.remedy))
    except (KeyError, ValueError, TypeError, AttributeError, RecursionError):
        is_sound = False
    if not is_sound or any(finding.check != "command" for finding in commands):
        raise BundleRefused("It is damaged: a finding has the wrong shape.")
    if any(finding.evidence.keys() & _OF_POSTS for finding in leaves):
        raise BundleRefused("It says what is on GitHub, which only settle may look up.")


def _check_state(run: Run, bundle: Bundle) -> None:
    for path, data in bundle.state.items():
        if path not in run.job.keys.state:
            raise BundleRefused(f"It has the state file {shown(path)}, which the job's `state` does not list.")
        if len(data) > MAX_STATE_BYTES:
            raise BundleRefused(f"Its state file {shown(path)} is over the limit of {MAX_STATE_BYTES:,} bytes.")


def _base(run: Run, bundle: Bundle) -> str | None:
    """Work that pulled starts from a newer commit, which must be on the run's branch."""
    claimed, branches, branch = run.session.workspace.base, run.session.branches, run.session.branch
    if bundle.base is None:
        return claimed
    if claimed and branches and branch and re.fullmatch(r"[0-9a-f]{40,64}", bundle.base):
        tip = branches.tip(branch)
        if tip and branches.descends(branch, tip, bundle.base) and branches.descends(branch, bundle.base, claimed):
            return bundle.base
    raise BundleRefused(f"It starts from {shown(bundle.base)}, which is not a newer commit of the run's branch.")


def _applied(run: Run, base: str | None, patch: bytes, allowed: PathFilter) -> tuple[str | None, bytes]:
    """The patch as a commit on the base, and as git writes it again from there: that is what goes on."""
    workspace = run.session.workspace
    if not (patch and base):
        return base, b""
    try:
        branches = run.session.branches or Branches(workspace.repository, Remote(""))
        tree, pointers = branches.applied(base, patch), lfs_pointers(patch)
    except (PublishError, ValueError):
        raise BundleRefused("Its changes do not apply to the commit that the run started from.") from None
    commit = workspace.repository.commit(tree, base, "The work", ("watchclock", "watchclock@localhost"))
    if pointers:  # With no attribute in the published files, a pointer would stay there in place of the content.
        with workspace.repository.apart() as scratch:
            scratch.run("read-tree", tree)
            pointers = {path: pointers[path] for path in lfs.tracked(scratch, list(pointers))}
    changes = review(workspace, base, tree, allowed, pointers)
    if forbidden := list(changes.left_out):
        raise BundleRefused(f"It changes {', '.join(map(shown, forbidden[:5]))}, which the job may not publish.")
    if changes.refusal:
        raise BundleRefused(changes.refusal)
    return commit, changes.patch


def _checked_again(run: Run, bundle: Bundle, commit: str | None, allowed: PathFilter) -> tuple[Finding, ...]:
    """A failure is believed. A success is looked at again, where the check runs no program and its files are here."""
    checks, findings = run.local_checks, list(bundle.findings)
    if [finding.check for finding in findings[: len(checks)]] != [check.kind for check in checks]:
        raise BundleRefused("It does not answer each of the job's checks.")
    again = [
        index
        for index, check in enumerate(checks)
        if findings[index].status is Status.OK and all(_reads_the_bundle(run, leaf, allowed) for leaf in check.leaves)
    ]
    if again and commit:
        try:
            seen = findings_on(run, bundle, commit, bundle.base or run.claim["base"], [checks[each] for each in again])
        except (UsageError, FileExistsError, NotADirectoryError, IsADirectoryError):
            raise BundleRefused("Its changes put a link or a file in the way of a state file.") from None
        for index, finding in zip(again, seen, strict=True):
            findings[index] = finding
    if run.job.publishes and not bundle.work.publishable and all(each.status is Status.OK for each in findings):
        findings.append(Finding("publish", Status.FAILED, "The bundle has no change to publish."))
    if bundle.refusal and run.job.publishes and all(each.status is Status.OK for each in findings):
        findings.append(Finding("publish", Status.FAILED, bundle.refusal))
    return tuple(findings)


def _reads_the_bundle(run: Run, check: Check, allowed: PathFilter) -> bool:
    path = getattr(check, "path", None)
    if check.runs_program or not isinstance(path, str):
        return False
    if path in run.job.keys.state:
        return True
    if not (run.job.publishes and allowed.allows(path) and allowed.may_be_work(path)) or path.startswith(
        ("/", "~", "../")
    ):
        return False
    git = run.session.workspace.repository.with_variables(GIT_LITERAL_PATHSPECS="0")
    if f"{path}/".startswith(tuple(f"{submodule}/" for submodule in submodule_paths(git))):
        return False
    # A rule like `dist/` matches only a folder, and this clone has none of that name.
    return git.optional("check-ignore", "--", f"./{path}", f"./{path.rstrip('/')}/") is None
