"""`result`: the agent's RESULT line is there, and claims nothing that the evidence contradicts."""

import re
from collections.abc import Callable, Sequence
from dataclasses import asdict
from functools import partial
from typing import TYPE_CHECKING, Self

from watchclock.base.errors import CannotLook
from watchclock.base.finding import Finding, Status
from watchclock.base.markers import RunScope
from watchclock.base.words import shown
from watchclock.checks.base import Check, Context
from watchclock.system.remotes import fetch
from watchclock.system.site import Site

if TYPE_CHECKING:
    from watchclock.job.job_file import Job

_FORM = 'RESULT done=<n> stopped=<n> [commit=<sha>] [reason="..."]'
_COUNT_TRULY = "Count in `done` the tasks whose work exists, no more and no fewer."
_NO_COMMIT = {"", "-", "none", "null", "n/a"}


class ResultCheck(Check):
    """The RESULT line is there and agrees with the evidence. It never passes a run alone."""

    kind = "result"
    local = True

    _may_be_empty: bool = False
    _leaves_only_files: bool = False  # No other check shows the work, and the agent can do nothing but write files.

    def within(self, job: "Job", *, alone: bool) -> Self:
        keys, check = job.keys, self.model_copy()
        check._may_be_empty = keys.allow_empty
        check._leaves_only_files = (
            alone and job.is_agent and not (keys.tools.allow or keys.claude_args or keys.settings)
        )
        return check

    @property
    def is_hearsay(self) -> bool:
        return True

    @property
    def proves_delivery(self) -> bool:
        return False

    def describe(self) -> str:
        return f"Your last message ends with a true line `{_FORM}`."

    def look(self, context: Context) -> Finding:
        if context.scope is None:
            raise CannotLook(
                "There is no run whose RESULT line could be read.",
                "Use `result` in a job's `expect`, or give the audit an execution file.",
            )
        result = context.scope.result
        if result is None:
            return self.absent(context, "The run did not end with a RESULT line.", remedy=f"End with `{_FORM}`.")
        evidence = asdict(result)
        if result.stopped and not result.reason.strip():
            summary = f"The RESULT line says stopped={result.stopped} and gives no reason."
            return self.finding(Status.FAILED, summary, evidence, 'Add reason="..." to it.')
        claim = result.commit.rstrip(".").lower()
        theirs = partial(self._is_somebody_elses, context)
        if claim not in _NO_COMMIT and (fault := _fault_in(claim, context.site, context.scope, theirs)):
            summary = f"The RESULT line names the commit {shown(claim)}, which {fault}."
            return self.finding(Status.FAILED, summary, evidence, "Name a commit that this run pushed, or none.")
        if result.done and self._leaves_only_files and _changed_nothing(context.site, context.scope):
            summary = f"The RESULT line says done={result.done}, but the run changed no file."
            return self.finding(Status.FAILED, summary, evidence, _COUNT_TRULY)
        return self.finding(Status.OK, f"The RESULT line says done={result.done} stopped={result.stopped}.", evidence)

    def _is_somebody_elses(self, context: Context, sha: str) -> bool:
        """It was fetched or pulled, and not made by the run."""
        from watchclock.checks.attribution import Attribution
        from watchclock.checks.commit_log import CommitLog
        from watchclock.checks.counting import window_of, workspace_of

        window = window_of(self, context)
        whose = Attribution(window, run=context.scope, workspace=workspace_of(context, window))
        if whose.workspace is None or whose.made_here(sha):
            return False
        commit = CommitLog(context.site.git, (sha,)).read(next, "--max-count=1", needs=lambda _: False)
        return whose.of_commit(commit, narrowed=False) is not None

    def beside(self, finding: Finding, proofs: Sequence[Finding]) -> Finding:
        if finding.status is not Status.OK:
            return finding
        done, stopped = finding.evidence["done"], finding.evidence["stopped"]
        statuses = {proof.status for proof in proofs}
        kinds = ", ".join(dict.fromkeys(f"`{proof.check}`" for proof in proofs))
        if done and statuses == {Status.FAILED}:
            summary = f"The RESULT line says done={done}, but there is no such work in {kinds}."
        elif not (done or stopped or self._may_be_empty) and statuses == {Status.OK}:
            summary = f"The RESULT line says that nothing was done, but there is work in {kinds}."
        else:
            return finding
        return self.finding(Status.FAILED, summary, finding.evidence, _COUNT_TRULY)


def _changed_nothing(site: Site, scope: RunScope) -> bool:
    git = site.git
    if scope.baseline is None or git.changed_paths(scope.baseline, scope.end or git.snapshot(also=scope.state)):
        return False
    ignored = git.text("ls-files", "-z", "--others", "--ignored", "--exclude-standard").split("\0")
    return not any((site.root / path).lstat().st_mtime >= scope.started_epoch for path in ignored if path)


def _fault_in(claim: str, site: Site, scope: RunScope, is_somebody_elses: Callable[[str], bool]) -> str | None:
    if not re.fullmatch(r"[0-9a-f]{4,64}", claim):
        return "is not a commit's name"
    git = site.git
    # Where watchclock publishes, the agent's own commits are not meant to be pushed.
    remote = None if scope.publishes else site.origin
    tips = set(fetch(git, remote, ["refs/heads/*"]).values()) if remote else set()
    sha = git.commit_of(claim)
    if sha is None:
        return "does not exist"
    if scope.base and git.is_ancestor(sha, scope.base):
        return "was there before the run"
    if is_somebody_elses(sha):
        return "is somebody else's"
    if remote and git.text("rev-list", "--max-count=1", sha, "--not", *tips):
        return "was committed but never pushed"
    return None
