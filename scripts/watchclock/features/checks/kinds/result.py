"""`result`: the agent's RESULT line is there, and claims nothing that the repository contradicts."""

import re
from dataclasses import asdict

from watchclock.adapters.remotes import fetch
from watchclock.adapters.site import Site
from watchclock.errors import CannotLook
from watchclock.features.checks.base import Check, Context
from watchclock.rules.finding import Finding, Status
from watchclock.rules.scope import RunScope
from watchclock.rules.times import shown

_FORM = 'RESULT done=<n> stopped=<n> [commit=<sha>] [reason="..."]'
_NO_COMMIT = {"", "-", "none", "null", "n/a"}


class ResultCheck(Check):
    """The RESULT line is there and agrees with the evidence. It never passes a run alone."""

    kind = "result"
    local = True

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
        if claim not in _NO_COMMIT and (fault := _fault_in(claim, context.site, context.scope)):
            summary = f"The RESULT line names the commit {shown(claim)}, which {fault}."
            return self.finding(Status.FAILED, summary, evidence, "Name a commit that this run pushed, or none.")
        return self.finding(Status.OK, f"The RESULT line says done={result.done} stopped={result.stopped}.", evidence)


def _fault_in(claim: str, site: Site, scope: RunScope) -> str | None:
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
    if remote and git.text("rev-list", "--max-count=1", sha, "--not", *tips):
        return "was committed but never pushed"
    return None
