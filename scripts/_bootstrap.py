"""Builds a private environment from a hash-pinned lock, with only the standard library to start from."""

import fcntl
import os
import sys
import venv
from collections.abc import Callable
from pathlib import Path

from _cannot_start import give_up
from _uv import NETWORK_REMEDY, SetupError, run_uv


def set_up(
    environment: str,
    lock: str | None,
    links_file: str,
    links: list[str],
    is_ready: Callable[[], bool],
    command: str = "",
) -> None:
    """Builds an environment with the libraries of `lock` and the folders `links` in `links_file`, or exits with 3."""
    folder = Path(environment)
    try:
        folder.parent.mkdir(parents=True, exist_ok=True)
        with folder.with_suffix(".lock").open("w") as turn:
            # Another launcher may be building it now. The lock is let go when its holder ends, however it ends.
            fcntl.flock(turn, fcntl.LOCK_EX)
            if not is_ready():
                _build(environment, lock, links_file, links)
    except SetupError as error:
        message = str(error)
    except OSError as error:
        message = f"cannot set up {folder} ({error}). Make room there, or set XDG_CACHE_HOME to a writable folder."
    else:
        return
    give_up(command, message, 3)


def _build(environment: str, lock: str | None, links_file: str, links: list[str]) -> None:
    venv.create(environment, clear=True, symlinks=True)
    if lock:
        print(f"watchclock: libraries are missing or too old; installing them once in {environment}", file=sys.stderr)
        options = ["--require-hashes", "--no-deps", "--python", environment, "--requirement", lock]
        if error := run_uv(["pip", "install", *options], environment):
            raise SetupError(f"uv could not install the libraries ({error}). {NETWORK_REMEDY}")
    # This file comes last and whole, so it also says that the build was finished.
    draft = Path(environment, "links.draft")
    draft.write_bytes(b"".join(os.fsencode(link) + b"\n" for link in links))
    draft.replace(links_file)
