"""Tells the work's own changes from all the others in its workspace, and names those that are not published."""

import contextlib
import json
import logging
import time
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from watchclock.base.finding import Finding, Status
from watchclock.base.times import FILE_CLOCK_LAG
from watchclock.checks.base import Context
from watchclock.outputs import left_out
from watchclock.outputs.changes import Changes, PathFilter, collect
from watchclock.outputs.left_out import LeftOut, findings_of, listed
from watchclock.outputs.others_changes import (
    ACTIONS_COPIES,
    OthersChanges,
    after_checkout,
    after_pull,
    is_on_pull_request,
    replaced_by_action,
)
from watchclock.outputs.set_aside import set_aside
from watchclock.run.claimed_run import Run
from watchclock.run.persons_edits import PersonsEdits
from watchclock.run.verdict import Verdict
from watchclock.system.survey import Survey

log = logging.getLogger(__name__)

_CHECK_TIMES = "times-of-checks.jsonl"
_WARNING = "warning"


@dataclass(frozen=True)
class OwnChanges:
    run: Run
    allowed: PathFilter
    others: OthersChanges
    changes: Changes

    @classmethod
    def find(cls, run: Run, tree: str, allowed: PathFilter) -> "OwnChanges":
        workspace = run.session.workspace
        # Where nothing is published, nothing is left out.
        survey = _survey(run) if run.job.publishes else Survey()
        others = _others(run, tree, survey)
        # A person's uncommitted text must reach neither a branch nor the ledger's saved work.
        may_leave = (run.job.publishes or run.job.is_agent) and not run.session.owns_workspace
        edits = PersonsEdits(workspace, run.here.baseline, tree) if may_leave else None
        theirs = {path for path in edits.under_the_work() if allowed.may_be_work(path)} if edits else set()
        allowed = replace(allowed, not_work={*allowed.not_work, *theirs})
        changes = collect(workspace, run.here.baseline, tree, allowed, others, survey)
        if edits:
            edits.note_work(changes.paths)
            held_back = {path: LeftOut.UNCOMMITTED for path in theirs if not edits.is_reverted(path)}
            changes = replace(changes, left_out={**changes.left_out, **held_back})
        named = {**_left_elsewhere(run, tree, allowed, changes.paths), **changes.left_out}
        return cls(run, allowed, others, replace(changes, left_out=named))

    def in_commit(self, commit: str) -> Changes:
        return collect(self.run.session.workspace, self.run.here.baseline, commit, self.allowed, self.others, Survey())

    def lasting(self, tree: str) -> str:
        """The files as the next tick finds them: in a workspace of ours, only what is published stays."""
        run, workspace = self.run, self.run.session.workspace
        if not (run.job.publishes and run.session.owns_workspace):
            return tree
        touched = {*workspace.changed_paths(run.here.baseline, tree), *run.job.keys.state} - set(self.changes.paths)
        gone = {
            path: old for path, (old, _) in workspace.differences(self.others.ground, tree).items() if path in touched
        }
        return workspace.git.with_entries(tree, gone) if gone else tree

    def findings(self) -> list[Finding]:
        if not self.run.job.publishes:
            return []
        findings = findings_of(self.changes.left_out)
        if mixed := self.changes.mixed:
            summary = f"These files also hold changes from before the work began: {listed(mixed)}."
            findings.append(Finding(_WARNING, Status.OK, summary))
        return findings

    def shown_to(self, context: Context) -> Context:
        """The checks must not take what claude-code-action replaced for a change either."""
        if not (self.others.replaced and context.scope):
            return context
        baseline = self.run.session.workspace.git.with_entries(context.scope.baseline, self.others.replaced)
        return replace(context, scope=replace(context.scope, baseline=baseline))


def _left_elsewhere(run: Run, tree: str, allowed: PathFilter, published: Sequence[str]) -> dict[str, LeftOut]:
    """The changes that are in no file of the workspace: in an unpushed commit, on another branch, or in a stash."""
    workspace = run.session.workspace
    aside = set_aside(workspace, tree, run.here.heads, run.here.started_epoch) if run.job.publishes else set()
    if run.sandbox and run.job.publishes:
        from watchclock.system.sandbox.commits import stashed_paths

        aside.update(stashed_paths(run.sandbox))
    named = dict.fromkeys(filter(allowed.allows, workspace.unpushed), LeftOut.EARLIER)
    named |= dict.fromkeys(filter(allowed.may_be_work, aside), LeftOut.SET_ASIDE)
    return {path: why for path, why in named.items() if path not in published}


def _others(run: Run, tree: str, survey: Survey) -> OthersChanges:
    session, base = run.session, run.session.workspace.base
    others = OthersChanges(base)
    if base is None or session.workspace.is_unchanged(run.here.baseline, tree):
        return others
    if session.branches and session.branch:
        head = survey.head or session.workspace.head() or base
        if head != base or survey.has_fetched:
            others = after_pull(session.workspace.git, session.branches, session.branch, base, head)
        if head != base:
            strays = after_checkout(session.workspace.git, base, others.ground or base, head, tree)
            others = replace(others, checked_out=frozenset(strays))
    if is_on_pull_request(session.site.env):
        git = session.workspace.git
        if run.job.is_agent or (git.root / ACTIONS_COPIES).exists():
            others = replace(others, replaced=replaced_by_action(git, base, tree))
    return others


def _survey(run: Run) -> Survey:
    noted = run.here.folder / _CHECK_TIMES
    checking = [json.loads(line) for line in noted.read_text().splitlines()] if noted.exists() else []

    def by_the_work(moment: float) -> bool:
        in_a_check = any(start - FILE_CLOCK_LAG <= moment <= end for start, end in checking)
        return moment >= run.here.started_epoch - FILE_CLOCK_LAG and not in_a_check

    return run.session.workspace.survey(by_the_work)


@contextlib.contextmanager
def checking_before_the_end(run: Run) -> Iterator[None]:
    """Ignored files are known only by their times. Those that the stop hook's checks write are not the work's."""
    start = time.time()
    yield
    with (run.here.folder / _CHECK_TIMES).open("a") as file:
        print(json.dumps([start, time.time()]), file=file)


def with_left_out(verdict: Verdict, findings: Sequence[Finding]) -> Verdict:
    """A green run's findings are seldom read, so its summary and a warning name what was left out."""
    for finding in findings:
        if finding.check == left_out.CHECK:
            log.warning("%s %s", finding.summary, finding.remedy)
    told = (finding.summary for finding in findings if finding.check in {left_out.CHECK, _WARNING})
    more = " ".join(sentence for sentence in told if sentence not in verdict.summary)
    return replace(verdict, summary=f"{verdict.summary} {more[:1500]}".strip())
