"""The reflog: where a work tree's HEAD or branches have been, and which commits were made there."""

import re
from datetime import UTC, datetime
from typing import NamedTuple

from watchclock.system.git import Git

_MOST_MOVES = 10_000
# git's words for making a commit, as against moving to one.
_MADE = re.compile(
    r"(commit|cherry-pick|revert)\b(?!: fast-forward)|am:|[^:]*\((pick|reword|edit|squash|fixup|continue)\):"
    r"|.*: Merge made by"
)
_JUMP = re.compile(r"checkout: |reset: moving to (?!HEAD$)")


class Move(NamedTuple):
    sha: str
    at: datetime
    words: str

    @property
    def made(self) -> bool:
        return bool(_MADE.match(self.words))

    @property
    def is_jump(self) -> bool:
        """Whether a checkout or a reset went there."""
        return bool(_JUMP.match(self.words))


def moves(git: Git, *refs: str) -> list[Move]:
    """Where these refs have pointed, newest first."""
    if git.is_private and not (git.directory / "logs").exists():
        return []
    options = ("--walk-reflogs", f"--max-count={_MOST_MOVES}", "--date=unix", "--format=%H %gd %gs")
    lines = re.findall(
        r"^(\w+) \S*@\{(\d{1,11})\} (.*)$", git.optional("log", *options, *refs, "--") or "", re.MULTILINE
    )
    return [Move(sha, datetime.fromtimestamp(int(at), UTC), words) for sha, at, words in lines]


def commits_made_here(git: Git) -> list[str]:
    """The last commits that were made in this work tree, on any branch, newest first."""
    return [move.sha for move in moves(git, "HEAD") if move.made]
