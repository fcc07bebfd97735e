"""git in memory: a remote, and stand-ins for the product's adapters. A tree is {path: text}, and a patch is JSON."""

import hashlib
import json
from dataclasses import dataclass
from functools import cache

from campaign.patching import everywhere
from support.github.branches import BranchTable
from watchclock.base.errors import PublishError
from watchclock.base.markers import work_in, work_named_in
from watchclock.checks import commit_log
from watchclock.ledger.store import GitStore, Store
from watchclock.run import rebased_work
from watchclock.system import marker_search, remotes
from watchclock.system.branches import Branches
from watchclock.system.git import Entry, GitFolders
from watchclock.system.survey import Survey
from watchclock.system.workspace import Workspace


def blob_name(text):
    """As git names a file's content. None stands for no file."""
    return text and hashlib.sha1(f"blob {len(text.encode())}\0{text}".encode()).hexdigest()


def _changed(tree, changes):
    return {path: text for path, text in (tree | changes).items() if text is not None}


def _between(old, new):
    return {path: (old.get(path), new.get(path)) for path in sorted({path for path, _ in old.items() ^ new.items()})}


def _applied(tree, patch):
    changes = json.loads(patch or "{}")
    if any(tree.get(path) not in pair for path, pair in changes.items()):
        raise PublishError("The changes conflict with newer commits.", "Do the work again.", final=True)
    return _changed(tree, {path: new for path, (_, new) in changes.items()})


@dataclass(frozen=True)
class Commit:
    sha: str
    parent: str | None
    changes: dict
    message: str


class MemoryRemote(BranchTable):
    """The project's commits and branches, shared by the runners and the fake GitHub."""

    def __init__(self):
        super().__init__({})
        self.commits, self.trees = {}, {None: {}}
        self.table["main"] = self.make(None, {"README.md": "# demo\n"}, "Start the project")

    def keep(self, tree):
        name = hashlib.sha1(str(len(self.trees)).encode()).hexdigest()
        self.trees[name] = tree
        return name

    def make(self, parent, tree, message):
        sha = self.keep(tree)
        changes = {path: new for path, (_, new) in _between(self.trees[parent], tree).items()}
        self.commits[sha] = Commit(sha, parent, changes, message)
        return sha

    def ancestry(self, sha, since=None):
        while sha not in {None, since}:
            yield self.commits[sha]
            sha = self.commits[sha].parent

    def commit(self, branch, files, message="Work", author=None, date=None, start="main"):
        parent = self.table.get(branch) or self.table[start]
        self.table[branch] = self.make(parent, _changed(self.trees[parent], files), message)
        return self.table[branch]

    def squash(self, base, head_sha, message, author, date):
        return self.commit(base, self.commits[head_sha].changes, message)

    def history(self, branch):
        return [commit.sha for commit in self.ancestry(self.table[branch])]

    def blobs_changed_by(self, sha):
        return {path: blob_name(text) for path, text in self.commits[sha].changes.items()}


class MemoryClone:
    """One machine's checkout, in place of `Git`. The job's files are on disk, in a folder that all clones share."""

    is_private = False

    def __init__(self, machine):
        self.link, self.remote, self.root = machine.link, machine.world.remote, machine.world.folder
        self.at = self.remote.resolve("main")
        self.edits = {}
        self.own_folder = machine.folder / "files"
        self.folders = GitFolders(self.own_folder / ".git", self.own_folder / ".git")

    def __getattr__(self, name):
        """A check that breaks is only `unknown`, which would hide the gap."""
        self.link.world.fail(f"The product uses Git.{name}, which the campaign's stand-in lacks.")
        raise AttributeError(name)

    def read(self, path):
        return self.edits.get(path, self.remote.trees[self.at].get(path))

    def write(self, path, text):
        self.edits[path] = text

    def has_edits(self):
        return bool(self.edits)

    def head(self):
        return self.at, "main"

    def branch(self):
        return "main"

    def commit_of(self, revision):
        return self.at if revision == "HEAD" else revision

    def is_shallow(self):
        return False

    def optional(self, command, *args):
        assert command == "log", command  # For a commit's date, and these have none.

    def commit(self, tree, parent, message, author):
        return self.remote.make(parent, self.remote.trees[tree], message)


