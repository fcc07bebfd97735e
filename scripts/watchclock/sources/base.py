"""What every source of work is given, and what it must provide.

A kind is one file in kinds/, named after its key under `when`. Its class has one field of that name.
"""

from abc import abstractmethod
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, ClassVar

from pydantic import Field, model_validator

from watchclock.base.finding import Finding
from watchclock.base.item import Item
from watchclock.base.schema import Model, Positive
from watchclock.base.yaml_document import canonical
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
    is_pending: Callable[[Item], bool] = lambda _: True  # False: it is finished, so its details need not be read.
    notes: dict[str, str] = field(default_factory=dict)  # The source's own, from tick to tick. They can be lost.
    stored_notes: Mapping[str, str] = field(default_factory=dict)
    is_asked: bool = False  # A person has asked for the items that are pending, so they need not wait for anything.
    warnings: list[Finding] = field(default_factory=list)  # The source adds one if it skips some of its work.


class LabelledKeys(Model):
    """The keys of a source that takes everything when it has no `label`."""

    @model_validator(mode="before")
    @classmethod
    def _label_is_filled(cls, data: Any) -> Any:
        """An unset variable in a workflow leaves the key empty. That must not widen the job, or idle it for ever."""
        for key, value in data.items() if isinstance(data, dict) else ():
            names = value if isinstance(value, list) else [value]
            if canonical(key) == "label" and any(name is None or not str(name).strip() for name in names):
                raise ValueError("`label` is empty. Write a label's name, or remove the key.")
        return data


class Source(Model):
    kind: ClassVar[str]
    edits_tables: ClassVar[bool] = False  # Whether the agent needs `watchclock table` for its items.
    keeps_notes: ClassVar[bool] = False
    # What the workflow's token must be able to read, each with what fails without it.
    permissions: ClassVar[Mapping[str, str]] = {}

    take: Positive = Field(default=1, description="How many items go to one run.")

    @abstractmethod
    def items(self, search: Search) -> Iterator[Item]:
        """In the order in which they should be done. A source that cannot be read is an error, never "no work"."""

    def note_delivered(self, search: Search, items: Sequence[Item]) -> None:
        """Brings its notes up to date with what a delivery did to these items."""

    def caused_by(self, workspace: Workspace, tree: str) -> Item | None:
        """The item that a run's own changes would bring about. It is no new work."""
        return None

    @property
    def labels(self) -> Sequence[str]:
        """Those that make something its work."""
        return ()

    def set_up_steps(self) -> list[str]:
        """What a person must do once, before the first run."""
        return [f"Create the label {', '.join(self.labels)}."] if self.labels else []
