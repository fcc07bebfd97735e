"""A temporary repository that borrows a clone's objects and settings, and shares nothing that can be written.

A git worktree would share the clone's branches, stash and configuration with whatever runs in it.
"""

import contextlib
import json
import shutil
import stat
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from watchclock.system.environment import Environment
from watchclock.system.git import Git, GitFolders
from watchclock.system.held_folders import held_folder

_SHA256_DIGITS = 64
_CONFIG = """\
[include]
path = {included}
[core]
repositoryFormatVersion = 1
bare = false
logAllRefUpdates = true
sparseCheckout = false
ignoreStat = false
fileMode = {modes}
symlinks = true
ignoreCase = {ignores_case}
[extensions]
objectFormat = {objects}
"""


@contextlib.contextmanager
def private_clone(source: Git, commit: str, refs: str = "") -> Iterator[Git]:
    """Its HEAD is at `commit`, and no file is checked out. `refs` has a line `<object> <name>` for each ref."""
    shared = source.folders.common
    with held_folder() as folder:
        root = folder / source.root.name
        own = root / ".git"
        for name in ("objects/info", "refs", "info"):
            (own / name).mkdir(parents=True)
        (own / "HEAD").write_text(f"{commit}\n")
        config = _CONFIG.format(  # The clone's settings describe its own file system, and this may be another.
            modes=not (own / "HEAD").stat().st_mode & stat.S_IXUSR,
            ignores_case=(own / "head").exists(),
            included=json.dumps(str(shared / "config"), ensure_ascii=False),
            objects="sha256" if len(commit) == _SHA256_DIGITS else "sha1",
        )
        files = {
            "config": config,
            "packed-refs": refs,
            "objects/info/alternates": f"{shared / 'objects'}\n",
        }
        for name, text in files.items():
            (own / name).write_text(text, encoding="utf-8", errors="surrogateescape")
        for name in ("shallow", "info/exclude", "info/attributes"):
            with contextlib.suppress(FileNotFoundError):
                shutil.copyfile(shared / name, own / name)
        yield replace(private_clone_at(root, source.env), compared=source.compared)


def private_clone_at(root: Path, env: Environment) -> Git:
    return Git(root, env, known_folders=GitFolders(root / ".git", root / ".git"), is_private=True)
