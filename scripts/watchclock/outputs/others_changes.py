"""Changes that appear in a workspace during a run and are not its work: a pull's, a checkout's, the action's."""

import itertools
from collections.abc import Collection, Mapping
from dataclasses import dataclass, field
from typing import Any

from watchclock.base.errors import GitError
from watchclock.system.branches import Branches
from watchclock.system.environment import Environment
from watchclock.system.git import Entry, Git
from watchclock.system.reflog import commits_made_here, moves

ACTIONS_COPIES = ".claude-pr"
# On a pull request, claude-code-action gives these the base branch's content before Claude starts.
_RESTORED = frozenset(
    {".claude", ".mcp.json", ".claude.json", ".gitmodules", ".ripgreprc", "CLAUDE.md", "CLAUDE.local.md", ".husky"}
)


@dataclass(frozen=True)
class OthersChanges:
    ground: str | None  # The commit that the work is measured from: the run's base, or what it pulled.
    pulled: Mapping[str, Entry | None] = field(default_factory=dict)  # Others' files from beyond `ground`.
    replaced: Mapping[str, Entry | None] = field(default_factory=dict)  # What the action put in a file's place.
    checked_out: Collection[str] = ()  # The files that differ in another commit, on which the work now stands.


def after_pull(git: Git, branches: Branches, branch: str, base: str, head: str) -> OthersChanges:
    """The run has fetched, or moved HEAD. What the branch on the remote has from others is not the work."""
    try:
        tip = branches.tip(branch)
    except GitError:  # The stop hook may have no token.
        tip = git.commit_of(f"refs/remotes/origin/{branch}")
    if not tip or tip == base:
        return OthersChanges(base)
    # Commits that the run pushed by itself stay its work.
    own = set(git.text("rev-list", tip, f"^{base}").split()) & set(commits_made_here(git))
    ours = {path for commit in own for path in git.changed_paths(f"{commit}^", commit)}
    shared = None if own else git.optional("merge-base", head, tip)
    # After a forced push, or a shallow fetch, the two commits seem to have nothing to do with each other.
    is_newer = shared and (git.is_ancestor(base, shared) or (shared == head and not git.is_ancestor(head, base)))
    ground = shared if shared and is_newer else base
    return OthersChanges(
        ground, {path: new for path, new in _new_entries(git, ground, tip).items() if path not in ours}
    )


def after_checkout(git: Git, base: str, ground: str, head: str, end: str) -> list[str]:
    """Publishing these would pass another branch off as the work, or undo the commits that it lacks."""
    since = itertools.takewhile(lambda move: move.sha != base, moves(git, "HEAD"))
    made = commits_made_here(git)
    arrival = next((move.sha for move in since if move.is_jump and move.sha not in made), None)
    if arrival is None or not git.is_ancestor(arrival, head):
        return []
    if git.is_ancestor(base, head) and git.changed_paths(arrival, end):  # The work builds on it.
        return []
    strays = git.changed_paths(ground, arrival)
    # A soft reset moves HEAD, and leaves the files as they were.
    is_soft = set(strays) <= set(git.changed_paths(arrival, end)) and set(strays) - set(git.changed_paths(ground, end))
    return [] if is_soft else strays


def is_on_pull_request(env: Environment) -> bool:
    return bool(env.event.get("pull_request") or _part(env.event, "issue").get("pull_request"))


def replaced_by_action(git: Git, base: str, end: str) -> dict[str, Entry | None]:
    """The files that the action replaced on a pull request event, each with the entry that it gave them."""
    event, replaced = git.env.event, dict[str, Entry | None]()
    named = _part(_part(event, "pull_request"), "base").get("ref")
    if not named:  # A comment's event names no branch. The action may have checked the pull request's out.
        arrivals = [move.sha for move in moves(git, "HEAD") if move.is_jump]
        made = commits_made_here(git)
        if arrival := next((commit for commit in reversed(arrivals) if commit != base and commit not in made), None):
            replaced = {} if git.is_ancestor(arrival, base) else _new_entries(git, base, arrival)
    tracking = f"refs/remotes/origin/{named or _part(event, 'repository').get('default_branch')}"
    sources = list(filter(None, map(git.commit_of, [tracking] if named else [tracking, "FETCH_HEAD"])))
    kept_copies, now, theirs = (git.root / ACTIONS_COPIES).exists(), git.tree(end), git.tree(base)
    restored = _new_entries(git, base, end) if kept_copies and not sources else {}
    for source in sources:
        for path, entry in _new_entries(git, base, source).items():
            # With no copy of the pull request's file, the action did not run, and an edit is the work's own.
            is_edited_copy = path not in restored and (kept_copies or path not in theirs)
            if is_edited_copy or now.get(path) == (entry and entry.name):
                restored[path] = entry
    checked_out = {path: entry for path, entry in replaced.items() if not _is_restored(path)}
    return checked_out | {path: entry for path, entry in restored.items() if _is_restored(path)}


def _is_restored(path: str) -> bool:
    return path.partition("/")[0] in _RESTORED


def _new_entries(git: Git, old: str, new: str) -> dict[str, Entry | None]:
    return {path: entry for path, (_, entry) in git.differences(old, new).items()}


def _part(event: Mapping[str, Any], name: str) -> Mapping[str, Any]:
    return part if isinstance(part := event.get(name), dict) else {}
