"""Finds the files on disk that a pattern names, whether or not git knows them."""

import os
from pathlib import Path

from watchclock.base import globs


def matching_files(root: Path, pattern: str) -> list[str]:
    """Paths from `root`, in order. A folder that cannot hold a match is not entered."""
    parts = pattern.strip("/").split("/")

    def may_hold_match(folder: Path) -> bool:
        leading = parts[: len(folder.parts)]
        return "**" in leading or globs.matches(f"{folder.as_posix()}/", ["/".join(leading)])

    found = []
    for parent, folders, names in os.walk(root):
        here = Path(parent).relative_to(root)
        folders[:] = [name for name in folders if name != ".git" and may_hold_match(here / name)]
        paths = ((here / name).as_posix() for name in names if name != ".git")
        found += [path for path in paths if globs.matches(path, [pattern]) and (root / path).is_file()]
    return sorted(found)
