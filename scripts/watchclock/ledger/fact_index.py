"""Facts that are kept for ever, such as the items that are done, in a ref of their own.

It is a tree of small files, by the hash of each key. New facts go into the top file, and a full file passes some
down. So a write changes a few files and a look-up reads one at each level, however many facts there are.
"""

import hashlib
import json
import re
from collections.abc import Callable, Collection, Iterable, Mapping

from watchclock.base.errors import CannotLook
from watchclock.ledger.record_types import Snapshot
from watchclock.ledger.store import RefContent, RefUpdate, Store, index_key, rewrite

FILE_BYTES = 12_000
_LEVELS = 6
_HASH = 16


class FactIndex:
    def __init__(self, store: Store, name: str, snapshot: Snapshot) -> None:
        self._store, self._key, self._snapshot = store, index_key(name), snapshot
        # A job that was forgotten and began again must not find its old facts.
        self._folder = re.sub(r"\D", "", snapshot.get("first_at", "0"))
        self._page = RefContent(snapshot.get("index"))
        self._files: dict[str, bytes] = {}  # By prefix.

    def look_up(self, keys: Collection[str]) -> dict[str, str]:
        if "index" not in self._snapshot or not keys:
            return {}
        hashes = {key: _hashed(key) for key in keys}
        if not self._load(_prefixes(hashes.values())):  # Another machine wrote it.
            self._open(self._store.read_one(self._key))
            self._load(_prefixes(hashes.values()))
        try:
            return {key: json.loads(line[_HASH:]) for key, each in hashes.items() if (line := self._line(each))}
        except ValueError:
            raise self._unusable("damaged") from None

    def add(self, facts: Mapping[str, str], sleep: Callable[[float], None]) -> str:
        """Stores the facts of a snapshot that is in the ledger, and gives the commit. It can be repeated."""
        ours = self._snapshot.get("folds", 0)

        def revise(page: RefContent) -> RefUpdate:
            folds = self._open(page)
            lines = {(each := _hashed(key)): f"{each} {json.dumps(value)}\n".encode() for key, value in facts.items()}
            if folds > ours:  # A runner that stalled must not put an old value over a new one.
                self._load(_prefixes(lines))
                lines = {each: line for each, line in lines.items() if not self._line(each)}
            main = json.dumps({"ledger": self._folder, "folds": max(folds, ours)}).encode() + b"\n"
            return main, self._with(lines)

        page = self._store.read_one(self._key)
        return rewrite(self._store, self._key, page, revise, sleep).version or ""

    def _open(self, page: RefContent) -> int:
        """Gives the number of the last fold whose facts the page has."""
        try:
            main = json.loads(page.data)
            folds = int(main["folds"]) if main["ledger"] == self._folder else -1
        except (ValueError, KeyError, TypeError):
            folds = -1
        if folds < self._snapshot.get("indexed", -1):
            raise self._unusable("missing, or older than the ledger")
        self._page, self._files = page, {}
        return folds

    def _load(self, prefixes: Iterable[str]) -> bool:
        """False if the commit is not on this machine."""
        if not (wanted := [prefix for prefix in prefixes if prefix not in self._files]):
            return True
        main, *found = self._store.files(self._page, ["index.json", *map(self._path, wanted)])
        self._files |= {prefix: data or b"" for prefix, data in zip(wanted, found, strict=True)}
        if main is None and self._page.version:
            self._files.clear()
        return main is not None

    def _line(self, hashed: str) -> bytes:
        """The highest file has the newest value."""
        for level in range(_LEVELS):
            data = b"\n" + self._files[hashed[:level]]
            if (start := data.find(f"\n{hashed} ".encode())) >= 0:
                return data[start + 1 :].partition(b"\n")[0]
        return b""

    def _with(self, lines: dict[str, bytes]) -> dict[str, bytes]:
        """The files that change."""
        changed, arriving = {}, {"": lines}
        while arriving:
            self._load(arriving)
            below = {}
            for prefix, new in arriving.items():
                old = {line[:_HASH].decode(errors="replace"): line for line in self._files[prefix].splitlines(True)}
                groups: dict[str, dict[str, bytes]] = {}
                for each, line in (old | new).items():
                    groups.setdefault(each[: len(prefix) + 1], {})[each] = line
                sizes = {child: sum(map(len, group.values())) for child, group in groups.items()}
                while sum(sizes.values()) > FILE_BYTES and len(prefix) + 1 < _LEVELS:
                    del sizes[child := max(sizes, key=sizes.__getitem__)]
                    below[child] = groups.pop(child)
                changed[self._path(prefix)] = b"".join(
                    sorted(each for rest in groups.values() for each in rest.values())
                )
            arriving = below
        return changed

    def _path(self, prefix: str) -> str:
        return "/".join([self._folder, *prefix, "facts"])

    def _unusable(self, how: str) -> CannotLook:
        return CannotLook(
            f"The ledger's list of finished work ({self._key}) is {how}.",
            "Nothing runs without it. Push that ref back, or delete the job's ledger: see watchclock's docs/ledger.md.",
        )


def _hashed(key: str) -> str:
    return hashlib.sha256(key.encode(errors="replace")).hexdigest()[:_HASH]


def _prefixes(hashes: Iterable[str]) -> set[str]:
    return {each[:level] for each in hashes for level in range(_LEVELS)}
