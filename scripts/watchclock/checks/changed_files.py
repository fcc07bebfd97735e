"""Which files changed during a run, or since a time, and what they held before."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field

from watchclock.checks.attribution import Attribution, Window
from watchclock.checks.base import Check, Context
from watchclock.checks.commit_log import checked_out
from watchclock.checks.counting import window_of, workspace_of
from watchclock.checks.file_versions import commit_at
from watchclock.checks.work_commits import Commit
from watchclock.system.reflog import moves
from watchclock.system.site import Site


@dataclass(frozen=True)
class ChangedFiles:
    site: Site
    since: float  # By the machine's clock, for files of which git has no copy.
    before: Mapping[str, str] = field(default_factory=dict)  # Each path with its object's name.
    after: Mapping[str, str] = field(default_factory=dict)
    # With no snapshot from the start, an edit that was never committed has only its file's time to date it.
    committed: Mapping[str, str] | None = None
    only: frozenset[str] | None = None  # For a run that worked on another machine: what its own commits touched.
    pulled: frozenset[str] = frozenset()  # What others committed, and the run brought in.

    def has_changed(self, path: str) -> bool:
        if self.only is not None and path not in self.only:
            return False
        if path not in self.after:
            return self._is_fresh(path)
        if self.after[path] == self.before.get(path):
            return False
        if self.committed is None:
            return True
        return self.committed.get(path) != self.before.get(path) or self._is_fresh(path)

    def was_only_pulled(self, path: str) -> bool:
        return path in self.pulled and self.after.get(path) == self.before.get(path)

    def earlier_content(self, path: str) -> bytes | None:
        """Empty for a new file, and None where git keeps no copy: it ignores the file, or there is no repository."""
        if path in self.before:
            return self.site.git.blobs([self.before[path]])[0]
        return b"" if path in self.after else None

    def _is_fresh(self, path: str) -> bool:
        return (self.site.root / path).stat().st_mtime >= self.since


def find_changes(check: Check, context: Context) -> ChangedFiles:
    site, scope, window = context.site, context.scope, window_of(check, context)
    run = scope if check.since is None else None
    since = run.started_epoch if run else window.start.timestamp()
    if not site.in_repository:
        return ChangedFiles(site, since)
    git = site.git
    after = git.tree(scope.end) if scope and scope.end else git.files_now(also=scope.state if scope else ())
    if run and run.baseline:
        pulled = _pulled(context, window)
        before = {path: blob for path, blob in (git.tree(run.baseline) | pulled).items() if blob}
        return ChangedFiles(site, since, before, after, pulled=frozenset(pulled))

    old, head = commit_at(site, window.start), git.commit_of("HEAD")
    only = _touched_by(site, Attribution(window, run=run)) if run and run.work else None
    committed = git.tree(head) if head else {}
    return ChangedFiles(site, since, git.tree(old) if old else {}, after, committed, only)


def _pulled(context: Context, window: Window) -> dict[str, str]:
    """The files that others committed, as they left them (empty if deleted). A `git pull` of these is no work."""
    git, base = context.site.git, context.scope and context.scope.base
    history = checked_out(git, None)
    if not base or history.tips in {(), (base,)} or not git.commit_of(base) or not moves(git, "HEAD"):
        return {}
    whose = Attribution(window, run=context.scope, workspace=workspace_of(context, window))

    def of_others_alone(commits: Iterator[Commit]) -> set[str]:
        theirs: set[str] = set()
        rest: set[str] = set()
        for commit in commits:  # Of any date: a commit can be pushed long after it was made.
            is_theirs = not whose.made_here(commit.sha) and whose.of_commit(commit, narrowed=False)
            (theirs if is_theirs else rest).update(commit.paths)
        return theirs - rest

    fetched = history.read(of_others_alone, f"^{base}", needs=lambda commit: False)
    tip = git.tree(history.tips[0]) if fetched else {}
    return {path: tip.get(path, "") for path in fetched}


def _touched_by(site: Site, whose: Attribution) -> frozenset[str]:
    window = whose.window

    def paths(commits: Iterator[Commit]) -> frozenset[str]:
        own = (c for c in window.recent(commits, lambda c: c.at) if whose.of_commit(c, narrowed=True) is None)
        return frozenset(path for commit in own for path in commit.paths)

    return checked_out(site.git, site.origin).read(paths, needs=lambda commit: commit.at in window)
