"""Rules for the files under .claude/."""

from collections.abc import Iterator
from pathlib import Path

from watchclock.lint.hazard import Hazard

LOOP_BYTES = 25_000


def symlinked_claude(path: Path, label: str) -> Iterator[Hazard]:
    if path.is_symlink():
        failure = (
            "It is a symbolic link. Its target may be absent on a runner, "
            "and rules that protect .claude/ by its path do not name the target."
        )
        yield Hazard(label, 1, "symlinked-claude", failure, "Make .claude a real folder, and commit its files.")


def long_loop(path: Path, label: str) -> Iterator[Hazard]:
    if path.is_file() and (size := path.stat().st_size) > LOOP_BYTES:
        with path.open("rb") as file:
            line = file.read(LOOP_BYTES).count(b"\n") + 1
        failure = f"It has {size:,} bytes. /loop reads {LOOP_BYTES:,}, so the instructions from here on are cut off."
        yield Hazard(label, line, "long-loop", failure, "Move detail to other files, and name them in loop.md.")
