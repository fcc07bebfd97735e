"""Delivered slots of a five-minute job after 90 days and after a year, against those of its first day."""

from datetime import timedelta
from statistics import mean

from figures import cpu_ratio, kilobytes, memory
from jobs import LAST_SLOT, install
from measuring import bytes_in, launcher

EVERY = timedelta(minutes=5)
AGES = {"its first day": 100, "90 days": 90 * 288, "a year": 365 * 288}
SLOTS = 24  # Enough for the ledger to be folded once among them.
JOB = """\
---
schedule: "2-57/5 * * * *"
when: {command: echo "topic-at-$WATCHCLOCK_SLOT"}
run: echo "$WATCHCLOCK_ITEM" > latest.txt
publish: {as: push}
---
"""


def measure(bench):
    projects = [install(bench.project(f"slots-{n}"), max(2, bench.size(n)), JOB, EVERY) for n in AGES.values()]
    turns = [
        [_slot(project, number) for project in projects] for number in range(1, 2 if bench.rehearsal else SLOTS + 1)
    ]
    (_, first), *older = zip(AGES, zip(*turns, strict=True), strict=True)
    for age, slots in older:
        costs, remote, here = zip(*slots, strict=True)
        cpu, baseline = mean(cost.cpu for cost in costs), mean(cost.cpu for cost, _, _ in first)
        yield cpu_ratio(f"a delivered slot: after {age} / on its first day", cpu, baseline, 1.3)
        yield memory(f"the most, after {age}", costs, 80)
        yield kilobytes(f"added to the remote by a slot, after {age}", mean(remote), 50)
        yield kilobytes(f"added to the clone by a slot, after {age}", mean(here), 50)


def _slot(project, number):
    """Its cost, and the bytes that it adds to the remote and to the clone."""
    folders, now = (project.remote, project.path / ".git"), (LAST_SLOT + number * EVERY + EVERY / 2).isoformat()
    before = list(map(bytes_in, folders))
    cost = launcher(project, "run", "research", "--now", now, says='"outcome": "delivered"').run()
    return cost, *(bytes_in(folder) - size for folder, size in zip(folders, before, strict=True))
