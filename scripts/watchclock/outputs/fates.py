"""Asks GitHub what became of a job's proposals, and words the answer for the agent."""

import itertools
from collections.abc import Sequence

from watchclock.ledger.proposals import ISSUE, PULL, Fate, proposal
from watchclock.ledger.record_types import Proposal
from watchclock.system.github.client import GitHub, Json
from watchclock.system.github.reachable import IssueClosedOff, read_issue

SHOWN = 20
_PAGE = 100
_ONE_BY_ONE = 20
_IN_WORDS = {
    Fate.REJECTED.value: "rejected: a person closed it",
    Fate.REPLACED.value: "replaced by a newer one",
    Fate.GONE.value: "deleted or transferred",
}


def changed_fates(
    github: GitHub, proposals: Sequence[Proposal], lists: dict[str, list[Json]] | None = None, *, thorough: bool = True
) -> list[Proposal]:
    """The proposals that are no longer as recorded. A recent one that was rejected may have been reopened.

    `lists` lets several jobs share the latest changes. Only `thorough` asks about a proposal that is not among those.
    """
    lists = {} if lists is None else lists
    rejected = [each for each in proposals[-SHOWN:] if each["fate"] == Fate.REJECTED]
    still_open = [each for each in proposals if each["fate"] == Fate.OPEN]
    seen = []
    for kind, path in ((PULL, "pulls"), (ISSUE, "issues")):
        if not (wanted := {each["number"]: each for each in (*rejected, *still_open) if each["kind"] == kind}):
            continue
        if path not in lists:
            lists[path] = list(
                itertools.islice(github.pages(path, state="all", sort="updated", direction="desc"), _PAGE)
            )
        listed = {entry["number"]: entry for entry in lists[path]}
        seen += [as_proposal(kind, entry) for number, entry in listed.items() if number in wanted]
        unlisted = [each for each in still_open if each["kind"] == kind and each["number"] not in listed]
        seen += [_read(github, each) for each in unlisted[-_ONE_BY_ONE:] if thorough]
    return [each for each in seen if each not in proposals]


def _read(github: GitHub, known: Proposal) -> Proposal:
    try:
        return as_proposal(known["kind"], read_issue(github, known["number"]))
    except IssueClosedOff:
        return proposal(known["number"], known["kind"], known["title"], Fate.GONE)


def as_proposal(kind: str, entry: Json) -> Proposal:
    """`entry` is GitHub's, from the routes of pull requests or of issues."""
    if entry["state"] == "open":
        fate = Fate.OPEN
    elif kind == PULL:
        pull = entry.get("pull_request") or entry
        fate = Fate.MERGED if pull.get("merged_at") or pull.get("merged") else Fate.REJECTED
    else:
        fate = Fate.REJECTED if entry.get("state_reason") in {"not_planned", "duplicate"} else Fate.COMPLETED
    return proposal(entry["number"], kind, entry["title"], fate)


def proposals_in_words(proposals: Sequence[Proposal]) -> str:
    """A line for each of the recent ones, newest first."""
    return "\n".join(
        f"#{each['number']} ({each['kind']}, {_IN_WORDS.get(each['fate'], each['fate'])}) {each['title']}".rstrip()
        for each in reversed(proposals[-SHOWN:])
    )
