"""Refs that are written by compare-and-swap: each job's ledger, its archive and its index, and the watch's state."""

import os
import random
import re
from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field

from watchclock.base.errors import CannotLook, GitError
from watchclock.system.fast_import import commit_files
from watchclock.system.git import Git, GitObject, Remote
from watchclock.system.remotes import fetch

WATCH = "watch"
ALL_JOBS = "jobs/*"
ALL_ARCHIVES = "archive/*"
_RACES = 30
_FAULTS = 3
_NO_FILE = b"(the file is missing)"
_LOST_RACE = re.compile(r"stale info|fetch first|non-fast-forward|cannot lock ref|failed to update ref|incorrect old")


def job_key(name: str) -> str:
    return f"jobs/{name}"


def volume_key(name: str, number: str) -> str:
    return f"archive/{name}/{number}"


def index_key(name: str) -> str:
    return f"index/{name}/facts"


def main_file(key: str) -> str:
    return "watch.json" if key == WATCH else "index.json" if key.startswith("index/") else "ledger.jsonl"


@dataclass(frozen=True)
class RefContent:
    """One key as it stood when it was read."""

    version: str | None = None  # None: it does not exist yet.
    data: bytes = b""  # Its main file.
    tree: str | None = field(default=None, compare=False)  # In git. A write needs it.
    has_files: bool = field(default=False, compare=False)  # Whether others may lie beside the main one.


class Store(ABC):
    @property
    def is_shared(self) -> bool:
        """Whether every machine that runs the job uses it."""
        return True

    @abstractmethod
    def read(self, *keys: str) -> dict[str, RefContent]:
        """The keys that exist, in one round trip. A key that ends in `/*` stands for all below it."""

    def read_one(self, key: str) -> RefContent:
        """Empty if the key does not exist yet."""
        return self.read(key).get(key, RefContent())

    @abstractmethod
    def files(self, page: RefContent, paths: Sequence[str]) -> list[bytes | None]:
        """The files that lie beside the main one."""

    @abstractmethod
    def swap(self, key: str, page: RefContent, data: bytes, files: Mapping[str, bytes | None]) -> RefContent | None:
        """Writes if the key still is as `page` saw it, else gives None. A file of None is removed.

        After a GitError the write may or may not have happened.
        """

    @abstractmethod
    def show_command(self, key: str, path: str) -> str:
        """What a person types to see one of the files. Empty where it is not kept."""


# A key's new main file, and the files that change beside it.
RefUpdate = tuple[bytes, Mapping[str, bytes | None]]


def rewrite(
    store: Store,
    key: str,
    page: RefContent,
    revise: Callable[[RefContent], RefUpdate | None],
    sleep: Callable[[float], None],
) -> RefContent:
    """Writes what `revise` makes of the key. Whoever loses the swap reads again and revises again.

    A push can land and its answer be lost, so `revise` may meet its own work. With None it ends the loop.
    """
    label = "The watch's state" if key == WATCH else f"The ledger of {key.split('/')[1]}"
    faults: list[GitError] = []
    for race in range(_RACES):
        if (revision := revise(page)) is None:
            return page
        if len(faults) == _FAULTS:
            hint = "Where the host refuses refs outside branches, set `ledger.branch_prefix` in config.yml."
            raise GitError(f"{label} cannot be written: {faults[-1].fault}", f"{faults[-1].remedy} {hint}")
        try:
            if written := store.swap(key, page, *revision):
                return written
        except GitError as error:
            faults.append(error)
        sleep(random.uniform(0, 0.05 * race))
        try:
            page = store.read_one(key)
        except GitError as error:
            raise GitError(f"{label} cannot be read: {error.fault}", error.remedy) from None
    raise CannotLook(
        f"{label} could not be written in {_RACES} tries.",
        "Look for a loop that starts it, or a stale lock on its ref.",
    )


class MemoryStore(Store):
    """`--ledger none`: nothing outlives the process."""

    is_shared = False

    def __init__(self) -> None:
        self._pages: dict[str, RefContent] = {}
        self._files: dict[str | None, dict[str, bytes | None]] = {None: {}}

    def read(self, *keys: str) -> dict[str, RefContent]:
        prefixes = tuple(key[:-1] for key in keys if key.endswith("*"))
        return {key: page for key, page in self._pages.items() if key in keys or key.startswith(prefixes)}

    def files(self, page: RefContent, paths: Sequence[str]) -> list[bytes | None]:
        return [self._files[page.version].get(path) for path in paths]

    def swap(self, key: str, page: RefContent, data: bytes, files: Mapping[str, bytes | None]) -> RefContent | None:
        if self._pages.get(key, RefContent()).version != page.version:
            return None
        written = self._pages[key] = RefContent(os.urandom(8).hex(), data)
        after = {**self._files[page.version], **files, main_file(key): data}
        self._files[written.version] = {path: content for path, content in after.items() if content is not None}
        return written

    def show_command(self, key: str, path: str) -> str:
        return ""


