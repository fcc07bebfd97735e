"""What really reached the remote. It never reads the ledger, and trusts no marker of watchclock's for the work."""

import re
from collections import Counter
from datetime import datetime, timedelta
from typing import NamedTuple

from campaign.memory_git import blob_name
from watchclock.alerts.marker import read_body
from watchclock.base.markers import work_in
from watchclock.base.outcomes import GOOD, Reason

_REPORT = re.compile(r"reports/(?P<slot>[^/\s]+)/(?P<item>[^/\s]*)-\d+")
_DAY = timedelta(days=1)
_LINK = re.compile(r"/(pull|commit)/")


class Delivery(NamedTuple):
    slot: str
    item: str
    is_whole: bool  # Everything that its run made has arrived, and nothing else.


def report_path(slot, items, number):
    """Each run of the agent writes a file of its own, so that a second delivery cannot hide behind the first."""
    return f"reports/{slot}/{'+'.join(items)}-{number}"


def deliveries(world):
    """One for each report in a pull request, a commit, an issue or a comment."""
    github = world.github
    if world.kind == "digest":
        reports = (_REPORT.match(issue.body or "") for issue in github.issues())
        return [Delivery(*found.groups(), True) for found in reports if found]
    if world.kind == "triage":
        reports = ((_REPORT.match(comment.body), comment.number) for comment in github.comments())
        return [Delivery(*found.groups(), github.issue(n).labels == ["seen"]) for found, n in reports if found]
    commits = world.remote.history("main") if world.kind == "push" else [pull.head_sha for pull in github.pulls()]
    return [delivery for commit in commits for delivery in _in_commit(world, commit)]


def _in_commit(world, commit):
    changed = world.remote.blobs_changed_by(commit)
    for report in filter(None, map(_REPORT.fullmatch, changed)):
        is_whole = changed == {path: blob_name(text) for path, text in world.work[report[0]].items()}
        yield Delivery(*report.groups(), is_whole and (not report["item"] or bool(_links_on(world, report["item"]))))


def _links_on(world, item):
    """An item's delivery includes the comment on its issue."""
    return [comment for comment in world.github.comments(int(item)) if _LINK.search(comment.body)]


def delivered_slots(world):
    return {delivery.slot for delivery in deliveries(world) if delivery.is_whole}


def has_no_issue_left(world):
    """A tick with a wrong clock delivers an issue under another slot's name. The real slot is then rightly idle."""
    delivered = {delivery.item for delivery in deliveries(world) if delivery.is_whole}
    return bool(world.filed) and world.filed <= delivered


def delivered_twice(world):
    found = deliveries(world)
    items = [delivery.item for delivery in found if delivery.item]
    counts = Counter(f"slot {delivery.slot}" for delivery in found) + Counter(f"item {item}" for item in items)
    counts.update({f"comment on {item}": len(_links_on(world, item)) for item in items})
    return [name for name, count in counts.items() if count > 1]


def beyond_help(world):
    """Slots whose ledger was deleted while no marker stood for them: an item's marker does not name its slot."""
    losses = [at for at, what in world.troubles if what == "a lost ledger"]
    if world.job.has("when"):
        slots = {each.slot: datetime.fromisoformat(each.slot) for each in deliveries(world)}
        return {f"slot {slot}" for slot, due in slots.items() if any(due <= at <= due + _DAY for at in losses)}
    if world.kind != "own-pr" or not losses:
        return set()
    pulls = [(each.slot, pull) for pull in world.github.pulls() for each in _in_commit(world, pull.head_sha)]
    marked = {slot: pull.created_at for slot, pull in reversed(pulls) if work_in(pull.body)}
    return {
        f"slot {slot}"
        for slot, pull in pulls
        for at in losses
        if datetime.fromisoformat(slot) <= at <= min(pull.created_at, marked.get(slot, pull.created_at))
    }


def is_false_green(world, result):
    """Whether a tick says that a slot or an item is delivered, and the remote does not have it."""
    if result.reason is Reason.DONE and "as stopped" in result.summary:
        return False
    if result.reason is Reason.DONE or (result.reason is None and result.outcome in GOOD):
        return result.slot not in delivered_slots(world)
    return result.outcome in GOOD and not {each.item for each in deliveries(world) if each.is_whole} >= {*result.items}


def alerts(world, state="all"):
    return [issue for issue in world.github.issues(state) if issue.author.endswith("[bot]") and read_body(issue.body)]


def duplicate_alerts(world):
    """The numbers of open alerts that have the subject and the cause of an earlier open one."""
    keys = {issue.number: read_body(issue.body).marker.key for issue in alerts(world, "open")}
    first = {}
    return {number for number, key in keys.items() if first.setdefault(key, number) != number}
