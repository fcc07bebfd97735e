"""The project's branches on the remote. Commits are built beside the work tree, and never pushed by force."""

import re
from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass, field

from watchclock.base.errors import REDO, GitError, PublishError
from watchclock.base.markers import work_in, work_trailer
from watchclock.base.patches import lfs_pointers, patched_files
from watchclock.system import lfs, signing
from watchclock.system.git import Entry, Git, Remote
from watchclock.system.remotes import fetch_branch, fetch_commit, list_remote

# Changes that are made to whatever a file holds by then, so that they cannot conflict.
Edits = Mapping[str, Callable[[bytes], bytes]]
Person = tuple[str, str]  # A name and an address.

_MOVED = re.compile(r"fetch first|non-fast-forward|cannot lock ref|failed to update ref")
_IN_THE_WAY = re.compile(r"'refs/heads/(\S+)' exists; cannot create|directory.file conflict")
_CONFLICT = re.compile(r"^(?:U|error:|fatal:) (.+)", re.MULTILINE)
_PLAIN_NAME = re.compile(r"\w[\w-]*(/\w[\w-]*)*")


class BranchNameBlocked(PublishError):
    """Other work has the name, or is in its way: git keeps branches as paths, so `a` and `a/b` cannot both exist."""


@dataclass(frozen=True)
class Branches:
    git: Git
    remote: Remote
    fetched: set[str | None] = field(default_factory=set)  # Commits that the clone is known to have.

    def tip(self, branch: str) -> str | None:
        """The branch's commit on the remote, which is fetched if it is new."""
        ref = f"refs/heads/{branch}"
        if not _PLAIN_NAME.fullmatch(branch) and self.git.optional("check-ref-format", ref) is None:
            raise PublishError(f"{branch!r} cannot name a branch.", "Correct `publish.branch`.", final=True)
        return self._fetch(list_remote(self.git, self.remote, "--heads", ref)[1].get(ref))

    def default(self) -> tuple[str, str] | None:
        """The remote's default branch as it is now, with its commit. A clone's origin/HEAD is never updated."""
        named, refs = list_remote(self.git, self.remote, "--symref", "HEAD", "refs/heads/*")
        tips = {ref.removeprefix("refs/heads/"): tip for ref, tip in refs.items() if ref.startswith("refs/heads/")}
        if named not in tips:  # A bare repository's HEAD can name a branch that was deleted, or never pushed.
            known = self.git.optional("symbolic-ref", "--quiet", "refs/remotes/origin/HEAD") or ""
            likely = (known.removeprefix("refs/remotes/origin/"), "main", "master", *(tips if len(tips) == 1 else ()))
            named = next((name for name in likely if name in tips), "")
        self._fetch(tips.get(named))
        return (named, tips[named]) if named else None

    def _fetch(self, commit: str | None) -> str | None:
        if commit and commit not in self.fetched:
            fetch_commit(self.git, self.remote, commit)
            self.fetched.add(commit)
        return commit

    def descends(self, branch: str, tip: str, base: str) -> bool:
        """Whether `base` is in the tip's history. A shallow clone that cannot tell is filled in."""
        if tip == base or self.git.is_ancestor(base, tip):
            return True
        if not self.git.is_shallow():
            return False
        fetch_branch(self.git, self.remote, branch, "--unshallow")
        return self.git.is_ancestor(base, tip)

    def workflows_differ(self, old: str, new: str) -> bool:
        return old != new and bool(self.git.text("diff-tree", "-r", old, new, "--", ".github/workflows"))

    def find_work(self, branch: str, tip: str, base: str | None, work: str) -> str | None:
        """The commit after `base` that carries this work's trailer."""
        if tip == base:
            return None
        since = [f"^{base}"] if base and self.descends(branch, tip, base) else []
        log = self.git.text(
            "log", "-z", "--format=%H%n%B", "--fixed-strings", f"--grep={work_trailer(work)}", tip, *since
        )
        return next((entry.split("\n", 1)[0] for entry in log.split("\0") if work in work_in(entry)), None)

    def commit(
        self, parent: str, patch: bytes, edits: Edits, message: str, author: Person, signer: Person | None = None
    ) -> str | None:
        """The changes as one commit on top of `parent`, or None if it has them all. Their LFS objects are sent."""
        tree = self._with_pointers(parent, self.applied(parent, patch), lfs_pointers(patch))
        if edits:
            files = zip(edits, self.git.blobs([f"{tree}:{path}" for path in edits]), strict=True)
            tree = self.git.with_files(tree, {path: edits[path](data) for path, data in files if data is not None})
        if not (differences := self.git.differences(parent, tree)):
            return None
        if signer:
            commit = signing.signed_commit(self.git, tree, parent, message, author, signer)
        else:
            commit = self.git.commit(tree, parent, message, author)
        self.fetched.add(commit)
        self.git.compared[parent, commit] = differences
        return commit

    def applied(self, parent: str, patch: bytes) -> str:
        """The tree that the patch makes of a commit. Files in LFS have their real content in it."""
        with self.git.apart() as scratch:
            scratch.run("read-tree", parent)
            if patch:
                options = ("--cached", "--3way", "--whitespace=nowarn", "--no-ignore-whitespace")
                applied = scratch.attempt("apply", *options, stdin=patch, remote=self.remote)
                if applied.returncode:
                    said = (_CONFLICT.findall(applied.stderr.decode(errors="replace")) or ["git gave no reason"])[-1]
                    raise PublishError(f"The changes conflict with newer commits ({said}).", REDO, final=True)
            return scratch.write_tree()

    def _with_pointers(self, parent: str, tree: str, paths: Collection[str]) -> str:
        if not paths:
            return tree
        changed = self.git.differences(parent, tree)
        entries = {path: entry for path, (_, entry) in changed.items() if entry and path in paths}
        contents = [data or b"" for data in self.git.blobs([entry.name for entry in entries.values()])]
        lfs.upload(self.git, self.remote, parent, contents)
        pointers = (self.git.store(lfs.pointer_to(content)) for content in contents)
        return self.git.with_entries(tree, {path: Entry(entry.mode, next(pointers)) for path, entry in entries.items()})

    def push(self, commit: str, branch: str) -> bool:
        """False if the branch moved first. After a GitError the push may or may not have landed."""
        try:
            self.git.push(self.remote, f"{commit}:refs/heads/{branch}")
        except GitError as error:
            if other := _IN_THE_WAY.search(error.output):
                fault = f"The branch {branch} cannot be made while {other[1] or 'a branch in its path'} exists."
                raise BranchNameBlocked(fault, "Rename that branch, or change `publish.branch`.") from None
            if _MOVED.search(error.output):
                return False
            raise
        return True

    def unlike_the_patch(self, commit: str, patch: bytes, parent: str | None = None) -> list[str]:
        """The files that the commit does not hold as the work left them, apart from merges with others' changes."""
        files = patched_files(patch)
        made = self.git.differences(parent or self.git.commit_of(f"{commit}^") or commit, commit)
        untouched = {} if files.keys() <= made.keys() else self.git.tree(commit)

        def is_held(path: str) -> bool:
            if path not in made:
                return untouched.get(path) == files[path].new
            before, after = (entry.name if entry else None for entry in made[path])
            return after == files[path].new or before != files[path].old

        return [path for path in files if not is_held(path)]