def _has_others(tree: GitObject | None) -> bool:
    return tree is not None and len(tree.data) > tree.data.find(b"\0") + 1 + len(tree.name) // 2


@dataclass(frozen=True)
class GitStore(Store):
    git: Git
    remote: Remote | None  # None: this repository's own refs.
    branch_prefix: str | None = None
    remote_name: str = "origin"

    @property
    def is_shared(self) -> bool:
        return self.remote is not None

    def ref(self, key: str) -> str:
        return f"refs/heads/{self.branch_prefix}/{key}" if self.branch_prefix else f"refs/watchclock/{key}"

    def read(self, *keys: str) -> dict[str, RefContent]:
        refs = [self.ref(key) for key in keys]
        if self.remote is None:
            commits = self.git.refs(*(ref.rstrip("*") for ref in refs))
        else:
            # Most repositories have no watch, and asking for a pattern makes that no error.
            patterns = [f"{ref}*" if ref == self.ref(WATCH) else ref for ref in refs]
            commits = self._fetch(self.remote, patterns, chained=any(map(self._is_chained, keys)))
        versions = {ref.removeprefix(self.ref("")): commit for ref, commit in commits.items()}
        names = [
            name for key, commit in versions.items() for name in (f"{commit}:{main_file(key)}", f"{commit}^{{tree}}")
        ]
        found = self.git.objects(names)
        # A ref without its file reads as a damaged page, which stops that job and hides no other.
        return {
            key: RefContent(
                versions[key], main.data if main else _NO_FILE, tree.name if tree else None, _has_others(tree)
            )
            for key, main, tree in zip(versions, found[::2], found[1::2], strict=True)
        }

    def _fetch(self, remote: Remote, refs: Sequence[str], *, chained: bool) -> dict[str, str]:
        if not (chained and self.git.is_shallow()):
            return fetch(self.git, remote, refs)
        # Such a ref has a commit for every write, and a throwaway clone needs only the last.
        try:
            return fetch(self.git, remote, refs, "--depth=1")
        except GitError:  # A shallow fetch also fails, without a word, when none of the refs exists yet.
            return fetch(self.git, remote, refs)

    def files(self, page: RefContent, paths: Sequence[str]) -> list[bytes | None]:
        return self.git.blobs([f"{page.version}:{path}" for path in paths]) if page.version else [None] * len(paths)

    def swap(self, key: str, page: RefContent, data: bytes, files: Mapping[str, bytes | None]) -> RefContent | None:
        # Pushing a commit that is already there succeeds whatever the lease, so no two writers may make the same one.
        message, ref = f"Update the ledger [skip ci]\n\n{os.urandom(8).hex()}", self.ref(key)
        changes = {**files, main_file(key): data}
        parent = page.version if self._is_chained(key) else None
        commit, tree = commit_files(self.git, parent, page.tree, changes, message)
        try:
            if self.remote is None:
                self.git.run("update-ref", ref, commit, page.version or "")
            else:
                lease = f"--force-with-lease={ref}:{page.version or ''}"
                git = self._sending_only_news() if page.has_files and not parent else self.git
                git.push(self.remote, f"{commit}:{ref}", *([] if self.branch_prefix else [lease]))
        except GitError as error:
            if _LOST_RACE.search(error.output):
                return None
            raise
        return RefContent(commit, data, tree, page.has_files or any(files.values()))

    def _sending_only_news(self) -> Git:
        """git sends again all files of a commit with no parent, unless it takes the clone to be shallow.

        Then it looks into every commit that the remote has a ref for, which is slow where there are very many.
        """
        return self.git if self.git.is_shallow() else self.git.with_variables(GIT_SHALLOW_FILE=os.devnull)

    def _is_chained(self, key: str) -> bool:
        """A branch only moves forward. An index is large, and git sends every file of a commit that has no parent."""
        return bool(self.branch_prefix) or key.startswith("index/")

    def show_command(self, key: str, path: str) -> str:
        if self.remote is None:
            return f"git show {self.ref(key)}:{path}"
        return f"git fetch {self.remote_name} {self.ref(key)} && git show FETCH_HEAD:{path}"
