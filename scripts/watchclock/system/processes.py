"""Signals to this process, and the processes that a user's program leaves behind."""

import contextlib
import os
import signal
import subprocess
import sys
import threading
from collections.abc import Callable, Iterator
from pathlib import Path
from types import FrameType

# A variable that a program hands down to all that it starts. An id can pass to another process, and this cannot.
MARK = "WATCHCLOCK_PROCESS"
_ENDING = (signal.SIGINT, signal.SIGTERM, signal.SIGHUP)


@contextlib.contextmanager
def signals_interrupt() -> Iterator[None]:
    """SIGTERM and SIGHUP act as Ctrl-C does, so that programs are ended and folders removed on the way out."""
    with _handled_by(signal.default_int_handler):
        yield


@contextlib.contextmanager
def signals_deferred() -> Iterator[list[int]]:
    """Lists signals, and interrupts only at the end: inside `subprocess`, that can lose a child or hold a lock."""
    received: list[int] = []
    with _handled_by(lambda number, _: received.append(number)):
        yield received
    if received:
        raise KeyboardInterrupt


@contextlib.contextmanager
def _handled_by(handler: Callable[[int, FrameType | None], object]) -> Iterator[None]:
    wanted = _ENDING if threading.current_thread() is threading.main_thread() else ()
    numbers = [number for number in wanted if signal.getsignal(number) != signal.SIG_IGN]
    before = [signal.signal(number, handler) for number in numbers]
    try:
        yield
    finally:
        for number, earlier in zip(numbers, before, strict=True):
            signal.signal(number, earlier)


def end_marked(mark: str) -> None:
    """Kills the process group of each process that carries this mark."""
    for process in _marked(f"{MARK}={mark}".encode()):
        with contextlib.suppress(ProcessLookupError, PermissionError):
            if (group := os.getpgid(process)) != os.getpgrp():
                os.killpg(group, signal.SIGKILL)


def _marked(variable: bytes) -> Iterator[int]:
    if sys.platform == "darwin":
        listing = subprocess.run(["/bin/ps", "-xEww", "-o", "pid=,command="], capture_output=True, check=False)
        yield from (int(words[0]) for words in map(bytes.split, listing.stdout.splitlines()) if variable in words)
    else:
        for path in Path("/proc").glob("[0-9]*"):
            with contextlib.suppress(OSError):
                if variable in (path / "environ").read_bytes().split(b"\0"):
                    yield int(path.name)
