"""What really reached the remote. It never reads the ledger, and trusts no marker of watchclock's for the work."""

import re
from collections import Counter

from watchclock.alerts.marker import read_body
from watchclock.base.outcomes import GOOD, Reason

_REPORT = re.compile(r"reports/(?P<slot>[^/]+)/(?P<item>[^/]*)/\d+")


def report_path(slot, items, run_id):
    """Each run writes a file of its own, so that a second delivery cannot hide behind the first."""
    return f"reports/{slot}/{'+'.join(items)}/{run_id}"


def deliveries(world):
    """A (slot, item) for each pull request or commit that carries a report."""
    if world.kind == "push":
        commits = world.remote.ancestry(world.remote.resolve("main"))
    else:
        commits = (world.remote.commits[pull.head_sha] for pull in world.github.pulls())
    reports = (_REPORT.fullmatch(path) for commit in commits for path in commit.added)
    return [(report["slot"], report["item"]) for report in reports if report]


def delivered_slots(world):
    """An item's delivery includes the comment on its issue."""
    return {slot for slot, item in deliveries(world) if not item or world.github.comments(int(item))}


def delivered_twice(world):
    found = deliveries(world)
    counts = Counter(f"slot {slot}" for slot, _ in found) + Counter(f"item {item}" for _, item in found if item)
    counts.update({f"comment on {item}": len(world.github.comments(int(item))) for _, item in found if item})
    return [name for name, count in counts.items() if count > 1]


def is_false_green(world, result):
    """Whether a tick says that a slot or an item is delivered, and the remote does not have it."""
    if result.reason is Reason.DONE or (result.reason is None and result.outcome in GOOD):
        return result.slot not in delivered_slots(world)
    return result.outcome in GOOD and not {item for _, item in deliveries(world)} >= set(result.items)


def alerts(world, state="all"):
    return [issue for issue in world.github.issues(state) if issue.author.endswith("[bot]")]


def duplicate_alerts(world):
    """The numbers of open alerts that have the subject and the cause of an earlier open one."""
    keys = {issue.number: read_body(issue.body).marker.key for issue in alerts(world, "open")}
    first = {}
    return {number for number, key in keys.items() if first.setdefault(key, number) != number}
