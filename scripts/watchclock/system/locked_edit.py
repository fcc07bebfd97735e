"""Changes a file in place, safely against another process that does the same."""

import fcntl
import os
from collections.abc import Callable
from pathlib import Path
from typing import TypeVar

from watchclock.base.errors import UsageError
from watchclock.system.files import read_bytes, replace_file

T = TypeVar("T")


def edit_file(path: Path, label: str, change: Callable[[bytes], tuple[bytes, T]]) -> T:
    """`change` turns the file's bytes into new ones, and a result that is passed on. A symbolic link stays one."""
    target = Path(os.path.realpath(path))
    if not target.is_file():
        raise UsageError(f"{label} is not a file.", "Check the path.")
    # The lock is on the folder, because each edit puts a new file in the old one's place.
    folder = os.open(target.parent, os.O_RDONLY)
    try:
        fcntl.flock(folder, fcntl.LOCK_EX)
        old = read_bytes(target, label)
        new, result = change(old)
        if new != old:
            replace_file(target, new)
        return result
    finally:
        os.close(folder)
