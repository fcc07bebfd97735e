"""A job that runs well, and whose work nobody wants."""

from collections.abc import Iterator, Sequence
from datetime import datetime

from watchclock.base.problem import Problem
from watchclock.ledger.proposals import Fate, proposals_of, rejected_in_a_row
from watchclock.ledger.record_types import Proposal
from watchclock.watch.facts import WatchedJob
from watchclock.watch.findings import Said, over, trouble

REJECTED = "rejected"
IN_A_ROW = 5


def could_all_be_rejected(proposals: Sequence[Proposal]) -> bool:
    at_worst = [each | {"fate": Fate.REJECTED} if each["fate"] == Fate.OPEN else each for each in proposals]
    return len(rejected_in_a_row(at_worst)) >= IN_A_ROW


def watch_rejections(watched: WatchedJob, news: Sequence[Proposal], now: datetime) -> Iterator[Said]:
    """`news` is what GitHub shows now, and the job has not recorded yet."""
    rejected = rejected_in_a_row(proposals_of(watched.history, news))
    if len(rejected) < IN_A_ROW:
        yield over(watched.subject, now, REJECTED)
        return
    numbers = [each["number"] for each in rejected[-IN_A_ROW:]]
    problem = Problem(
        watched.subject,
        REJECTED,
        title=f"the last {IN_A_ROW} proposals of {watched.name} were all rejected",
        summary=f"People closed {', '.join(f'#{number}' for number in numbers)} without accepting them.",
        remedy=f"Change the job's task, or stop it with `watchclock pause {watched.name}`. "
        "This issue closes when a proposal is accepted.",
        issue_remedy="Change the task in the job's file. This issue closes when a proposal is accepted.",
        at=now,
        remind=False,
    )
    yield from trouble(problem, numbers=numbers)
