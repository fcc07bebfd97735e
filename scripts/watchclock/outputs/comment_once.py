"""Posts a comment once, through lost replies, lists that lag, and a second runner."""

from collections.abc import Callable
from datetime import datetime, timedelta

from watchclock.base.errors import GitHubError, PublishError
from watchclock.outputs.base import FinishedWork
from watchclock.system.github.accounts import login_of
from watchclock.system.github.client import Json
from watchclock.system.github.issues import Issues
from watchclock.system.github.reachable import IssueClosedOff, read_issue, why_no_comment

STALL = timedelta(minutes=5)
_LONGEST_LAG = timedelta(hours=1)


def comment_once(work: FinishedWork, number: int, body: str, is_it: Callable[[str], bool]) -> Json:
    """`is_it` knows the comment by its text. Raises IssueClosedOff if the issue can take no comment."""
    try:
        return _post(work, number, body, is_it)
    except IssueClosedOff:
        raise
    except GitHubError as error:
        if error.status in {403, 404, 410} and (why := why_no_comment(work.site.github, number)):
            raise IssueClosedOff(why) from None
        raise


def _post(work: FinishedWork, number: int, body: str, is_it: Callable[[str], bool]) -> Json:
    site, github, path = work.site, work.site.github, f"issues/{number}/comments"
    unseen = PublishError(f"It is not known yet whether the comment on #{number} arrived.", "A later tick looks again.")
    account = Issues(github, site.env.token or "")

    def ours(comments: list[Json]) -> list[Json]:
        """Anyone can write a marker, so it counts only from an author that could be us."""
        return [each for each in comments if is_it(each["body"] or "") and account.may_be_us(login_of(each))]

    def find_after_lost_reply() -> Json | None:
        """The list can lag. The issue's own count of comments does not."""
        for seconds in range(5):  # Ten seconds in all, which is the usual lag.
            site.sleep(seconds)
            if found := ours(list(github.pages(path))):
                return found[0]
            if read_issue(github, number).get("comments", 0) <= issue.get("comments", 0):
                return None
        raise unseen

    looked_at, issue = site.now(), read_issue(github, number)
    listed = list(github.pages(path))
    if found := ours(listed):
        return found[0]
    # A count that stays above the list for long comes from hidden comments, and not from lag.
    may_lag = work.is_resumed and len(listed) < issue.get("comments", 0)
    if may_lag and looked_at - datetime.fromisoformat(issue["updated_at"]) < _LONGEST_LAG:
        raise unseen
    posted = github.create(path, {"body": body}, find=find_after_lost_reply)
    # No lease can stop a request that is on its way, so a runner that stalled takes its second comment back.
    if site.now() - looked_at > STALL:
        copies = {each["id"]: each for each in (posted, *ours(list(github.pages(path))))}
        for copy in sorted(copies)[1:]:
            github.write("DELETE", f"issues/comments/{copy}")
        return copies[min(copies)]
    return posted
