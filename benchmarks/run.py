"""Measures watchclock beside its baselines: `python benchmarks/run.py [NAME...]`. Exits with 1 on a missed target."""

import argparse
import hashlib
import importlib
import os
import sys
import tempfile
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
LOCK = ROOT / "tests" / "requirements.txt"
NAMES = ("tick", "decade", "heartbeat", "guard", "install", "explain", "request", "watch")


def enter_environment():
    """Starts this script again in the development environment that tests/run.py uses."""
    from _launcher import LINKS_FILE, SCRIPTS, python_of, site_packages

    key = hashlib.sha256(LOCK.read_bytes() + ascii([sys.version, SCRIPTS]).encode()).hexdigest()
    environment = str(ROOT / ".cache" / f"dev-{key[:16]}")
    if sys.prefix != environment:
        from _bootstrap import set_up

        python, links = Path(python_of(environment)), Path(site_packages(environment), LINKS_FILE)
        set_up(environment, str(LOCK), [SCRIPTS], lambda: python.exists() and links.exists())
        os.execv(python, [python, __file__, *sys.argv[1:]])


def parse_arguments():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", metavar="NAME", help=f"any of {', '.join(NAMES)}; all by default")
    names = parser.parse_args().names
    for name in names:
        if name not in NAMES:
            parser.error(f"there is no benchmark {name!r}. Use any of: {', '.join(NAMES)}.")
    return names or NAMES


def main():
    names = parse_arguments()
    sys.path += [str(ROOT / "scripts"), str(ROOT / "tests")]
    enter_environment()
    from figures import HEADER
    from measuring import Bench

    print(HEADER, flush=True)
    missed = 0
    for name in names:
        with tempfile.TemporaryDirectory(prefix="watchclock-benchmark-") as folder:
            for figure in importlib.import_module(f"cases.{name}").measure(Bench(Path(folder))):
                print(figure.row(name), flush=True)
                missed += not figure.holds
    print(f"\nTargets missed: {missed}." if missed else "\nEvery target is met.")
    return 1 if missed else 0


if __name__ == "__main__":
    sys.exit(main())
