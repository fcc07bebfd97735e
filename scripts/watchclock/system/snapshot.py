"""A work tree as it stands, as a tree object. The repository's own index is left as it is."""

import contextlib
import hashlib
import os
import shutil
from collections.abc import Iterable, Iterator
from typing import TYPE_CHECKING

from watchclock.system.placeholders import PROJECT_FILES, placeholders

if TYPE_CHECKING:
    from watchclock.system.git import Git


def take_snapshot(git: "Git", also: Iterable[str]) -> str:
    with _copy_of_index(git) as scratch:
        sparse = ["--sparse"] if (git.directory / "info" / "sparse-checkout").exists() else []
        adding = scratch.with_config({"core.safecrlf": "false"})
        present = _forced(git, also)
        added = adding.attempt("add", "--all", "--ignore-errors", *sparse, "--", ".", *present)
        if added.returncode > 1:  # 1: it passed over an ignored file, or something that git cannot hold.
            raise git.error("add", added.stderr)
        if present and added.returncode:
            adding.run("add", "--force", *sparse, "--", *present)
        return scratch.write_tree()


def holds_exactly(git: "Git", commit: str, also: Iterable[str]) -> bool:
    """True only if a snapshot would be the commit's own tree."""
    if _forced(git, also):
        return False
    with _copy_of_index(git) as scratch:
        options = ("--branch", "--no-ahead-behind", "--untracked-files=normal", "--ignore-submodules=none")
        first, *others = scratch.text("status", "--porcelain=v2", *options).split("\n")
    return first == f"# branch.oid {commit}" and all(line.startswith("#") for line in others)


@contextlib.contextmanager
def _copy_of_index(git: "Git") -> Iterator["Git"]:
    with git.scratch_index() as scratch:
        if (git.directory / "index").exists():  # Its record of file times saves hashing every file.
            shutil.copy2(git.directory / "index", scratch.extra["GIT_INDEX_FILE"])
            if not git.is_private or _may_mark_files((git.directory / "index").read_bytes()):
                _watch_every_file(scratch)
        yield scratch


def _forced(git: "Git", also: Iterable[str]) -> list[str]:
    """The files that a snapshot takes even if git ignores them."""
    return [path for path in (*also, *_filled_placeholders(git)) if (git.root / path).is_file()]


def _may_mark_files(index: bytes) -> bool:
    """Saves a process. Version 2 of the index has no skip-worktree, and one bit of each entry for assume-unchanged."""
    is_sha1 = index.endswith(hashlib.sha1(index[:-20], usedforsecurity=False).digest())
    if not (index.startswith(b"DIRC\0\0\0\2") and is_sha1):
        return True
    entry = 12
    for _ in range(int.from_bytes(index[8:12])):
        if index[entry + 60] & 0x80:
            return True
        entry += (index.index(0, entry + 62) - entry + 8) // 8 * 8
    return False


def _watch_every_file(scratch: "Git") -> None:
    """git does not look at a file that is marked assume-unchanged or skip-worktree."""
    entries = [(entry[0], entry[2:]) for entry in scratch.text("ls-files", "-v", "-z").split("\0") if entry]
    marked = {
        "--no-assume-unchanged": [path for tag, path in entries if tag.islower()],
        "--no-skip-worktree": [path for tag, path in entries if tag in "Ss" and os.path.lexists(scratch.root / path)],
    }
    for option, paths in marked.items():
        if paths:
            scratch.run("update-index", option, "-z", "--stdin", stdin=os.fsencode("\0".join([*paths, ""])))


def _filled_placeholders(git: "Git") -> list[str]:
    """Those that now have content, and that the project itself does not ignore."""
    places = (git.root / path for path in placeholders(git.folders.common) & PROJECT_FILES)
    filled = [place.name for place in places if place.is_file() and place.stat().st_size]
    if not filled:
        return []
    return git.text("ls-files", "--others", "--exclude-per-directory=.gitignore", "--", *filled).splitlines()
