"""A skipped tick after ten years of hourly slots, against one after 90 days."""

from datetime import timedelta

from figures import memory, time_ratio
from jobs import LAST_SLOT, NOW, QUARTER, install
from measuring import launcher

DECADE = 3652 * 24
# In the next slot the source offers an item that is done, so the tick consults every item ever delivered.
TIMES = {"done": NOW, "idle": (LAST_SLOT + timedelta(hours=1)).isoformat()}


def measure(bench):
    projects = [install(bench.project(f"slots-{slots}"), bench.size(slots)) for slots in (DECADE, QUARTER)]
    costs = []
    for reason, now in TIMES.items():
        ticks = [launcher(each, "run", "research", "--now", now, says=f'"reason": "{reason}"') for each in projects]
        old, young = bench.compare(*ticks)
        costs.append(old)
        yield time_ratio(f"a tick skips as `{reason}`: ten years / 90 days", old, young, 1.3)
    yield memory("the larger, after ten years", costs, 80)
