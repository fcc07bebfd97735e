"""What every kind of outbox file must provide. Its key under `outbox` is the name of its file in outputs/kinds/."""

import hashlib
from abc import abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, ClassVar, Generic, Self, TypeVar

from pydantic import Field, model_validator

from watchclock.base.markers import with_markers
from watchclock.base.schema import Count, Model, Text
from watchclock.job.job_file import Job
from watchclock.outputs.base import Description, FinishedWork, Output
from watchclock.outputs.outbox.folder import MAX_FILES


class OutboxKeys(Model):
    """A kind's keys in the job."""

    min: Count = Field(default=0, description="The run fails with fewer files of this kind.")
    max: Count | None = Field(default=None, description="The most files of this kind. By default 1, or one per item.")

    @model_validator(mode="after")
    def _can_hold(self) -> Self:
        if max(self.min, self.max or 0) > MAX_FILES:
            raise ValueError(f"{max(self.min, self.max or 0)} is over the limit of {MAX_FILES} files a run. Lower it.")
        if self.max is not None and self.min > self.max:
            raise ValueError(f"min is {self.min} and max is {self.max}, so it can never hold. Lower min, or raise max.")
        return self


class FileKeys(Model):
    """A kind's keys in the file."""

    verbatim: ClassVar[tuple[str, ...]] = ()  # Keys whose value is the rest of its line, whatever YAML makes of it.

    kind: Text


K = TypeVar("K", bound=OutboxKeys)
F = TypeVar("F", bound=FileKeys)


@dataclass(frozen=True)
class OutboxFile(Generic[F]):
    """A file that has been validated."""

    name: str
    output: "OutboxKind[Any, F]"
    keys: F
    body: str
    copy: int = 0  # How many files before it say the same. Each is a post of its own.

    def to_json(self) -> dict[str, Any]:
        given = {name: value for name, value in self.keys.model_dump(mode="json").items() if value}
        return {"file": self.name, **given, "kind": self.output.kind, "body": self.body}

    def marker(self, work: Sequence[str]) -> str:
        """Tells this post from every other. It is the same on any runner, and for the same words in a later attempt."""
        whole = repr((list(work), sorted((self.to_json() | {"file": self.copy}).items())))
        return f"<!-- Watchclock-Outbox: {hashlib.sha256(whole.encode()).hexdigest()[:20]} -->"


@dataclass(frozen=True)
class Sent:
    summary: str
    link: str = ""
    is_new: bool = True  # False: an earlier run has sent the same, so this one sent nothing.


@dataclass(frozen=True)
class OutboxKind(Output, Generic[K, F]):
    job_keys: ClassVar[type[OutboxKeys]]
    file_keys: ClassVar[type[FileKeys]]
    order = 50

    options: K

    @classmethod
    def of(cls, job: Job) -> Self | None:
        return cls(job.options(cls.job_keys, "outbox", cls.kind)) if job.allows_file(cls.kind) else None  # type: ignore[arg-type]

    def most(self, items: int) -> int:
        return max(1, items, self.options.min) if self.options.max is None else self.options.max

    @abstractmethod
    def instructions(self, issues: Sequence[int]) -> tuple[str, str]:
        """For the agent: what such a file does and what it may hold, and an example. `issues` are the run's items."""

    @abstractmethod
    def validated(self, keys: F, body: str, issues: Sequence[int]) -> F:
        """The keys with their defaults. Raises ValueError, with what is allowed."""

    def subject(self, file: OutboxFile[F]) -> str:
        """Of the files that have the same subject, only one goes out."""
        return file.name

    def target(self, file: OutboxFile[F]) -> int | None:
        """The issue or pull request that the file acts on."""
        return None


class SentKind(OutboxKind[K, F]):
    """Its files go out one by one."""

    def sent_before(self, file: OutboxFile[F], work: FinishedWork) -> str | None:
        """For a preview: the link of an earlier post that, by the ledger, would keep this file from going out."""
        return None

    @abstractmethod
    def send(self, file: OutboxFile[F], work: FinishedWork) -> Sent:
        """It looks before it writes, where it can. Raises IssueClosedOff if the target can take nothing."""


class DescribingKind(OutboxKind[K, F]):
    """Its file gives the published changes their words."""

    @abstractmethod
    def description(self, file: OutboxFile[F]) -> Description: ...


def signed(work: FinishedWork, markers: Sequence[str], body: str, *hidden: str) -> str:
    """A post's text: the agent's words, one small line of ours, and the markers."""
    return "\n".join([with_markers(markers, body, work.byline), *hidden])
