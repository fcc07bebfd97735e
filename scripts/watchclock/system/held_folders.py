"""Temporary folders that a live process holds by a lock, and the sweep of those whose process was killed.

The kernel drops a lock when its process ends, however it ends. So a folder that can be locked has no owner.
"""

import contextlib
import fcntl
import os
import shutil
import tempfile
from collections.abc import Iterator
from pathlib import Path

from watchclock.system.processes import end_marked

_PREFIX = "watchclock-"
_LOCK = ".held"


@contextlib.contextmanager
def held_folder(folder: Path | None = None) -> Iterator[Path]:
    """A new folder, or the given one. It is removed afterwards, or by `sweep` if this process is killed."""
    folder = folder or Path(tempfile.mkdtemp(prefix=_PREFIX)).resolve()
    with (folder / f"{_LOCK}.new").open("wb") as lock:
        try:
            fcntl.flock(lock, fcntl.LOCK_EX)
            (folder / f"{_LOCK}.new").rename(folder / _LOCK)  # A sweep must never see it unlocked.
            yield folder
        finally:
            remove_folder(folder)


def is_held(folder: Path) -> bool:
    try:
        with (folder / _LOCK).open("r+b") as lock:
            fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except OSError as error:
        return isinstance(error, BlockingIOError)
    return False


def sweep() -> None:
    """Ends the programs of killed runs, and removes their folders."""
    for folder in Path(tempfile.gettempdir()).resolve().glob(f"{_PREFIX}*"):
        with contextlib.suppress(OSError):  # It is held, it is not a held folder, or another sweep came first.
            if folder.is_symlink() or folder.stat().st_uid != os.getuid():
                continue
            with (folder / _LOCK).open("r+b") as lock:
                fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
                end_marked(folder.name)
                remove_folder(folder)


def remove_folder(folder: Path) -> None:
    shutil.rmtree(folder, ignore_errors=True)
    if not folder.exists():
        return
    # Some tools, such as Go, make their folders read-only.
    for parent, names, _ in os.walk(folder):
        for inner in (Path(parent, name) for name in names):
            with contextlib.suppress(OSError):
                if not inner.is_symlink():
                    inner.chmod(0o700)
    shutil.rmtree(folder, ignore_errors=True)
