"""A job's ledger: read it, decide, and write only if nobody else did in between."""

import contextlib
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import datetime

from watchclock.base.errors import CannotLook, GitError, UsageError
from watchclock.base.secrets import redact, redact_json
from watchclock.job.config import Config
from watchclock.ledger import records as ledger_format
from watchclock.ledger.clock import as_of
from watchclock.ledger.history import History
from watchclock.ledger.records import Record
from watchclock.ledger.store import (
    ALL_JOBS,
    WATCH,
    GitStore,
    MemoryStore,
    RefContent,
    RefUpdate,
    Store,
    job_key,
    rewrite,
    volume_key,
)
from watchclock.system.remotes import find_remote, remote_at
from watchclock.system.site import Site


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
    token = site.env.get("WATCHCLOCK_LEDGER_TOKEN")
    if url:
        return GitStore(site.git, remote_at(site.git, url, token), prefix, redact(where, site.env.secrets))
    remote = site.origin if where == "origin" and token is None else find_remote(site.git, where, token)
    if remote is None:
        raise UsageError(
            f"The ledger is to be kept on {redact(where)!r}, and this repository has no such remote.",
            "Add the remote, or give --ledger another one, `local` or `none`.",
        )
    return GitStore(site.git, remote, prefix, redact(where, site.env.secrets))


def history_of(
    name: str, page: RefContent, now: datetime | None = None, archive: Mapping[str, RefContent] | None = None
) -> History:
    """For looking, not for deciding: it does not ask the index. With the `archive`, it has the last 90 days."""
    records = ledger_format.parse(page.data, f"The ledger of {name}")
    if archive is not None:
        from watchclock.ledger.archive import with_archive

        records = with_archive(name, History(records), archive)
    return History(as_of(records, now) if now else records)


def job_pages(pages: Mapping[str, RefContent]) -> dict[str, RefContent]:
    return {key.removeprefix(job_key("")): page for key, page in pages.items() if key.startswith(job_key(""))}


def readable_histories(store: Store, now: datetime) -> dict[str, History]:
    """Every job's, but for those that are damaged."""
    found = {}
    for name, page in job_pages(store.read(ALL_JOBS)).items():
        with contextlib.suppress(CannotLook):
            found[name] = history_of(name, page, now)
    return found


class Ledger:
    def __init__(self, site: Site, store: Store, name: str) -> None:
        self.store = store
        self.name = name
        self.watch = RefContent()  # The watch's own state comes along with every read.
        self._site = site
        self._page = RefContent()
        self._records: list[Record] = []  # As they are written. The history has them as of now.
        self._history: History | None = None

    @property
    def history(self) -> History:
        return self._history or self.refresh()

    def refresh(self) -> History:
        try:
            pages = self.store.read(job_key(self.name), WATCH)
        except GitError as error:
            raise GitError(f"The ledger of {self.name} cannot be read: {error.fault}", error.remedy) from None
        self.watch = pages.get(WATCH, RefContent())
        return self._take(pages.get(job_key(self.name), RefContent()))

    def _take(self, page: RefContent, records: list[Record] | None = None) -> History:
        """Only a page that is new is checked. `records` are those that we have just written to it."""
        if records is None and page != self._page:
            records = ledger_format.parse(page.data, f"The ledger of {self.name}")
        self._page, self._records = page, self._records if records is None else records
        self._history = history = History(as_of(self._records, self._site.now()))
        if "index" in history.snapshot:
            from watchclock.ledger.fact_index import FactIndex

            history.look_up = FactIndex(self.store, self.name, history.snapshot).look_up
        return history

    def whole_history(self) -> History:
        """With the records of the last 90 days that a tick does not read."""
        if "volumes" not in self.history.snapshot:
            return self.history
        return history_of(self.name, self._page, self._site.now(), self.store.read(volume_key(self.name, "*")))

    def others(self) -> list[History]:
        pages = job_pages(self.store.read(ALL_JOBS))
        return [history_of(name, page, self._site.now()) for name, page in pages.items() if name != self.name]

    def files(self, paths: Sequence[str]) -> dict[str, bytes]:
        if not (paths and self.history.records):
            return {}
        found = self.store.files(self._page, paths)
        return {path: data for path, data in zip(paths, found, strict=True) if data is not None}

    def show_command(self, path: str) -> str:
        return self.store.show_command(job_key(self.name), path)

    def update(self, plan: Callable[[History], LedgerWrite]) -> LedgerWrite:
        """Writes what `plan` makes of the history. Whoever loses the swap reads again and plans again."""
        entry, history = LedgerWrite(), self.history
        written: list[Record] | None = None

        def revise(page: RefContent) -> RefUpdate | None:
            nonlocal entry, history, written
            if page is not self._page:
                history = self._take(page)
            written = None
            if entry.records and any(record["id"] == entry.records[-1]["id"] for record in self._records):
                return None
            entry = plan(history)
            if not entry.records:
                return None
            written, revision = self._revised(entry)
            return revision

        page = rewrite(self.store, job_key(self.name), self._page, revise, self._site.sleep)
        if written is not None:
            self._take(page, written)
        return entry

    def _revised(self, entry: LedgerWrite) -> tuple[list[Record], RefUpdate]:
        from watchclock.ledger.compaction import compacted
        from watchclock.ledger.kept_records import with_patches

        # What is new is read back first, so that a job never writes a ledger that it cannot read.
        lines = ledger_format.encode(redact_json(list(entry.records), self._site.env.secrets))
        added = ledger_format.parse(lines, f"What {self.name} was about to add to its ledger")
        if records := compacted(self._site, self.store, self.name, self.history, added):
            data = ledger_format.encode(records)
        else:
            records, data = [*self._records, *added], ledger_format.extended(self._page.data, added)
        ledger_format.check_size(data, f"The ledger of {self.name}, with its new records,")
        before, after = ({attempt.id for attempt in with_patches(each)} for each in (self.history, History(records)))
        return records, (data, {**dict.fromkeys(map(patch_file, before - after)), **entry.files})
