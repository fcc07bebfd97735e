"""The work tree that a run works in: the caller's own, or a temporary one that no person edits."""

import contextlib
import os
import shutil
import tempfile
from collections.abc import Iterator, Sequence
from pathlib import Path

from watchclock.system.git import Git

_PATHS_AT_ONCE = 200
_MOVES = 100


class Workspace:
    def __init__(self, repository: Git, base: str | None, *, temporary: bool = False) -> None:
        self.repository = repository
        self.base = base  # The commit that it holds. None in a repository with no commit yet.
        self.temporary = temporary
        self._git = None if temporary else repository

    @property
    def git(self) -> Git:
        """A temporary work tree is made here, so a tick that skips never pays for one."""
        if self._git is None:
            root = Path(tempfile.mkdtemp(prefix="watchclock-")).resolve() / self.repository.root.name
            self._git = Git(root, self.repository.env)
            self.repository.run("worktree", "add", "--quiet", "--detach", str(root), self.base or "HEAD")
        return self._git

    @property
    def root(self) -> Path:
        return self.git.root

    def close(self) -> None:
        if self.temporary and self._git is not None:
            self.repository.attempt("worktree", "remove", "--force", "--force", str(self.root))
            shutil.rmtree(self.root.parent, ignore_errors=True)
            self._git = None

    def move_to(self, commit: str, *, detach: bool = False) -> bool:
        """Brings the files to a commit. Gives False, and changes nothing, if that would lose an edit."""
        command = ("checkout", "--quiet", "--detach", commit) if detach else ("reset", "--quiet", "--keep", commit)
        if commit != self.base and self._git is not None and self._git.optional(*command) is None:
            return False
        self.base = commit
        return True

    def snapshot(self, also: Sequence[str] = ()) -> str:
        return self.git.snapshot(also)

    def heads(self) -> list[str]:
        """The last commits that were made in this work tree, on any branch, newest first."""
        moves = self.git.optional("log", "--walk-reflogs", f"--max-count={_MOVES}", "--format=%H %gs", "HEAD") or ""
        return [move.split()[0] for move in moves.splitlines() if move.partition(" ")[2].startswith("commit")]

    def newest_commit_since(self, heads: Sequence[str]) -> str | None:
        return next((commit for commit in self.heads()[:1] if commit not in heads), None)

    def changed_paths(self, old: str, new: str) -> list[str]:
        return self.git.changed_paths(old, new)

    def sizes(self, tree: str, paths: Sequence[str]) -> int:
        names = os.fsencode("".join(f"{tree}:{path}\n" for path in paths if "\n" not in path))
        answers = self.git.text("cat-file", "--batch-check=%(objectsize)", stdin=names).splitlines()
        return sum(int(answer) for answer in answers if answer.isdigit())

    def contents(self, tree: str, paths: Sequence[str]) -> list[bytes | None]:
        blobs = self.git.tree(tree)
        return self.git.blobs([blobs.get(path, "0" * 40) for path in paths])

    def patch(self, tree: str, paths: Sequence[str]) -> bytes:
        """What turns the base commit's version of these files into the tree's."""
        start = self.base or self.git.text("mktree")
        flags = ("-r", "-p", "--binary", "--full-index", "--no-renames", "--ignore-submodules")
        batches = (paths[first : first + _PATHS_AT_ONCE] for first in range(0, len(paths), _PATHS_AT_ONCE))
        return b"".join(self.git.run("diff-tree", *flags, start, tree, "--", *batch) for batch in batches)

    @contextlib.contextmanager
    def trial(self, commit: str, but_for: Sequence[str]) -> Iterator["Workspace"]:
        """A temporary work tree at another commit. It borrows this one's ignored files, such as installed packages."""
        trial = Workspace(self.repository, commit, temporary=True)
        try:
            ignored = self.git.text("ls-files", "-z", "--others", "--ignored", "--exclude-standard", "--directory")
            for path in filter(None, ignored.split("\0")):
                if any(own.startswith(path) for own in but_for):
                    continue
                with contextlib.suppress(OSError):  # The other commit may have a file there, or lack the folder.
                    (trial.root / path).symlink_to(self.root / path)
            yield trial
        finally:
            trial.close()
