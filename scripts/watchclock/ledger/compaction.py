"""Keeps `ledger.jsonl` small. What leaves it is stored elsewhere first, and only if the ledger already holds it.

So a crash or a lost race leaves a second copy of true records, and nothing to undo.
"""

import itertools
import logging
from collections.abc import Sequence
from typing import cast

from watchclock.base.errors import CannotLook
from watchclock.ledger import snapshot as snapshots
from watchclock.ledger.archive import store_away
from watchclock.ledger.fact_index import FactIndex
from watchclock.ledger.history import History
from watchclock.ledger.records import FORMAT, Record, encode
from watchclock.ledger.store import Store
from watchclock.system.site import Site

log = logging.getLogger(__name__)


def compacted(site: Site, store: Store, name: str, history: History, added: Sequence[Record]) -> list[Record] | None:
    """The ledger with `added`, in fewer bytes. None where they are only to be appended."""
    is_running = history.live(site.now()) is not None
    # A run in progress may belong to a release that reads only the first format, and it must be able to settle.
    if (history.snapshot.get("v", FORMAT) == FORMAT and is_running) or _clocks_disagree(history):
        return None
    try:
        return _compacted(
            site, store, name, history.of([*history.records, *added]), len(added), may_fold=not is_running
        )
    except CannotLook as error:
        log.warning("The ledger of %s was not made smaller. The next write tries again. %s", name, error.fault)
        return None


def _clocks_disagree(history: History) -> bool:
    """Folding would make our reading of records from the future final. Many records by our clock must come first."""
    tail = history.records[history.tail_start :]
    since = list(itertools.takewhile(lambda record: "dated" not in record, reversed(tail)))
    return len(since) < len(tail) and len(encode(since)) < snapshots.TAIL_BYTES


def _compacted(
    site: Site, store: Store, name: str, history: History, added: int, *, may_fold: bool
) -> list[Record] | None:
    if facts := snapshots.surplus_facts(history.snapshot):
        commit = FactIndex(store, name, history.snapshot).add(facts, site.sleep)
        snapshot = snapshots.with_index(history.snapshot, commit)
        records = [snapshot if record is history.snapshot else record for record in history.records]
        history = History(records, FactIndex(store, name, snapshot).look_up)
    if not may_fold or (folded := snapshots.fold(history, site.now(), added)) is None:
        return history.records if facts else None
    summary = folded.snapshot
    if folded.to_archive:
        summary = store_away(store, name, summary, folded.to_archive, folded.oldest, site.sleep)
    return [cast("Record", summary), *folded.records]
