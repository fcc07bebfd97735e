"""Commits, newest first and only as far as they are read; and what was committed in this workspace."""

import itertools
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from datetime import UTC, datetime
from functools import lru_cache
from typing import TypeVar

from watchclock.base.errors import CannotLook, GitError
from watchclock.checks.attribution import LocalCommits, Window
from watchclock.checks.work_commits import Commit, Person
from watchclock.system.git import Git, Remote
from watchclock.system.reflog import moves
from watchclock.system.remotes import fetch, list_remote

T = TypeVar("T")

_FIELDS = ("%H", "%P", "%ct", "%an", "%ae", "%cn", "%ce", "%B")
_LOG = ("log", "-z", "--raw", "--root", "--no-renames", "--no-color", "--ignore-submodules=none", "--encoding=UTF-8",
        f"--format={'%x00'.join(_FIELDS)}")  # fmt: skip
_DEEPER = ("--deepen=100", "--deepen=2000", "--unshallow")
_USUAL_DEFAULTS = ("main", "master")
_LAST_SECOND = 253_000_000_000  # git takes dates that Python cannot hold.
# A long history has few authors, and each remembers what was worked out about it.
_person = lru_cache(maxsize=1000)(Person)


class _CutShort(Exception):
    """The reader needs a commit whose parents a shallow clone lacks."""


@dataclass(frozen=True)
class CommitLog:
    git: Git
    tips: tuple[str, ...]
    remote: Remote | None = None  # Where a shallow clone gets more, from these refs.
    refs: tuple[str, ...] = ()

    def read(
        self, reader: Callable[[Iterator[Commit]], T], *options: str, needs: Callable[[Commit], bool] | None = None
    ) -> T:
        """Hands the commits to `reader`, again from the start whenever a shallow clone had to be deepened.

        The clone's oldest commits seem to add every file. One that `needs` rejects is passed on as it seems.
        """
        if not self.tips:
            return reader(iter(()))
        for deeper in (*_DEEPER, None):
            try:
                with self.git.stream(*_LOG, *options, *self.tips, "--") as pieces:
                    return reader(self._commits(_tokens(pieces), needs))
            except _CutShort:
                if deeper is None or self.remote is None:
                    break
                fetch(self.git, self.remote, self.refs, deeper)
        raise CannotLook(
            "The clone is shallow and could not be deepened, so its history ends too soon to tell.",
            "Run `git fetch --unshallow`; on Actions, give checkout `fetch-depth: 0`.",
        )

    def _commits(self, tokens: Iterator[str], needs: Callable[[Commit], bool] | None) -> Iterator[Commit]:
        token = next(tokens, None)
        while token is not None:
            sha = token.strip()
            parents, seconds, name, address, committer, committer_address, message = itertools.islice(tokens, 7)
            paths = []
            while (token := next(tokens, None)) is not None and token.lstrip().startswith(":"):
                paths.append(next(tokens))
            at = datetime.fromtimestamp(min(int(seconds or 0), _LAST_SECOND), UTC)
            people = _person(name, address), _person(committer, committer_address)
            commit = Commit(sha, at, *people, message, tuple(paths), is_merge=" " in parents)
            if not parents and (needs is None or needs(commit)) and self._has_hidden_parent(sha):
                raise _CutShort
            yield commit

    def _has_hidden_parent(self, sha: str) -> bool:
        return self.git.run("cat-file", "commit", sha).split(b"\n")[1].startswith(b"parent ")


def _tokens(pieces: Iterator[bytes]) -> Iterator[str]:
    unfinished = bytearray()
    for piece in pieces:
        first, *others = piece.split(b"\0")
        unfinished += first
        for part in others:
            yield unfinished.decode(errors="replace")
            unfinished = bytearray(part)


@dataclass(frozen=True)
class Branch:
    name: str
    history: CommitLog  # With no tip, if there is no such branch.
    on_remote: bool
    trouble: GitError | None = None  # Why the remote, which exists, was not read.


def find_branch(git: Git, remote: Remote | None, name: str | None) -> Branch:
    """A branch, or else the default one: as the remote has it now, or failing that as this clone has it."""
    if remote is None:
        return _local_branch(git, name, "refs/heads/")
    try:
        return _remote_branch(git, remote, name)
    except GitError as error:
        copy = _local_branch(git, name, "refs/remotes/origin/")
        if not copy.history.tips:
            raise
        return Branch(copy.name, copy.history, on_remote=False, trouble=error)


def _remote_branch(git: Git, remote: Remote, name: str | None) -> Branch:
    wanted = [f"refs/heads/{name}"] if name else ["HEAD", *(f"refs/heads/{usual}" for usual in _USUAL_DEFAULTS)]
    default, tips = list_remote(git, remote, "--symref", *wanted)
    ref = next((ref for ref in wanted if ref in tips), wanted[0])
    tip = tips.get(ref)
    if ref == "HEAD" and default:
        ref = f"refs/heads/{default}"
    if tip and not _is_here(git, tip):
        tip = fetch(git, remote, [ref]).get(ref)
    return Branch(
        ref.removeprefix("refs/heads/"), CommitLog(git, (tip,) if tip else (), remote, (ref,)), on_remote=True
    )


def _is_here(git: Git, sha: str) -> bool:
    # A partial clone would fetch what it lacks by itself, through a remote whose token may be revoked.
    return git.with_variables(GIT_NO_LAZY_FETCH="1").commit_of(sha) is not None


def _local_branch(git: Git, name: str | None, folder: str) -> Branch:
    default = None if name else git.optional("symbolic-ref", "--quiet", f"{folder}HEAD")
    names = [name] if name else [default.removeprefix(folder)] if default else [*_USUAL_DEFAULTS, git.branch()]
    for candidate in names:
        if tip := git.commit_of(f"{folder}{candidate}" if candidate else "HEAD"):
            return Branch(candidate or "HEAD", CommitLog(git, (tip,)), on_remote=False)
    return Branch(names[-1] or "HEAD", CommitLog(git, ()), on_remote=False)


def checked_out(git: Git, remote: Remote | None) -> CommitLog:
    tip = git.commit_of("HEAD")
    return CommitLog(git, (tip,) if tip else (), remote, ("refs/heads/*",))


def workspace(git: Git, window: Window, base: str | None) -> LocalCommits:
    made = {move.sha for move in moves(git, "HEAD", "--branches") if move.made and move.at in window}
    if made and base and git.commit_of(base):
        # The reflog counts whole seconds, so what was committed just before the run can seem to be inside it.
        made &= set(git.text("rev-list", "--stdin", stdin="\n".join([*made, f"^{base}", ""]).encode()).split())
    branches = git.text("for-each-ref", "--format=%(refname:lstrip=2)", "refs/heads/").splitlines()
    return LocalCommits(frozenset(made), frozenset(branches))
