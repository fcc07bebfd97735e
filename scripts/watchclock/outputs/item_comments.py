"""Tells each issue that was an item where its work is, once."""

from watchclock.base.markers import with_markers, work_in
from watchclock.outputs.base import FinishedWork
from watchclock.outputs.comment_once import comment_once
from watchclock.system.github.reachable import IssueClosedOff

HOUSE_RULE = "watchclock also comments on the item, with a link to your changes."


def tell_items(work: FinishedWork, link: str) -> None:
    body = with_markers(
        work.markers, f"The scheduled job `{work.job.name}` has delivered its work on this issue: {link}"
    )
    for number in work.issues:
        try:
            comment_once(work, number, body, lambda text: work.markers[0] in work_in(text) and link in text)
        except IssueClosedOff as error:
            work.warn(f"{error.fault} It got no link to the work.")
