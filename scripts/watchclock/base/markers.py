"""What tells one run's artifacts from everybody else's."""

import re
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import datetime
from typing import TYPE_CHECKING, NamedTuple

if TYPE_CHECKING:
    from watchclock.base.result_line import ResultLine

TRAILER = "Watchclock-Work"
_WORK = re.compile(rf"^(?:<!-- )?{TRAILER}: ([a-z0-9_-]+/\S+)(?: -->)?[ \r]*$", re.MULTILINE)
_NAMED = re.compile(rf"(?:^[ \t]*|<!--\s*){TRAILER}: *([\w-]+/\S+?)(?=-->|\s|$)", re.MULTILINE | re.IGNORECASE)
# Everything that watchclock says for itself (an alert, a reminder) carries this, and is never taken for work.
NOTICE = "<!-- watchclock:"


class PastAttempt(NamedTuple):
    """A failed attempt at the same work."""

    started: datetime
    ended: datetime
    run_id: str | None = None
    shared: bool = False  # It had other items too.
    counted: Collection[str] = ()  # The links and commits that its checks took for its own.
    not_counted: Collection[str] = ()


@dataclass(frozen=True)
class RunScope:
    job: str
    work: tuple[str, ...]  # This run's markers: `<job>/<slot or item>`.
    started: datetime  # By the command's clock, which --now can set.
    started_epoch: float  # By the machine's clock, as files and new commits see it.
    base: str | None  # The commit that the run started from.
    branch: str | None  # The branch that the run started from.
    baseline: str | None = None  # The workspace at the start, with its state files: a tree or a commit. None elsewhere.
    end: str | None = None  # The same at the end, where no check can write a file.
    state: tuple[str, ...] = ()
    issues: tuple[int, ...] = ()  # The items that are issues.
    run_id: str | None = None
    variables: Mapping[str, str] = field(default_factory=dict)  # WATCHCLOCK_JOB and the rest, for commands.
    result: "ResultLine | None" = None
    publishes: bool = False  # watchclock publishes for this run, so its pull request and commits carry a marker.
    ended: datetime | None = None  # For a run that worked elsewhere: the latest that it can have been at work.
    earlier: tuple[PastAttempt, ...] = ()


def work_trailer(work: str) -> str:
    return f"{TRAILER}: {work}"


def work_marker(work: str) -> str:
    return f"<!-- {work_trailer(work)} -->"


def with_markers(work: Sequence[str], *paragraphs: str) -> str:
    return "\n\n".join([*filter(None, paragraphs), "\n".join(map(work_marker, work))])


def work_in(text: str) -> list[str]:
    """The markers in a commit message, or in the body of a pull request, issue or comment."""
    return _WORK.findall(text)


def is_by_job(text: str, job: str) -> bool:
    """Whether a post is this job's work, or a notice of watchclock's. Neither is new work for the job."""
    return NOTICE in text or any(work.startswith(f"{job}/") for work in work_in(text))


def work_named_in(text: str) -> list[str]:
    """Also the markers that an agent wrote loosely, or that a squash indented. They can only rule a thing out."""
    return _NAMED.findall(text)
