"""The environment under .cache/ that the tests and the benchmarks run in. The launchers' own code builds it."""

import hashlib
import os
import sys
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
CACHE = ROOT / ".cache"
LOCK = ROOT / "tests" / "requirements.txt"


def enter_environment():
    """Starts the running script again in that environment, unless it is there already."""
    os.environ.pop("PYTHONDONTWRITEBYTECODE", None)  # Or every process compiles every library again.
    sys.path.insert(0, str(ROOT / "scripts"))
    from _launcher import SCRIPTS, leave_old_python, links_file, python_of

    leave_old_python(sys.argv[0])
    key = hashlib.sha256(LOCK.read_bytes() + ascii([sys.version, SCRIPTS]).encode()).hexdigest()
    environment = str(CACHE / f"dev-{key[:16]}")
    if sys.prefix != environment:
        from _bootstrap import set_up

        python, links = Path(python_of(environment)), links_file(environment)
        set_up(environment, str(LOCK), links, [SCRIPTS], lambda: python.exists() and Path(links).exists())
        os.execv(python, [python, *sys.argv])
