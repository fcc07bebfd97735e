"""One request tells on which issues a person may have asked for something, however many items wait for one."""

import hashlib
import itertools
from collections.abc import Sequence
from dataclasses import dataclass, field

from watchclock.base.errors import GitHubError
from watchclock.base.outcomes import GOOD, Outcome
from watchclock.ledger.history import Attempt, History
from watchclock.ledger.replies import is_ours, retry_note
from watchclock.ledger.requests import asked_key
from watchclock.system.github.client import GitHub

_PAGE = 100
_READ_UNTIL = "comments read"


@dataclass(frozen=True)
class LatestComments:
    issues: frozenset[int] | None = None  # Those that are worth reading. None: any may be.
    remember: dict[str, str] = field(default_factory=dict)  # For the ledger, once they have all been read.


def latest_comments(github: GitHub, history: History, awaiting: Sequence[Attempt]) -> LatestComments:
    """The repository's last page of comments is enough if it reaches back to the last look at every issue."""
    try:
        page = list(itertools.islice(github.pages("issues/comments", sort="created", direction="desc"), _PAGE))
        issue_of = {each["id"]: int(each["issue_url"].rpartition("/")[2]) for each in page}
    except GitHubError:
        return LatestComments()
    if len(page) == _PAGE:
        work = hashlib.sha256(" ".join(each.last["id"] for each in awaiting).encode()).hexdigest()[:12]
        read_for, _, until = (history.recall(_READ_UNTIL) or "").partition(" ")
        if page[0]["id"] < page[-1]["id"]:  # The server does not sort them.
            return LatestComments()
        if read_for != work or min(issue_of) > int(until):
            return LatestComments(remember={_READ_UNTIL: f"{work} {max(issue_of)}"})
    # An alert's question may be older than the attempt that waits, until something is delivered.
    since_good = itertools.takewhile(lambda each: each.outcome not in GOOD, reversed(history.attempts))
    has_question = any(each.outcome == Outcome.STOPPED for each in (*awaiting, *since_good))
    asking = {
        asked_key("comment", each["id"]): issue_of[each["id"]]
        for each in page
        if not is_ours(body := each["body"] or "") and (has_question or retry_note(body) is not None)
    }
    taken = {*history.remembered, *history.look_up(asking)}
    return LatestComments(frozenset(number for key, number in asking.items() if key not in taken))
