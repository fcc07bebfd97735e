"""Which items go on from a cut-off run's saved work."""

import pytest

from support.ledgers import ITEMS, TickingJob
from watchclock.base.item import Item


@pytest.mark.parametrize(
    ("attempts", "ending", "expected"),
    [
        (3, {"cause": "max-turns", "saved": "A patch."}, ["ab", "ab", "a"]),
        (2, {"cause": "max-turns", "saved": "A patch."}, ["ab", "a", "b"]),
        (3, {"cause": "max-turns"}, ["ab", "a", "a"]),
        (3, {"cause": "missing-artifact", "saved": "A patch."}, ["ab", "a", "a"]),
    ],
)
def test_items_stay_together_once_for_their_saved_work(attempts, ending, expected):
    job = TickingJob(ITEMS, f"limits: {{attempts: {attempts}, failures: off}}")
    runs = [job.later(hours=1).tick("failed", [Item("a"), Item("b")], **ending) for _ in range(3)]
    assert ["".join(item.name for item in run.items) for run in runs] == expected
