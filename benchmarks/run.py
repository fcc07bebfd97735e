"""Measures watchclock beside its baselines: `python benchmarks/run.py [NAME...]`. Exits with 1 on a missed target."""

import argparse
import importlib
import sys
import tempfile
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
NAMES = ("tick", "age", "decade", "git", "heartbeat", "guard", "install", "explain", "request", "sandbox", "watch")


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
    sys.path.append(str(ROOT / "tests"))
    from dev_environment import enter_environment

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
