"""Marks delivered rows of `when.table` as done. The stamp travels with the published files, if there are any."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

from watchclock.base.errors import PublishError, WatchclockError
from watchclock.job.job_file import Job
from watchclock.job.keys import Publish
from watchclock.outputs.base import FinishedWork, RunOutput
from watchclock.outputs.engine import outputs_of
from watchclock.outputs.kinds.push import PushOutput
from watchclock.system.branches import Edits
from watchclock.system.files import replace_file
from watchclock.tables.due_items import TableKeys, stamped, table_of

_PLAIN_PUSH = {"as": "push"}


@dataclass(frozen=True)
class TableStamp(RunOutput):
    kind = "table_stamp"
    order = 90
    waits_for_checks = True

    table: TableKeys
    carried: bool  # The job publishes files of its own.

    @classmethod
    def of(cls, job: Job) -> Self | None:
        table = table_of(job)
        return cls(table, job.publishes) if table and table.is_stamped else None

    def pushed_branch(self, job: Job, home: str, *, on_actions: bool) -> str | None:
        return home if on_actions and not self.carried else None

    def set_up_steps(self) -> list[str]:
        return [] if self.carried else PushOutput(Publish.model_validate(_PLAIN_PUSH)).set_up_steps()

    def edited_paths(self) -> Sequence[str]:
        return (self.table.path,)

    def edits(self, work: FinishedWork) -> Edits:
        def edit(data: bytes) -> bytes:
            return stamped(self.table, data, [item.id for item in work.items], work.site.now(), work.job.zone)

        return {self.table.path: edit} if work.is_complete else {}

    def has_work(self, work: FinishedWork) -> bool:
        return work.is_complete and not work.patch

    def deliver(self, work: FinishedWork) -> str | None:
        if self.carried:
            carriers = (each for each in outputs_of(work.job) if isinstance(each, RunOutput) and each.carries_files)
            return next(carriers).deliver(work)
        if work.site.env.on_actions:
            return PushOutput(Publish.model_validate(_PLAIN_PUSH)).deliver(work)
        try:
            place = (work.root() / self.table.path).resolve()
            replace_file(place, work.edits[self.table.path](place.read_bytes()))
        except (OSError, WatchclockError) as error:
            remedy = "Correct it; a later tick tries again."
            raise PublishError(f"The row could not be marked as done: {error}", remedy) from None
        return None
