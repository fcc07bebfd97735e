"""How much a problem needs a person."""

from enum import IntEnum

from watchclock.alerts.causes import kind_of
from watchclock.base.problem import Problem
from watchclock.watch.progress import ON_PURPOSE

# The work still arrives.
_WARNINGS = frozenset(
    {"budget-80", "cost-jump", "idle-spend", "streak", "open-prs", "unrecorded", "inactive", "passed-over", "rejected"}
)


class Urgency(IntEnum):
    FAILING = 0
    WARNING = 1
    ON_PURPOSE = 2
    NONE = 3


def urgency_of(problem: Problem) -> Urgency:
    if problem.cause in ON_PURPOSE:
        return Urgency.ON_PURPOSE
    return Urgency.WARNING if kind_of(problem.cause) in _WARNINGS else Urgency.FAILING
