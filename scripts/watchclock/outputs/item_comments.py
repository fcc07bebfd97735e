"""Tells each issue that was an item where its work is, once."""

from datetime import timedelta

from watchclock.base.errors import PublishError
from watchclock.base.markers import with_markers, work_in
from watchclock.outputs.base import FinishedWork
from watchclock.system.github.client import Json

_STALL = timedelta(minutes=5)


def tell_items(work: FinishedWork, link: str) -> None:
    for number in work.issues:
        _comment(work, number, link)


def _comment(work: FinishedWork, number: int, link: str) -> None:
    site, github, path = work.site, work.site.github, f"issues/{number}/comments"

    def listed() -> list[Json]:
        return [c for c in github.pages(path) if work.markers[0] in work_in(c["body"] or "") and link in c["body"]]

    def count() -> int:
        return int(github.get(f"issues/{number}").get("comments", 0))

    def find_after_lost_reply() -> Json | None:
        """The list can lag. The issue's own count of comments does not."""
        for seconds in (0, 5):
            site.sleep(seconds)
            if (found := listed()) or count() <= count_before:
                return found[0] if found else None
        raise PublishError(f"Whether the comment on #{number} arrived cannot be seen yet.", "A later tick looks again.")

    looked_at = site.now()
    if listed():
        return
    count_before = count()
    words = f"The scheduled job `{work.job.name}` has delivered its work on this issue: {link}"
    ours = github.create(path, {"body": with_markers(work.markers, words)}, find=find_after_lost_reply)
    # No lease can stop a request that is on its way, so a runner that stalled takes its second comment back.
    if site.now() - looked_at > _STALL:
        copies = {ours["id"], *(comment["id"] for comment in listed() if comment["user"] == ours["user"])}
        for copy in sorted(copies)[1:]:
            github.write("DELETE", f"issues/comments/{copy}")