class MemoryWorkspace:
    temporary = False
    unpushed = ()

    def __init__(self, repository, base, remote=None):
        self.repository = self.git = repository
        self.base = base
        self._trees = repository.remote.trees

    @property
    def root(self):
        return self.git.own_folder

    def close(self):
        """There is nothing to remove."""

    def move_to(self, commit, *, detach=False):
        self.base = self.git.at = commit
        return True

    def keep_snapshots_in(self, folder):
        return self.git

    def snapshot(self, also=()):
        return self.git.remote.keep(_changed(self._trees[self.git.at], self.git.edits))

    first_snapshot = snapshot

    def is_unchanged(self, first_snapshot, tree):
        return first_snapshot == tree

    def survey(self, by_the_work):
        return Survey(self.git.at)

    def head(self):
        return self.git.at

    def heads(self):
        return []

    def newest_commit_since(self, heads):
        return None

    def differences(self, old, new):
        pairs = _between(self._trees[old], self._trees[new]).items()
        return {path: tuple(text and Entry("100644", text) for text in pair) for path, pair in pairs}

    def contents(self, objects, limit):
        return [text.encode() for text in objects]

    def patch(self, old, new, only=()):
        before = self._trees[old]
        entries = {} if isinstance(new, str) else {path: entry and entry.name for path, entry in new.items()}
        changes = _between(before, self._trees[new] if isinstance(new, str) else _changed(before, entries))
        changes = {path: pair for path, pair in changes.items() if path in only or not only}
        return json.dumps(changes).encode() if changes else b""


class MemoryBranches:
    def __init__(self, git, remote, fetched=None):
        self._link, self._remote = git.link, git.remote

    def tip(self, branch):
        return self._link.fetch(lambda: self._remote.resolve(branch))

    def default(self):
        return "main", self.tip("main")

    def descends(self, branch, tip, base):
        return any(commit.sha == base for commit in self._remote.ancestry(tip))

    def workflows_differ(self, old, new):
        return False

    def find_work(self, branch, tip, base, work):
        return next((c.sha for c in self._remote.ancestry(tip, since=base) if work in work_in(c.message)), None)

    def applied(self, parent, patch):
        return self._remote.keep(_applied(self._remote.trees[parent], patch))

    def commit(self, parent, patch, edits, message, author, signer):
        tree = _applied(self._remote.trees[parent], patch)
        return self._remote.make(parent, tree, message) if tree != self._remote.trees[parent] else None

    def unlike_the_patch(self, commit, patch, parent):
        return [path for path, (_, new) in json.loads(patch).items() if self._remote.trees[commit].get(path) != new]

    def push(self, commit, branch):
        def fast_forward():
            tip = self._remote.resolve(branch)
            if tip and not self.descends(branch, commit, tip):
                return False
            self._remote.table[branch] = commit
            return True

        return self._link.push("push", fast_forward)


class LinkedStore(Store):
    def __init__(self, git, remote, branch_prefix=None, remote_name="origin"):
        self.remote, self.branch_prefix, self.remote_name = remote, branch_prefix, remote_name
        self._link, self._store = git.link, git.link.world.store

    def read(self, *keys):
        return self._link.fetch(lambda: self._store.read(*keys))

    def files(self, page, paths):
        return self._store.files(page, paths)

    def swap(self, key, page, data, files):
        return self._link.push("ledger write", lambda: self._store.swap(key, page, data, files))

    def show_command(self, key, path):
        return f"git show {key}:{path}"


def _markers_in_history(git, tip, jobs):
    return {marker for commit in git.remote.ancestry(git.commit_of(tip)) for marker in work_named_in(commit.message)}


def _fetch_branch(git, remote, branch):
    return MemoryBranches(git, remote).tip(branch)


def _fits(workspace, patch):
    return all(workspace.git.read(path) in pair for path, pair in json.loads(patch).items())


def _apply_saved(workspace, patch):
    if fits := _fits(workspace, patch):
        workspace.git.edits |= {path: new for path, (_, new) in json.loads(patch).items()}
    return fits


@cache
def stand_ins():
    return [
        *everywhere(Workspace, MemoryWorkspace),
        *everywhere(Branches, MemoryBranches),
        *everywhere(GitStore, LinkedStore),
        *everywhere(rebased_work.fits, _fits),
        *everywhere(rebased_work.apply_saved, _apply_saved),
        *everywhere(commit_log.workspace, lambda git, window, base: None),  # The agent commits nothing there.
        *everywhere(marker_search.markers_in_history, _markers_in_history),
        *everywhere(remotes.sweep_fetches, lambda git: None),
        *everywhere(remotes.fetch_branch, _fetch_branch),
        *everywhere(remotes.default_branch, lambda git, remote: "main"),
    ]
