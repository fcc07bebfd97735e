"""Submodules: where they are, and whether their remote has the commit that a run moved them to."""

import re

from watchclock.system.git import Git, Remote
from watchclock.system.held_folders import held_folder
from watchclock.system.reflog import commits_made_here
from watchclock.system.remotes import find_remote, remote_at

MODE = "160000"
_NO_SUCH_COMMIT = b"not our ref"


def submodule_paths(git: Git, tree: str | None = None) -> set[str]:
    """Those that .gitmodules lists, in the work tree or in `tree`."""
    return {value.rstrip("/") for key, value in _entries(git, tree).items() if key.endswith(".path")}


def _entries(git: Git, tree: str | None) -> dict[str, str]:
    if not (tree or (git.root / ".gitmodules").is_file()):
        return {}
    source = ("--blob", f"{tree}:.gitmodules") if tree else ("--file", ".gitmodules")
    listing = git.optional("config", "-z", *source, "--get-regexp", r"^submodule\.") or ""
    return {key: value for key, _, value in (entry.partition("\n") for entry in listing.split("\0"))}


def is_added_submodule(git: Git, path: str) -> bool:
    """Whether `git submodule add` made it. Any other repository has settings of the work, so git never runs there."""
    if path not in submodule_paths(git) or (link := git.root / path / ".git").is_dir():
        return False
    if not link.is_file():
        return not link.exists()
    folder = link.parent / link.read_text(encoding="utf-8", errors="replace").removeprefix("gitdir:").strip()
    return folder.resolve().is_relative_to(git.directory / "modules")


def is_unpushed(git: Git, path: str, commit: str, base: str | None, origin: Remote | None) -> bool:
    """Whether the submodule's remote lacks the commit, so that a fresh clone could not check it out."""
    inner = Git(git.root / path, git.env)
    is_checked_out = (inner.root / ".git").exists()
    if is_checked_out and inner.optional("rev-list", "-1", commit, "--not", "--remotes") == "":
        return False
    if (remote := find_remote(inner) if is_checked_out else _remote_of(git, path, base, origin)) is None:
        return is_checked_out
    with held_folder() as folder:  # It asks as `git submodule update` does, but for no files.
        empty = Git(folder, git.env).with_variables(GIT_DIR=str(folder))
        empty.run("init", "--quiet", "--bare", "--template=")
        empty.run("config", "remote.origin.url", remote.url)
        asked = empty.attempt("fetch", "--depth=1", "--filter=tree:0", "--no-tags", "origin", commit, remote=remote)
    if asked.returncode == 0 or _NO_SUCH_COMMIT in asked.stderr:
        return asked.returncode != 0
    return is_checked_out and commit in commits_made_here(inner)  # The remote is private, or out of reach.


def _remote_of(git: Git, path: str, base: str | None, origin: Remote | None) -> Remote | None:
    """By the base commit's .gitmodules, so that the work cannot choose whom we ask."""
    entries = _entries(git, base) if base else {}
    key = next((key for key, value in entries.items() if key.endswith(".path") and value.rstrip("/") == path), "")
    url = entries.get(f"{key.removesuffix('.path')}.url", "")
    if not url.startswith(("./", "../")):
        return remote_at(git, url) if url else None
    if origin is None:
        return None
    place = origin.url.rstrip("/")
    while url.startswith(("./", "../")):
        step, _, url = url.partition("/")
        place = re.sub(r"/?[^/:]*$", "", place, count=1) if step == ".." else place
    return remote_at(git, place + url if place.endswith(":") else f"{place}/{url}")
