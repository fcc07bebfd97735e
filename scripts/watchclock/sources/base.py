"""What every source of work is given, and what it must provide.

A kind is one file in kinds/, named after its key under `when`. Its class has one field of that name.
"""

from abc import abstractmethod
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import ClassVar

from pydantic import Field

from watchclock.base.finding import Finding
from watchclock.base.item import Item
from watchclock.base.schema import Model, Positive
from watchclock.job.job_file import Job
from watchclock.system.executor import Executor
from watchclock.system.site import Site
from watchclock.system.workspace import Workspace


@dataclass(frozen=True)
class Search:
    job: Job
    slot: str
    site: Site
    workspace: Workspace
    executor: Executor
    warnings: list[Finding] = field(default_factory=list)  # The source adds one if it passes over some of its work.


class Source(Model):
    kind: ClassVar[str]
    edits_tables: ClassVar[bool] = False  # Whether the agent needs `watchclock table` for its items.

    take: Positive = Field(default=1, description="How many items go to one run.")

    @abstractmethod
    def items(self, search: Search) -> Iterator[Item]:
        """In the order in which they should be done. A source that cannot be read is an error, never "no work"."""

    def caused_by(self, workspace: Workspace, tree: str) -> Item | None:
        """The item that a run's own changes would bring about. It is no new work."""
        return None

    def set_up_steps(self) -> list[str]:
        """What a person must do once, before the first run."""
        return []
