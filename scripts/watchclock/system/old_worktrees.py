"""Sweeps up after a killed run of release 1.0, which worked in a git worktree and held no lock on its folders."""

import contextlib
import json
import os
import re
import tempfile
import time
from datetime import datetime, timedelta
from pathlib import Path

from watchclock.base.errors import GitError
from watchclock.system.held_folders import remove_folder
from watchclock.system.remotes import remove_refs
from watchclock.system.site import Site

_TEMPORARY = re.compile(r"watchclock-[a-z0-9_]{8}")
_UNCLAIMED = timedelta(days=1)  # A run is in its worktree for a moment before it has a claim.
_FETCHES = "refs/watchclock-fetch/"
_FETCH_SECONDS = 10  # A live run removes these refs as soon as it has read them.


def sweep_release_1(site: Site) -> None:
    """Only the end of its lease shows that such a run is over."""
    temporary = Path(tempfile.gettempdir()).resolve()
    leases: dict[Path, bool] = {}  # For a run's workspace, whether the run may be alive.
    worktrees = _worktrees(site, temporary)
    for file in temporary.glob("watchclock-*/run.json"):
        with contextlib.suppress(OSError, ValueError, LookupError, TypeError):  # Later releases have no key `run`.
            saved = json.loads(file.read_bytes())
            is_alive = site.now() < datetime.fromisoformat(saved["run"]["claim"]["lease_until"])
            workspace = Path(saved["workspace"])
            leases[workspace] = is_alive
            if not is_alive and _is_ours(file.parent) and (workspace in worktrees or workspace == site.root):
                remove_folder(file.parent)
    for root, record in worktrees.items():
        with contextlib.suppress(OSError):
            is_new = root.exists() and site.now().timestamp() - root.parent.stat().st_mtime < _UNCLAIMED.total_seconds()
            if not leases.get(root, is_new) and (not root.parent.exists() or _is_ours(root.parent)):
                remove_folder(root.parent)
                remove_folder(record)
    with contextlib.suppress(OSError, GitError):  # git leaves the folder, also when it packs the refs.
        if time.time() - (fetches := site.git.folders.common / _FETCHES).stat().st_mtime > _FETCH_SECONDS:
            remove_refs(site.git, _FETCHES)
            remove_folder(fetches)


def _worktrees(site: Site, temporary: Path) -> dict[Path, Path]:
    """Each one's root, and git's record of it. A person's own has another place or name."""
    found = {}
    for record in (site.git.folders.common / "worktrees").glob("*"):
        with contextlib.suppress(OSError):
            root = Path(os.fsdecode((record / "gitdir").read_bytes().removesuffix(b"\n"))).parent
            is_temporary = root.parent.parent == temporary and _TEMPORARY.fullmatch(root.parent.name)
            if is_temporary and root.name == site.root.name and root != site.root:
                found[root] = record
    return found


def _is_ours(folder: Path) -> bool:
    return not folder.is_symlink() and folder.stat().st_uid == os.getuid()
