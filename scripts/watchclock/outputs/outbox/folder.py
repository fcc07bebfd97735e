"""The outbox's folder in the workspace. Its files leave it as bytes by name, and are read where they are sent."""

import contextlib
import os
import shutil
import stat
from pathlib import Path

from watchclock.base.errors import UsageError
from watchclock.base.globs import OUTBOX
from watchclock.base.times import FILE_CLOCK_LAG

VARIABLE = "WATCHCLOCK_OUTBOX"
MAX_FILES = 200
MAX_FILE_BYTES = 256 * 1024
MAX_BYTES = 4 * 1024 * 1024
NOT_A_FILE = "/"  # Ends the name of a folder, a link or a pipe. Nothing is read from those.

_IGNORE = "# watchclock's outbox never enters a commit.\n/.gitignore\n/outbox/\n"
_NOT_MESSAGES = frozenset({".gitkeep", ".gitignore", ".DS_Store"})


def create_outbox(root: Path) -> Path:
    folder = root / OUTBOX
    try:
        if folder.parent.is_symlink():
            raise NotADirectoryError(0, f"{folder.parent.name} is a link")
        _remove(folder)
        folder.mkdir(parents=True)
        if not os.path.lexists(ignore := folder.parent / ".gitignore"):
            ignore.write_text(_IGNORE)
    except OSError as error:
        remedy = f"Make {folder.parent.name} an ordinary folder, or remove it."
        raise UsageError(f"The folder {OUTBOX} cannot be made ({error.strerror}).", remedy) from None
    return folder


def remove_outbox(folder: Path) -> None:
    """Leaves the workspace as it was before `create_outbox`."""
    if folder.parent.is_symlink() or not folder.parent.is_dir():
        return
    _remove(folder)
    if (ignore := folder.parent / ".gitignore").is_file() and ignore.read_bytes() == _IGNORE.encode():
        ignore.unlink()
    if not any(folder.parent.iterdir()):
        folder.parent.rmdir()


def _remove(folder: Path) -> None:
    if folder.is_symlink() or folder.is_file():
        folder.unlink()
    shutil.rmtree(folder, ignore_errors=True)


def read_folder(folder: Path) -> dict[str, bytes]:
    """Reads just past each limit, so that whoever validates the files sees that it was passed."""
    if folder.is_symlink() or folder.parent.is_symlink() or folder.is_file():
        return {f"{OUTBOX}{NOT_A_FILE}": b""}
    files: dict[str, bytes] = {}
    names = sorted(path.name for path in folder.iterdir()) if folder.is_dir() else []
    for name in (name for name in names if name not in _NOT_MESSAGES):
        shown, data = os.fsencode(name).decode(errors="backslashreplace"), _content(folder / name)
        files[shown + NOT_A_FILE if data is None else shown] = data or b""
        if len(files) > MAX_FILES or sum(map(len, files.values())) > MAX_BYTES:
            break
    return files


def written_since(folder: Path, epoch: float) -> list[str]:
    """For a folder that watchclock did not make, and that may hold older files."""
    with contextlib.suppress(OSError):
        new = (path.name for path in folder.iterdir() if path.lstat().st_mtime >= epoch - FILE_CLOCK_LAG)
        return sorted(set(new) - _NOT_MESSAGES)
    return []


def _content(path: Path) -> bytes | None:
    try:
        if not stat.S_ISREG(path.lstat().st_mode):
            return None
        with path.open("rb") as file:
            return file.read(MAX_FILE_BYTES + 1)
    except OSError:
        return None
