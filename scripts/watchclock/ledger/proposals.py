"""A job's proposals: the pull requests and issues that it opened, and what people did with them."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from enum import StrEnum

from watchclock.ledger.history import History
from watchclock.ledger.record_types import Proposal
from watchclock.ledger.records import Record

MAX_TITLE = 100
PULL, ISSUE = "pull request", "issue"
_RECENT = 20  # Folding keeps so many, and those that are still open. The others become counts.
_OPEN = 50


class Fate(StrEnum):
    OPEN = "open"
    MERGED = "merged"
    COMPLETED = "completed"  # An issue that was closed as completed.
    REJECTED = "rejected"  # A pull request that was closed without a merge, or an issue closed as not planned.
    REPLACED = "replaced"  # An issue that the job closed itself, for a newer one.
    GONE = "gone"  # Deleted or transferred.


ACCEPTED = frozenset({Fate.MERGED, Fate.COMPLETED})


@dataclass(frozen=True)
class Acceptance:
    """Over the job's whole life, with each fate as it was last seen."""

    proposed: int
    accepted: int
    rejected: int
    share_accepted: float | None  # Of those that people have decided on. None until there is one.
    usd_per_accepted: float | None  # All that the job has cost, for each accepted one. None until there is one.


def acceptance(history: History, news: Iterable[Proposal] = ()) -> Acceptance:
    fates = Counter(history.snapshot.get("fates", {})) + Counter(each["fate"] for each in proposals_of(history, news))
    accepted, rejected = sum(fates[fate] for fate in ACCEPTED), fates[Fate.REJECTED]
    reserved = sum(attempt.cost_usd for attempt in history.attempts if attempt.is_open and not attempt.prepared)
    cost = history.snapshot.get("cost_usd", 0.0) + sum(cost for _, cost in history.costs()) - reserved
    return Acceptance(
        proposed=fates.total(),
        accepted=accepted,
        rejected=rejected,
        share_accepted=accepted / (accepted + rejected) if accepted + rejected else None,
        usd_per_accepted=round(cost / accepted, 6) if accepted else None,
    )


def proposal(number: int, kind: str, title: str, fate: Fate = Fate.OPEN) -> Proposal:
    return Proposal(number=number, kind=kind, title=" ".join(title.split())[:MAX_TITLE], fate=fate.value)


def proposals_of(history: History, news: Iterable[Proposal] = ()) -> list[Proposal]:
    """Oldest first. `news` is what has been seen since the last record."""
    known = {each["number"]: each for each in history.snapshot.get("proposals", ())}
    counted_until = history.snapshot.get("fates_until", 0)
    for record in history.records[history.tail_start :]:
        known = {each["number"]: each for each in _only_linked(record) if each["number"] > counted_until} | known
        for each in record.get("proposals", ()):
            if each["number"] in known or each["number"] > counted_until:
                known[each["number"]] = each
    known |= {each["number"]: each for each in news}
    return [known[number] for number in sorted(known)]


def _only_linked(record: Record) -> Iterator[Proposal]:
    """Release 1.0 recorded a pull request only as a link."""
    found = (re.search(r"/pull/(\d{1,9})$", link) for link in record.get("links", ()))
    return (proposal(int(match[1]), PULL, "") for match in found if match)


def folded_proposals(history: History) -> dict[str, object]:
    """The snapshot's fields that stand for this history's proposals."""
    every = proposals_of(history)
    kept = {each["number"] for each in (*every[-_RECENT:], *[p for p in every if p["fate"] == Fate.OPEN][-_OPEN:])}
    going = [each for each in every if each["number"] not in kept]
    return {
        "proposals": [each for each in every if each["number"] in kept],
        "fates": dict(Counter(history.snapshot.get("fates", {})) + Counter(each["fate"] for each in going)),
        "fates_until": max([history.snapshot.get("fates_until", 0), *(each["number"] for each in going)]),
    }


def rejected_in_a_row(proposals: Sequence[Proposal]) -> list[Proposal]:
    """The latest that people have decided on, back to the last one that they accepted."""
    decided = [each for each in proposals if each["fate"] in {*ACCEPTED, Fate.REJECTED}]
    accepted = [place for place, each in enumerate(decided) if each["fate"] in ACCEPTED]
    return decided[accepted[-1] + 1 :] if accepted else decided
