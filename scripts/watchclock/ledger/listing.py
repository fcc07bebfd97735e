"""Reads a source's items only until one run has enough."""

import itertools
from collections.abc import Iterable

from watchclock.base.item import Item
from watchclock.job.job_file import Job
from watchclock.ledger.decision import is_pending, resting_items
from watchclock.ledger.history import History
from watchclock.ledger.loss import work_keys
from watchclock.ledger.tick import Tick


def until_enough(job: Job, history: History, tick: Tick, listed: Iterable[Item], take: int) -> list[Item]:
    resting, source = resting_items(job, history, tick), iter(listed)
    items: list[Item] = []
    ready = 0
    # Each question to the index costs a process, so with one the batches grow.
    while ready < take and (
        batch := list(itertools.islice(source, max(take - ready, 8 * len(items) if "index" in history.snapshot else 0)))
    ):
        history.item_states((item.id for item in batch), also=work_keys(job, history, "", batch))
        items += batch
        ready += sum(is_pending(job, history, tick, item) and item.id not in resting for item in batch)
    return items
