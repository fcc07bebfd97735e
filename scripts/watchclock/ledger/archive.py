"""The records that left `ledger.jsonl` before they were 90 days old. No tick reads them; status and the watch do.

They lie in numbered volumes, each a ref of its own, so that adding to one moves none of the others.
"""

import logging
from collections.abc import Callable, Mapping, Sequence
from datetime import datetime

from watchclock.base.times import iso
from watchclock.ledger import records as ledger_format
from watchclock.ledger.history import History
from watchclock.ledger.record_types import Snapshot
from watchclock.ledger.records import Record
from watchclock.ledger.snapshot import unfolded
from watchclock.ledger.store import RefContent, RefUpdate, Store, rewrite, volume_key

VOLUME_BYTES = 200_000

log = logging.getLogger(__name__)


def store_away(
    store: Store,
    name: str,
    snapshot: Snapshot,
    records: Sequence[Record],
    oldest: datetime,
    sleep: Callable[[float], None],
) -> Snapshot:
    """Adds records that are in the ledger, and gives the snapshot that says so. It can be repeated."""
    start = max(iso(oldest), snapshot.get("first_at", ""))[:10]
    volumes = {number: last for number, last in snapshot.get("volumes", {}).items() if last >= start}
    room = snapshot.get("volume_room", 0) if volumes else 0
    if room > 0:
        number = list(volumes)[-1]
    else:  # The number of an expired volume is used again, so no ref ever needs deleting.
        number = next(each for n in range(len(volumes) + 1) if (each := f"{n:04}") not in volumes)
    key = volume_key(name, number)

    def revise(page: RefContent) -> RefUpdate:
        both = {record["id"]: record for record in (*_read(key, page), *records) if record["at"] >= start}
        return ledger_format.encode(both.values()), {}

    page = rewrite(store, key, store.read_one(key), revise, sleep)
    last = max(volumes.get(number, ""), *(record["at"][:10] for record in records))
    return {**snapshot, "volumes": {**volumes, number: last}, "volume_room": max(0, VOLUME_BYTES - len(page.data))}


def with_archive(name: str, head: History, pages: Mapping[str, RefContent]) -> list[Record]:
    """A ledger's records as they would be if only age had folded them."""
    keys = [volume_key(name, number) for number in head.snapshot.get("volumes", ())]
    if missing := [key for key in keys if key not in pages]:
        log.warning("Only the latest runs of %s are known, because %s of its ledger is missing.", name, missing[0])
    if missing or not keys:
        return head.records
    start = head.snapshot.get("first_at", "")[:10]
    archived = {each["id"]: each for key in keys for each in _read(key, pages[key]) if each["at"] >= start}
    own = {record["id"]: record for record in head.records if record is not head.snapshot}
    older = [record for record in head.records[: head.tail_start] if record["id"] in own.keys() - archived.keys()]
    tail = {record["id"]: record for record in head.records[head.tail_start :] if record["id"] in own}
    records = [
        *older,
        *(own.get(each, record) for each, record in archived.items() if each not in tail),
        *tail.values(),
    ]
    return [unfolded(head.snapshot, [record for each, record in archived.items() if each not in own]), *records]


def _read(key: str, page: RefContent) -> list[Record]:
    return ledger_format.parse(page.data, f"The ledger's {key}")
