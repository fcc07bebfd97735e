"""The project's branches on the remote. Commits are built beside the work tree, and never pushed by force."""

import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass

from watchclock.base.errors import GitError, PublishError
from watchclock.base.markers import work_in, work_trailer
from watchclock.system.git import Git, Remote
from watchclock.system.remotes import fetch_branch

# Changes that are made to whatever a file holds by then, so that they cannot conflict.
Edits = Mapping[str, Callable[[bytes], bytes]]

_MOVED = re.compile(r"fetch first|non-fast-forward|cannot lock ref|failed to update ref")


@dataclass(frozen=True)
class Branches:
    git: Git
    remote: Remote

    def tip(self, branch: str) -> str | None:
        if self.git.optional("check-ref-format", f"refs/heads/{branch}") is None:
            raise PublishError(f"{branch!r} cannot name a branch.", "Correct `publish.branch`.", final=True)
        return fetch_branch(self.git, self.remote, branch)

    def descends(self, branch: str, tip: str, base: str) -> bool:
        """Whether `base` is in the tip's history. A shallow clone that cannot tell is filled in."""
        if not self.git.is_ancestor(base, tip) and self.git.is_shallow():
            fetch_branch(self.git, self.remote, branch, "--unshallow")
        return self.git.is_ancestor(base, tip)

    def find_work(self, branch: str, tip: str, base: str | None, work: str) -> str | None:
        """The commit after `base` that carries this work's trailer."""
        if tip == base:
            return None
        since = [f"^{base}"] if base and self.descends(branch, tip, base) else []
        log = self.git.text(
            "log", "-z", "--format=%H%n%B", "--fixed-strings", f"--grep={work_trailer(work)}", tip, *since
        )
        return next((entry.split("\n", 1)[0] for entry in log.split("\0") if work in work_in(entry)), None)

    def commit(self, parent: str, patch: bytes, edits: Edits, message: str, author: tuple[str, str]) -> str | None:
        """The changes as one commit on top of `parent`, or None if it has them all already."""
        with self.git.scratch_index() as scratch:
            scratch.run("read-tree", parent)
            if patch:
                applied = scratch.attempt("apply", "--cached", "--3way", "--whitespace=nowarn", stdin=patch)
                if applied.returncode:
                    said = applied.stderr.decode(errors="replace").strip().rpartition("\n")[2].removeprefix("U ")
                    raise PublishError(
                        f"The changes conflict with newer commits ({said}).",
                        "The next attempt does the work again, on the new files.",
                        final=True,
                    )
            tree = scratch.text("write-tree")
        if edits:
            files = zip(edits, self.git.blobs([f"{tree}:{path}" for path in edits]), strict=True)
            tree = self.git.with_files(tree, {path: edits[path](data) for path, data in files if data is not None})
        if tree == self.git.text("rev-parse", f"{parent}^{{tree}}"):
            return None
        return self.git.commit(tree, parent, message, author)

    def push(self, commit: str, branch: str) -> bool:
        """False if the branch moved first. After a GitError the push may or may not have landed."""
        try:
            self.git.push(self.remote, f"{commit}:refs/heads/{branch}")
        except GitError as error:
            if _MOVED.search(error.output):
                return False
            raise
        return True
