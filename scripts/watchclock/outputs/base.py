"""What every kind of output is given, and what it must provide.

A kind is one file in kinds/, named after it, that holds one subclass of `RunOutput`, or of the outbox's `OutboxKind`.
Nothing else has to know of it.
"""

from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, ClassVar, Self

from watchclock.base.ending import Ending
from watchclock.base.item import Item, issues_among
from watchclock.base.markdown import inline
from watchclock.base.markers import work_marker
from watchclock.base.secrets import redact
from watchclock.job.job_file import Job
from watchclock.job.slots import due_time
from watchclock.ledger.record_types import Proposal
from watchclock.outputs.agent_text import safe_markdown
from watchclock.system.branches import Branches, Edits
from watchclock.system.executor import Executor
from watchclock.system.site import Site

# Given a commit that sits on newer work than the run saw, its parent, and a way to make the same commit on the
# run's base. Raises PublishError to stop it.
Recheck = Callable[[str, str, Callable[[], str]], None]


@dataclass(frozen=True)
class Description:
    """The agent's own words for the published change, as it wrote them."""

    title: str
    body: str


@dataclass
class Memory:
    """The job's ledger as an output sees it: what earlier runs left there, and what this one adds."""

    recall: Callable[[str], str | None]
    remember: dict[str, str] = field(default_factory=dict)
    proposals: list[Proposal] = field(default_factory=list)

    def news(self) -> dict[str, Any]:
        """Fields for the next record."""
        fields = {"remember": dict(self.remember), "proposals": list(self.proposals)}
        return {name: value for name, value in fields.items() if value}

    def recorded(self) -> None:
        self.remember.clear()
        self.proposals.clear()


@dataclass(frozen=True)
class FinishedWork:
    """A run's work on its way out. It is the same on the runner that did it and on any other."""

    job: Job  # Bound to this run.
    slot: str
    markers: Sequence[str]
    items: Sequence[Item]
    ending: Ending
    run_url: str
    base: str | None  # The commit that the run started from, and its branch.
    branch: str | None
    claimed_base: str | None  # The gate's commit. The work may have pulled newer ones, but cannot change this.
    patch: bytes
    site: Site
    branches: Branches | None
    root: Callable[[], Path]  # The workspace. A temporary one is made only when it is asked for.
    recheck: Recheck
    warn: Callable[[str], None]  # Names, in the verdict, something that could not be done and does not fail the run.
    executor: Executor
    memory: Memory
    description: Description | None = None
    revises: int | None = None  # The pull request whose branch the run worked on.
    is_resumed: bool = False  # An earlier runner or tick may have delivered a part of it.
    edits: Edits = field(default_factory=dict)  # Those of all the job's outputs.

    @property
    def issues(self) -> list[int]:
        return issues_among(self.items)

    def postable(self, markdown: str) -> str:
        """The agent's text for GitHub. An agent with a shell is told to add the run's markers, which we add here."""
        for marker in map(work_marker, self.markers):
            markdown = markdown.replace(marker, "")
        return safe_markdown(redact(markdown.rstrip(), self.site.env.secrets))

    @property
    def byline(self) -> str:
        """The one line of ours below the agent's words."""
        run = f" · [run]({self.run_url})" if self.run_url else ""
        slot = f" · {inline(self.slot)}" if due_time(self.slot) else ""  # Any other slot is only a run's id.
        return f"<sub>From the scheduled job `{self.job.name}`{slot}{run}</sub>"

    @property
    def is_complete(self) -> bool:
        """False if the run left some of its items undone. They must stay open."""
        return not self.ending.leaves_undone(len(self.items))


class Output(ABC):
    kind: ClassVar[str]
    # Outputs go out in this order. One that waits for the checks goes only once the remote ones hold too.
    order: ClassVar[int] = 0
    waits_for_checks: ClassVar[bool] = False
    carries_files: ClassVar[bool] = False  # Whether it publishes the patch and the edits.
    in_revisions: ClassVar[bool] = False  # Whether it goes out again when a review is acted on.
    needs_github: ClassVar[bool] = False
    opens_pulls: ClassVar[bool] = False

    @classmethod
    @abstractmethod
    def of(cls, job: Job) -> Self | None:
        """This output as the job asks for it, or None if it does not."""

    @property
    def permissions(self) -> Mapping[str, str]:
        """What the workflow's token must be able to write, each with what fails without it."""
        return {}

    @property
    def labels(self) -> Sequence[str]:
        """Those that it may set."""
        return ()

    def pushed_branch(self, job: Job, home: str, *, on_actions: bool) -> str | None:
        """The branch that it pushes to, or one that is named like it. `home` is the default branch."""
        return None

    def edits(self, work: FinishedWork) -> Edits:
        """Changes of watchclock's own, which travel with the published files."""
        return {}

    def edited_paths(self) -> Sequence[str]:
        return ()

    def continues_branch(self) -> str | None:
        """The branch whose files the work goes on from, if the remote has it."""
        return None

    def house_rules(self) -> list[str]:
        """What the agent must know about it."""
        return []

    def set_up_steps(self) -> list[str]:
        """What a person must do once, before the first run."""
        return []


class RunOutput(Output):
    """It goes out once for a run, where the outbox's kinds go out once for each file."""

    @abstractmethod
    def deliver(self, work: FinishedWork) -> str | None:
        """Gives a link to what arrived. It looks before each step, so that it can be repeated after any fault."""

    def has_work(self, work: FinishedWork) -> bool:
        return bool(work.patch)

    def repeats(self, work: FinishedWork) -> str | None:
        """A sentence, if people have been given this very work before."""
        return None
