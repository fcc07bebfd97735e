"""A launcher's first start, with no uv and no cache, against venv and pip. Both end by running the same command."""

import os
import shutil
import venv

from figures import time_ratio
from measuring import Command

from support.project import ROOT

_FRESH = 'cache=$(mktemp -d "$PWD/cache.XXXXXX") && export XDG_CACHE_HOME="$cache" UV_CACHE_DIR="$cache/uv"'
_START = '"$SCRIPTS/heartbeat.py" --help'
LAUNCHER = f"{_FRESH} && bare/bin/python {_START}"
PIP = (
    f'{_FRESH} && bare/bin/python -m venv "$cache/venv" && "$cache/venv/bin/pip" install --quiet --no-cache-dir'
    ' --require-hashes --no-deps --requirement "$SCRIPTS/requirements.txt"'
    ' && PYTHONPATH="$SCRIPTS" "$cache/venv/bin/python" -m watchclock heartbeat --help'
)


def measure(bench):
    venv.create(bench.folder / "bare", symlinks=True)  # A Python with no libraries for the launcher to borrow.
    (bench.folder / "bin").mkdir()
    (bench.folder / "bin" / "mktemp").symlink_to(shutil.which("mktemp"))
    # The caller's settings for the package index and for certificates stay.
    env = {name: value for name, value in os.environ.items() if not name.startswith(("PYTHON", "RUNNER_"))}
    env |= {"PATH": str(bench.folder / "bin"), "SCRIPTS": str(ROOT / "scripts")}
    ours = Command(["/bin/sh", "-c", LAUNCHER], bench.folder, env, says="installing them once")
    theirs = Command(["/bin/sh", "-c", PIP], bench.folder, env, says="--max-age")
    yield time_ratio("the launcher's first start / venv with pip", *bench.compare(ours, theirs, rounds=3), 0.5)
