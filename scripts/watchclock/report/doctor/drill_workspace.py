"""A throw-away copy of the user's files, so that what the drill's checks write reaches nothing of theirs."""

import contextlib
import os
import shutil
import stat
from collections.abc import Iterator
from pathlib import Path

from watchclock.system.site import Site
from watchclock.system.workspace import Workspace

MAX_COPIED_BYTES = 300 * 1024 * 1024
MAX_COPIED_FILES = 20_000


@contextlib.contextmanager
def copy_of_work_tree(site: Site, head: str, branch: str | None) -> Iterator[tuple[Workspace, bool]]:
    """With the edits that are not committed. Also says whether it has the ignored files, such as installed packages."""
    workspace = Workspace(site.git, head, temporary=True, branch=branch, remote=site.origin)

    def listed(*args: str) -> list[str]:
        return list(filter(None, site.git.text(*args).split("\0")))

    try:
        root = workspace.root
        edited = listed("diff-index", "-z", "--name-only", "--ignore-submodules", head)
        for path in (*edited, *listed("ls-files", "-z", "--others", "--exclude-standard")):
            _copy(site.root, root, path)
        ignored = listed("ls-files", "-z", "--others", "--ignored", "--exclude-standard")
        is_small = len(ignored) <= MAX_COPIED_FILES and _size(site.root, ignored) <= MAX_COPIED_BYTES
        for path in ignored if is_small else ():
            _copy(site.root, root, path)
        yield workspace, is_small
    finally:
        workspace.close()


def _size(root: Path, paths: list[str]) -> int:
    return sum(os.lstat(root / path).st_size for path in paths if os.path.lexists(root / path))


def _copy(source: Path, target: Path, path: str) -> None:
    """A file that is gone is removed. A socket, or a repository inside this one, is left out."""
    with contextlib.suppress(OSError):
        if not (target / path).parent.resolve().is_relative_to(target):  # A link has taken a folder's place.
            return
        (target / path).unlink(missing_ok=True)
        mode = (source / path).lstat().st_mode
        if stat.S_ISREG(mode) or stat.S_ISLNK(mode):
            (target / path).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy2(source / path, target / path, follow_symlinks=False)
