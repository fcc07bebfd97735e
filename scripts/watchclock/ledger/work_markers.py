"""The names under which a slot or an item is marked in commits and posts."""

import re
from collections.abc import Sequence

from watchclock.base.item import Item
from watchclock.job.job_file import Job


def work_markers(job: Job, slot: str, items: Sequence[Item]) -> list[str]:
    """`<job>/<slot or item>`. An item that can come back, or whose name is more than a word, adds part of its id."""

    def word(item: Item) -> str:
        slug = re.sub(r"\W+", "-", item.name).strip("-")[:40]
        is_word = not item.version and re.fullmatch(r"\w+([./-]\w+){0,9}", item.name[:81]) and len(item.name) <= 80
        return item.name if is_word else f"{slug or 'item'}.{item.id[:8]}"

    return [f"{job.name}/{word(item)}" for item in items] or [f"{job.name}/{slot}"]
