"""What was written in a work tree that a snapshot does not show."""

import os
import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from itertools import islice
from pathlib import Path

from watchclock.system.git import Git
from watchclock.system.placeholders import placeholders
from watchclock.system.submodules import submodule_paths

_CACHES = frozenset(
    {"node_modules", "__pycache__", ".venv", ".cache", ".tox", ".nox", ".gradle", ".next", ".turbo", ".terraform"}
    | {".hypothesis", ".eslintcache", ".coverage", ".nyc_output", ".npm", ".pnpm-store", ".bundle", ".DS_Store"}
)
_CACHE_NAME = re.compile(r".*\.(pyc|egg-info|tsbuildinfo)|\..*[-_]cache")
_CACHE_MARKS = frozenset({"CACHEDIR.TAG", "pyvenv.cfg"})
_CONFLICT = re.compile(rb"^<{7,} ", re.MULTILINE)
_FILES_OF_A_FOLDER = 5
_FIELDS_BEFORE_PATH = {"1": 8, "u": 10, "?": 1, "!": 1}


@dataclass(frozen=True)
class Survey:
    """Each list has files, or a folder with a `/` in place of many."""

    head: str | None = None
    has_fetched: bool = False
    ignored: list[str] = field(default_factory=list)
    in_submodules: list[str] = field(default_factory=list)
    in_repositories: list[str] = field(default_factory=list)  # Those that are not submodules.
    untracked: list[str] = field(default_factory=list)  # A snapshot has these, unless git refused them.
    unreadable: list[str] = field(default_factory=list)
    in_conflict: list[str] = field(default_factory=list)  # They still hold the marks of a merge.
    empty_placeholders: frozenset[str] = frozenset()


def is_cache(path: str) -> bool:
    """Whether tools keep their own files there, which nobody means to publish."""
    return any(name in _CACHES or _CACHE_NAME.fullmatch(name) for name in path.split("/"))


def survey(git: Git, by_the_work: Callable[[float], bool]) -> Survey:
    """`by_the_work` says whether a file that last changed at some time was written by the work."""

    def written(path: str) -> list[str]:
        files = list(islice(_files(git.root, path.rstrip("/"), by_the_work), _FILES_OF_A_FOLDER + 1))
        return files if len(files) <= _FILES_OF_A_FOLDER else [f"{path.rstrip('/')}/"]

    options = ("--branch", "--no-ahead-behind", "--no-renames", "--ignore-submodules=none", "--ignored=matching")
    first, *lines = git.text("status", "--porcelain=v2", "-z", "--untracked-files=all", *options).split("\0")
    places = (git.root / path for path in placeholders(git.folders.common))
    empty = frozenset(place.name for place in places if place.is_file() and not place.stat().st_size)
    head, submodules = first.rpartition(" ")[2], submodule_paths(git)
    fetched = git.directory / "FETCH_HEAD"
    has_fetched = fetched.exists() and by_the_work(fetched.stat().st_ctime)
    found = Survey(head if head.isalnum() else None, has_fetched, empty_placeholders=empty)
    for line in filter(lambda line: line[:1] in _FIELDS_BEFORE_PATH, lines):
        kind, *fields, path = line.split(" ", _FIELDS_BEFORE_PATH[line[0]])
        if kind == "!":
            found.ignored.extend(() if path in empty else written(path))
        elif path.endswith("/") or (fields and fields[1].startswith("S") and not fields[0].startswith("D")):
            if path.rstrip("/") not in submodules:
                found.in_repositories.extend(written(path))
            elif fields and fields[1][2:] != "..":
                found.in_submodules.extend(_changes_in(Git(git.root / path, git.env), path))
        elif (git.root / path).is_file() and not os.access(git.root / path, os.R_OK):
            found.unreadable.append(path)
        elif kind == "u" and (git.root / path).is_file():
            found.in_conflict.extend([path] if _CONFLICT.search((git.root / path).read_bytes()) else [])
        elif fields and "D" in fields[0] and (git.root / path).is_dir():  # `status` does not look into it.
            inside = git.text("ls-files", "-z", "--others", "--ignored", "--exclude-standard", "--", path)
            found.ignored.extend(filter(None, inside.split("\0")))
        elif kind == "?":
            found.untracked.extend(written(path))
    for path in sorted(submodules):
        if not (git.root / path / ".git").exists() and (git.root / path).is_dir():  # It is not checked out.
            found.in_submodules.extend(written(path))
    return found


def _changes_in(submodule: Git, path: str) -> list[str]:
    lines = submodule.text("status", "--porcelain", "-z", "--no-renames", "--ignore-submodules=none").split("\0")
    return [f"{path}/{line[3:]}" for line in lines if line and not is_cache(line[3:])]


def _files(root: Path, path: str, by_the_work: Callable[[float], bool]) -> Iterator[str]:
    place = root / path
    if is_cache(path) or place.name == ".git":
        return
    try:
        if place.is_symlink() or not place.is_dir():
            # Copying or unpacking a file can keep its modification time, but not this one.
            yield from [path] if by_the_work(place.lstat().st_ctime) else []
            return
        names = sorted(inner.name for inner in place.iterdir())
    except OSError:
        return
    if _CACHE_MARKS.isdisjoint(names):
        for name in names:
            yield from _files(root, f"{path}/{name}", by_the_work)
