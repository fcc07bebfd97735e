"""When the watch itself is expected again."""

from collections.abc import Sequence
from dataclasses import replace
from datetime import datetime

from watchclock.ledger.watch_state import WatchState
from watchclock.watch.facts import DAY, crons_of
from watchclock.workflow.workflow_file import Workflow

LONGEST_GUESS = 8 * DAY


def with_round(state: WatchState, workflows: Sequence[Workflow], running: str | None, now: datetime) -> WatchState:
    """The state with this round in it. `running` is the workflow that started it, on Actions."""
    own = [each for each in workflows if any(step.watchclock == "watch" for step in each.steps)]
    own = own or [each for each in workflows if each.file_name == running]
    if ticks := [(cron.next(now), each.file_name) for each in own for cron in crons_of(each)]:
        due, file = min(ticks)
        return replace(state, last_run=now, next_due=due, workflow=file)
    if own and running:
        return replace(state, last_run=now, next_due=None, workflow=running)  # It has no schedule to miss.
    # Some other scheduler starts it, perhaps as often as last time.
    gap = min(now - (state.last_run or now), LONGEST_GUESS)
    return replace(state, last_run=now, next_due=now + max(gap, DAY), workflow=running or "")
