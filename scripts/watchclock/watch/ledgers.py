"""The ledgers and the watch's own state, read in one round trip."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from datetime import datetime

from watchclock.base.errors import CannotLook
from watchclock.job.config import Config
from watchclock.ledger.health import subject_of
from watchclock.ledger.history import History
from watchclock.ledger.ledger import history_of, job_pages, open_store
from watchclock.ledger.store import ALL_ARCHIVES, ALL_JOBS, WATCH, MemoryStore, RefContent, Store
from watchclock.ledger.watch_state import SUBJECT
from watchclock.system.site import Site
from watchclock.watch.findings import Unreadable, cannot_read


@dataclass
class Ledgers:
    store: Store  # Where the watch's state is kept.
    state: RefContent | None = None  # None: it is not kept, or could not be read.
    histories: dict[str, History] = field(default_factory=dict)
    damaged: set[str] = field(default_factory=set)
    beside_state: set[str] = field(default_factory=set)  # The jobs whose ticks read the watch's state.
    whole: bool = False  # Every place was read, so a job with no ledger has really never run.
    on_remote: bool = False  # One of them is a remote.
    unreadable: list[Unreadable] = field(default_factory=list)

    def shows(self, name: str) -> bool:
        return name not in self.damaged and (self.whole or name in self.histories)


def read_ledgers(site: Site, config: Config, where: str | None) -> Ledgers:
    """Off Actions a job keeps its ledger here or on origin, so by default both are read."""
    ledgers = Ledgers(open_store(site, config, where or ("origin" if site.env.on_actions else "local")))
    if isinstance(ledgers.store, MemoryStore):
        return ledgers
    stores = [ledgers.store]
    if not (where or site.env.on_actions) and site.origin:
        stores.append(open_store(site, config, "origin"))
    ledgers.whole, ledgers.on_remote = True, any(store.is_shared for store in stores)
    for store in stores:
        try:
            pages = store.read(ALL_JOBS, ALL_ARCHIVES, WATCH)
        except CannotLook as error:
            ledgers.whole = False
            unread = CannotLook(f"The ledgers cannot be read: {error.fault}", error.remedy)
            ledgers.unreadable.append(cannot_read(SUBJECT, "ledger", unread))
            continue
        if store is ledgers.store:
            ledgers.state = pages.get(WATCH, RefContent())
            ledgers.beside_state = set(job_pages(pages))
        for name, page in job_pages(pages).items():
            _take(ledgers, name, page, site.now(), pages)
    return ledgers


def _take(ledgers: Ledgers, name: str, page: RefContent, now: datetime, archive: Mapping[str, RefContent]) -> None:
    """Of two ledgers with one name, the one that was written last is in use."""
    try:
        history = history_of(name, page, now, archive)
    except CannotLook as error:
        ledgers.damaged.add(name)
        ledgers.unreadable.append(cannot_read(subject_of(name), "ledger", error, job=name))
        return
    both = (ledgers.histories.get(name, history), history)
    ledgers.histories[name] = max(both, key=lambda each: each.records[-1]["at"] if each.records else "")
