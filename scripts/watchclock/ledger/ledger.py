"""A job's ledger: read it, decide, and write only if nobody else did in between."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field

from watchclock.base.errors import CannotLook, GitError, UsageError
from watchclock.base.secrets import redact, redact_json
from watchclock.job.config import Config
from watchclock.ledger import records as ledger_format
from watchclock.ledger.history import History
from watchclock.ledger.records import Record
from watchclock.ledger.snapshot import fold
from watchclock.ledger.store import (
    ALL_JOBS,
    WATCH,
    GitStore,
    MemoryStore,
    RefContent,
    Revision,
    Store,
    job_key,
    rewrite,
)
from watchclock.system.remotes import find_remote
from watchclock.system.site import Site

_PATCHES_KEPT = 10


@dataclass(frozen=True)
class LedgerWrite:
    """What one write adds. With no records, nothing is written."""

    records: Sequence[Record] = ()
    files: Mapping[str, bytes | None] = field(default_factory=dict)


def patch_file(claim_id: str) -> str:
    return f".watchclock/{claim_id}.patch"


def open_store(site: Site, config: Config, where: str, url: str | None = None) -> Store:
    """`where` is a git remote, `local` or `none`. `url` is that remote's, from before an agent could change it."""
    prefix = config.ledger.branch_prefix
    if where.lower() == "none":
        return MemoryStore()
    if where.lower() == "local":
        return GitStore(site.git, None, prefix)
    name, token = url or where, site.env.get("WATCHCLOCK_LEDGER_TOKEN")
    remote = site.origin if name == "origin" and token is None else find_remote(site.git, name, token)
    if remote is None:
        raise UsageError(
            f"The ledger is to be kept on {redact(where)!r}, and this repository has no such remote.",
            "Add the remote, or give --ledger another one, `local` or `none`.",
        )
    return GitStore(site.git, remote, prefix, redact(where, site.env.secrets))


def history_of(name: str, page: RefContent) -> History:
    return History(ledger_format.parse(page.data, f"The ledger of {name}"))


def job_pages(pages: Mapping[str, RefContent]) -> dict[str, RefContent]:
    return {key.removeprefix(job_key("")): page for key, page in pages.items() if key != WATCH}


class Ledger:
    def __init__(self, site: Site, store: Store, name: str) -> None:
        self.store = store
        self.name = name
        self.watch = RefContent()  # The watch's own state comes along with every read.
        self._site = site
        self._page = RefContent()
        self._history: History | None = None

    @property
    def history(self) -> History:
        return self._history or self.refresh()

    def refresh(self) -> History:
        try:
            pages = self.store.read(job_key(self.name), WATCH)
        except GitError as error:
            raise CannotLook(f"The ledger of {self.name} cannot be read: {error.fault}", error.remedy) from None
        self.watch, self._page = pages.get(WATCH, RefContent()), pages.get(job_key(self.name), RefContent())
        self._history = history_of(self.name, self._page)
        return self._history

    def others(self) -> list[History]:
        pages = job_pages(self.store.read(ALL_JOBS))
        return [history_of(name, page) for name, page in pages.items() if name != self.name]

    def files(self, paths: Sequence[str]) -> dict[str, bytes]:
        found = self.store.files(self._page, paths) if paths else []
        return {path: data for path, data in zip(paths, found, strict=True) if data is not None}

    def show_command(self, path: str) -> str:
        return self.store.show_command(job_key(self.name), path)

    def update(self, plan: Callable[[History], LedgerWrite]) -> LedgerWrite:
        """Writes what `plan` makes of the history. Whoever loses the swap reads again and plans again."""
        entry, planned = LedgerWrite(), self.history

        def revise(page: RefContent) -> Revision | None:
            nonlocal entry, planned
            if page is not self._page:
                self._page, self._history = page, history_of(self.name, page)
            planned = self.history
            if entry.records and any(record["id"] == entry.records[-1]["id"] for record in planned.records):
                return None
            entry = plan(planned)
            if not entry.records:
                return None
            planned, revision = self._revised(entry)
            return revision

        self._page = rewrite(self.store, job_key(self.name), self._page, revise, self._site.sleep)
        self._history = planned
        return entry

    def _revised(self, entry: LedgerWrite) -> tuple[History, Revision]:
        added = redact_json(list(entry.records), self._site.env.secrets)
        whole = History([*self.history.records, *added])
        kept = fold(whole, self._site.now())
        if kept is whole.records:
            history, data = whole, ledger_format.extended(self._page.data, added)
        else:
            history, data = History(kept), ledger_format.encode(kept)
        stale = dict.fromkeys(_patches(self.history) - _patches(history))
        return history, (data, {**stale, **entry.files})


def _patches(history: History) -> set[str]:
    """The patches worth keeping: work on its way, and the last few that were saved."""
    on_its_way = [attempt for attempt in history.attempts if attempt.prepared and attempt.is_open]
    saved = [attempt for attempt in history.attempts if attempt.is_unfinished or "saved" in attempt.last]
    return {patch_file(attempt.id) for attempt in on_its_way + saved[-_PATCHES_KEPT:]}
