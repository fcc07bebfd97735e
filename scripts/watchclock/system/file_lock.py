"""A lock that the kernel frees when the process ends, however it ends."""

import fcntl
import os
import time
from datetime import timedelta
from pathlib import Path

from watchclock.base.errors import CannotLook
from watchclock.base.times import spoken_duration


def hold_until_exit(path: Path, longest_wait: timedelta, what: str) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    handle, deadline = os.open(path, os.O_CREAT | os.O_RDWR), time.monotonic() + longest_wait.total_seconds()
    while time.monotonic() < deadline:
        try:
            fcntl.lockf(handle, fcntl.LOCK_EX | fcntl.LOCK_NB)  # With flock, a process would wait for itself.
        except BlockingIOError:
            time.sleep(0.2)
        else:
            return
    fault = f"Another run has used {what} of this clone for over {spoken_duration(longest_wait)}."
    raise CannotLook(fault, "End that run, or give each job a clone of its own.")
