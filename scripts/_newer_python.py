"""Finds or fetches a Python that is new enough, for a launcher whose own is not. This file works on Python 3.6."""

import os
import subprocess
import sys
from pathlib import Path

FETCHED_VERSION = "3.13"
# A name proves nothing: a version manager's shim may be switched off, and a minimal install lacks modules.
PROBE = "import sys; assert sys.version_info >= {}; import ssl, venv"


def newer_python(oldest: "tuple[int, int]", downloads: str, command: str) -> str:
    """The path of a Python of version `oldest` or later, or exits with 2. One that is fetched goes in `downloads`."""
    found = _first_working([*_on_path(), *_in_tool_cache(), *_fetched(downloads)], oldest)
    if found:
        return found

    from _cannot_start import give_up
    from _uv import SetupError, run_uv

    try:
        Path(downloads).mkdir(parents=True, exist_ok=True)
        private = {"UV_PYTHON_INSTALL_DIR": downloads, "UV_PYTHON_INSTALL_BIN": "0"}  # The user's PATH gains nothing.
        error = run_uv(["python", "install", FETCHED_VERSION], downloads, **private)
        found = _first_working(_fetched(downloads), oldest)
        if not found:
            raise SetupError(error or f"The one in {downloads} does not start")
    except (SetupError, OSError) as cause:
        needed, own = "{}.{}".format(*oldest), sys.version.split()[0]
        give_up(
            command,
            f"needs Python {needed} or newer, not {own}. It found none and could not fetch one ({cause}). "
            "Put a newer python3 on PATH. In a workflow, add an actions/setup-python step before watchclock.",
            2,
        )
    print(f"watchclock: this Python is too old; installed Python {FETCHED_VERSION} in {downloads}", file=sys.stderr)
    return found


def _on_path() -> "list[Path]":
    # A relative entry would mean the user's repository.
    folders = [Path(folder) for folder in os.get_exec_path() if Path(folder).is_absolute()]
    patterns = ("python3.[1-9][0-9]", "python3")
    return [python for pattern in patterns for folder in folders for python in _matches(folder, pattern)]


def _in_tool_cache() -> "list[Path]":
    """A runner keeps Pythons for actions/setup-python, as Python/3.12.7/x64/bin/python3."""
    cache = os.environ.get("RUNNER_TOOL_CACHE")
    return _matches(Path(cache), "Python/3.[1-9][0-9].*/*/bin/python3") if cache else []


def _fetched(downloads: str) -> "list[Path]":
    return _matches(Path(downloads), "cpython-*/bin/python3")


def _matches(folder: Path, pattern: str) -> "list[Path]":
    """Oldest first, since the newest Python may have no wheels in the lock."""
    try:
        return sorted(folder.glob(pattern))
    except OSError:
        return []


def _first_working(pythons: "list[Path]", oldest: "tuple[int, int]") -> "str | None":
    quiet = subprocess.DEVNULL
    for python in map(str, pythons):
        try:
            probe = [python, "-I", "-c", PROBE.format(oldest)]
            subprocess.run(probe, stdin=quiet, stdout=quiet, stderr=quiet, timeout=30, check=True)
        except (OSError, subprocess.SubprocessError):
            continue
        return python
    return None
