"""Runs commands in turns and takes the median of what each one costs."""

import subprocess
import sys
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from statistics import median
from typing import NamedTuple

from support.github import BareRepository
from support.project import ROOT, Project

STOPWATCH = Path(__file__).with_name("stopwatch.py")


class Cost(NamedTuple):
    wall: float  # Seconds.
    cpu: float  # Seconds of user and system time, children included.
    memory: float  # The peak resident bytes of the largest process.


@dataclass(frozen=True)
class Command:
    """`says` and `code` prove that it did the work: a command that fails early would look quick."""

    argv: Sequence[object]
    cwd: Path
    env: Mapping[str, str]
    stdin: str = ""
    says: str = ""
    code: int = 0

    def run(self):
        argv = [sys.executable, "-I", "-S", STOPWATCH, *map(str, self.argv)]
        done = subprocess.run(argv, cwd=self.cwd, env=self.env, input=self.stdin, capture_output=True, encoding="utf-8")
        output = done.stdout + done.stderr
        assert done.returncode == 0, output
        code, *cost = done.stderr.splitlines()[-1].split()
        assert int(code) == self.code and self.says in output, f"{self.argv} did not do the work:\n{output}"
        return Cost(*map(float, cost))


def bytes_in(folder):
    return sum(path.stat().st_size for path in folder.rglob("*") if path.is_file())


def python(project, *args, **options):
    return Command([sys.executable, *args], project.path, project.env, **options)


def launcher(project, name, *args, **options):
    """A command as the actions start it. That costs one more start of Python than an installed `watchclock`."""
    return python(project, ROOT / "scripts" / f"{name}.py", *args, "--json", **options)


@dataclass(frozen=True)
class Bench:
    folder: Path
    rehearsal: bool = False  # Small inputs and one round: it shows that the set-up works, and its figures mean nothing.

    def size(self, full):
        return full // 100 if self.rehearsal else full

    def project(self, name):
        """A clone whose origin is a bare repository on disk."""
        return Project(self.folder / name, BareRepository(self.folder / f"{name}.git").path)

    def compare(self, *commands, rounds=15):
        """Each command's median cost. They take turns, so that a busy moment slows all of them alike."""
        if self.rehearsal:
            return [command.run() for command in commands]
        for command in commands:  # Not counted: this writes the bytecode and fills the disk's cache.
            command.run()
        turns = [[command.run() for command in commands] for _ in range(rounds)]
        return [Cost(*map(median, zip(*costs, strict=True))) for costs in zip(*turns, strict=True)]
