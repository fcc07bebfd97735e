"""What the watchers are given."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from datetime import datetime, timedelta

from watchclock.job.job_file import Job
from watchclock.job.slots import Schedule
from watchclock.ledger.health import subject_of
from watchclock.ledger.history import History
from watchclock.workflow.workflow_file import Workflow

DAY = timedelta(days=1)


@dataclass(frozen=True)
class WatchedJob:
    job: Job
    history: History
    workflows: tuple[Workflow, ...] = ()  # Those that start it.
    schedules: tuple[Schedule, ...] = ()  # Its own, or else its workflows' crons. Empty: it is never due.
    defined: bool = True  # False: only its ledger was found, and `job` stands in for a definition.
    resuming: bool = False  # Its pause has ended. `history` has the `resume` that the next tick will write.

    @property
    def name(self) -> str:
        return self.job.name

    @property
    def subject(self) -> str:
        return subject_of(self.job.name)

    @property
    def related(self) -> frozenset[str]:
        return frozenset(workflow_subject(workflow.file_name) for workflow in self.workflows)

    @property
    def schedule_text(self) -> str:
        return " + ".join(f"{'; '.join(schedule.crons)} ({schedule.zone})" for schedule in self.schedules)

    def slot_after(self, moment: datetime) -> datetime:
        return min(schedule.next(moment) for schedule in self.schedules)

    def latest_slot(self, moment: datetime) -> datetime:
        return max(schedule.latest(moment) for schedule in self.schedules)


@dataclass(frozen=True)
class WorkflowRun:
    id: str
    workflow: str  # The file's name.
    event: str
    status: str
    conclusion: str | None
    started: datetime  # Of its latest attempt.
    url: str = ""
    by_bot: bool = False

    @property
    def is_active(self) -> bool:
        return self.status in {"queued", "in_progress"}


@dataclass(frozen=True)
class ListedWorkflow:
    """A workflow as GitHub lists it."""

    state: str
    updated: datetime

    @property
    def is_disabled(self) -> bool:
        return self.state.startswith("disabled")


@dataclass(frozen=True)
class ActionsFacts:
    default_branch: str
    is_public: bool
    listed: Mapping[str, ListedWorkflow] = field(default_factory=dict)  # By file name.
    runs: Sequence[WorkflowRun] = ()  # Newest first: the recent ones, and all that are active.
    last_commit: datetime | None = None
    runs_known: bool = True  # False: they could not be listed, so `runs` proves nothing.

    def runs_of(self, file_name: str) -> list[WorkflowRun]:
        return [run for run in self.runs if run.workflow == file_name]

    def is_passed_over(self, run: WorkflowRun) -> bool:
        """GitHub can leave a run queued for weeks. Once a later one has run, it is known to hold up nothing."""
        later = (other for other in self.runs_of(run.workflow) if other.started > run.started)
        return run.status == "queued" and any(other.conclusion in {"success", "failure"} for other in later)

    def is_disabled(self, file_name: str) -> bool:
        return file_name in self.listed and self.listed[file_name].is_disabled


@dataclass(frozen=True)
class OpenPull:
    number: int
    opened: datetime
    url: str
    jobs: frozenset[str]  # Those whose marker it carries.


def workflow_subject(file_name: str) -> str:
    return f"workflow:{file_name}"


def crons_of(workflow: Workflow) -> tuple[Schedule, ...]:
    return tuple(schedule for cron in workflow.crons if (schedule := cron.schedule))
