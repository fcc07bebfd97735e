"""The work tree that a run works in: the caller's own, or a temporary one that no person edits."""

import contextlib
import os
from collections.abc import Callable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from watchclock.base.patches import forward_only
from watchclock.system.git import Differences, Entry, Git, Remote
from watchclock.system.private_clone import private_clone
from watchclock.system.snapshot import holds_exactly

if TYPE_CHECKING:
    from watchclock.system.survey import Survey

MAX_PATCH_BYTES = 95 * 1024 * 1024  # The ledger holds it as one file, and GitHub refuses a file over 100 MiB.
_HEADS = 100


class Workspace:
    def __init__(
        self,
        repository: Git,
        base: str | None,
        *,
        temporary: bool = False,
        branch: str | None = None,
        remote: Remote | None = None,
    ) -> None:
        self.repository = repository
        self.base = base  # The commit that it holds. None in a repository with no commit yet.
        self.temporary = temporary
        self.remote = remote  # Where a checkout gets LFS objects, and the files of a partial clone.
        self.unpushed: tuple[str, ...] = ()  # The files of commits in `base` that the remote lacks.
        self._branch = branch
        self._git = None if temporary else repository
        self._cleanup = contextlib.ExitStack()

    @property
    def git(self) -> Git:
        """A temporary work tree is made here, so a tick that skips never pays for one."""
        if self._git is None:
            assert self.base is not None
            git = self._cleanup.enter_context(private_clone(self.repository, self.base, self._refs()))
            git.run("read-tree", "--reset", "-u", "--no-recurse-submodules", "HEAD", remote=self.remote)
            self._git = git
        return self._git

    def _refs(self) -> str:
        """Tags and the remote's branches, for commands such as `git describe`. A person's own branches stay out."""
        refs = self.repository.refs("refs/tags", "refs/remotes")
        if self._branch and self.base:
            names = (f"heads/{self._branch}", f"remotes/origin/{self._branch}", "remotes/origin/HEAD")
            refs |= {f"refs/{name}": self.base for name in names}
        return "".join(f"{commit} {name}\n" for name, commit in refs.items())

    @property
    def root(self) -> Path:
        return self.git.root

    def close(self) -> None:
        if self.temporary:
            self._cleanup.close()
            self._git = None

    def move_to(self, commit: str, *, detach: bool = False) -> bool:
        """Brings the files to a commit. Gives False, and changes nothing, if that would lose an edit."""
        command = ("checkout", "--quiet", "--detach", commit) if detach else ("reset", "--quiet", "--keep", commit)
        if commit != self.base and self._git and self._git.attempt(*command, remote=self.remote).returncode:
            return False
        if detach:
            self._branch, self.unpushed = None, ()
        self.base = commit
        return True

    def snapshot(self, also: Sequence[str] = ()) -> str:
        return self.git.snapshot(also)

    def first_snapshot(self, also: Sequence[str]) -> str:
        """The base itself, if the files are just as it has them. Then nobody needs to compare the two later."""
        is_new = self.temporary or self.git.env.on_actions
        return self.base if self.base and is_new and holds_exactly(self.git, self.base, also) else self.snapshot(also)

    def is_unchanged(self, first_snapshot: str, tree: str) -> bool:
        return not self.differences(first_snapshot, tree) if first_snapshot == self.base else first_snapshot == tree

    def keep_snapshots_in(self, folder: Path) -> Git:
        self._git = self.git.with_scratch_objects(folder)
        return self._git

    def survey(self, by_the_work: Callable[[float], bool]) -> "Survey":
        from watchclock.system.survey import survey

        return survey(self.git, by_the_work)

    def head(self) -> str | None:
        return self.git.commit_of("HEAD")

    def heads(self) -> list[str]:
        """The last commits that were made in this work tree, on any branch, newest first."""
        from watchclock.system.reflog import commits_made_here

        return commits_made_here(self.git)[:_HEADS] if (self.git.directory / "logs" / "HEAD").exists() else []

    def newest_commit_since(self, heads: Sequence[str]) -> str | None:
        return next((commit for commit in self.heads()[:1] if commit not in heads), None)

    def changed_paths(self, old: str, new: str) -> list[str]:
        return self.git.changed_paths(old, new)

    def differences(self, old: str | None, new: str) -> Differences:
        return self.git.differences(old or self.git.text("mktree"), new)

    def size(self, objects: Sequence[str]) -> int:
        answers = self.git.text("cat-file", "--batch-check=%(objectsize)", stdin=os.fsencode("\n".join(objects)))
        return sum(int(answer) for answer in answers.splitlines() if answer.isdigit())

    def contents(self, objects: Sequence[str], limit: int) -> list[bytes] | None:
        return self.git.blobs_within(objects, limit) if objects else []

    def patch(self, old: str | None, new: str | Mapping[str, Entry | None], only: Sequence[str] = ()) -> bytes:
        """What turns a commit into a tree, or gives it these entries. `only` are the paths to look at."""
        old = old or self.git.text("mktree")
        tree = new if isinstance(new, str) else self.git.with_entries(old, new)
        flags = ("-r", "-p", "--binary", "--full-index", "--no-renames", "--ignore-submodules=none")
        patch = forward_only(self.git.run("diff-tree", *flags, old, tree, "--", *only, remote=self.remote))
        if len(patch) > MAX_PATCH_BYTES:  # A text patch repeats all that it removes, and a binary one does not.
            all_binary = self.git.with_config({"core.bigFileThreshold": "1"})
            patch = forward_only(all_binary.run("diff-tree", *flags, old, tree, "--", *only))
        return patch

    @contextlib.contextmanager
    def trial(self, commit: str, but_for: Sequence[str]) -> Iterator["Workspace"]:
        """A temporary work tree at another commit. It borrows this one's ignored files, such as installed packages."""
        trial = Workspace(self.repository, commit, temporary=True, remote=self.remote)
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
