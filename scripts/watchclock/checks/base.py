"""What every kind of check is given, and what it must provide.

A kind is one file in kinds/, named after it, that holds one subclass of `Check`. Nothing else has to know of it.
"""

from abc import abstractmethod
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from datetime import UTC, datetime, timedelta, tzinfo
from typing import TYPE_CHECKING, Annotated, Any, ClassVar, Self

from pydantic import AfterValidator, Field

from watchclock.base.errors import UsageError
from watchclock.base.finding import Finding, Status
from watchclock.base.markers import RunScope
from watchclock.base.schema import Duration, Model, Text, fill, validate
from watchclock.base.times import iso, parse_duration, parse_time, parse_zone, spoken_time
from watchclock.base.yaml_document import Fragment
from watchclock.system.executor import Executor
from watchclock.system.site import Site

if TYPE_CHECKING:
    from watchclock.job.job_file import Job

DEFAULT_WINDOW = timedelta(hours=24)  # Outside a run, for a check that needs a window and was given none.
LAG_PAUSES = (1, 2, 3, 4)  # Seconds. GitHub's lists can be ten seconds behind a write.


@dataclass(frozen=True)
class Context:
    site: Site
    since: datetime | None = None  # For a check with no `since` of its own: the run's start, or `audit --since`.
    scope: RunScope | None = None  # In `expect`, where only this run's artifacts count.
    zone: tzinfo = UTC  # For dates that name none.
    values: Mapping[str, str] = field(default_factory=dict)  # For `{{ job }}` and the other placeholders.
    patient: bool = True  # Whether to wait out GitHub's list lag before calling something missing.
    pauses: Iterator[int] = field(default_factory=lambda: iter(LAG_PAUSES))  # Shared by the checks that run together.
    executor: Executor | None = None  # A run's own. Elsewhere, programs get no variables of a job.
    commands: Mapping[str, Finding] | None = None  # Where no program may run: what each found, by its description.

    def zone_for(self, timezone: str | None) -> tzinfo:
        """A check's own `timezone` comes before the job's."""
        return parse_zone(timezone) if timezone else self.zone

    def wait_for_lists(self) -> bool:
        """Pauses, and says whether another look is worth taking."""
        if not self.patient or (seconds := next(self.pauses, None)) is None:
            return False
        self.site.sleep(seconds)
        return True


def parse_since(text: str, now: datetime, zone: tzinfo = UTC) -> datetime:
    """A time, or a duration back from now."""
    try:
        return now - parse_duration(text.strip().removesuffix("ago"))
    except ValueError:
        pass
    try:
        return parse_time(text, zone)
    except ValueError as error:
        raise ValueError(f"{error} A duration back from now, like 2h or 6d, also works.") from None


def branch_name(typed: str) -> str:
    """`main`, also for `origin/main` and `refs/heads/main`."""
    return typed.removeprefix("refs/heads/" if typed.startswith("refs/heads/") else "origin/")


def _since(text: str) -> str:
    example = datetime(2026, 1, 1, tzinfo=UTC)
    parse_since(fill(text, {"slot": iso(example), "date": str(example.date())}), example)
    return text


class Check(Model):
    """A kind's options, and the way to look. Kinds add their fields, each with a description."""

    kind: ClassVar[str]
    # Whether it reads the workspace alone. Local checks run before anything is published, and the rest after.
    local: ClassVar[bool]
    # Whether it uses the one connection to GitHub, or the clone. Such checks take turns, as local ones do.
    takes_turns: ClassVar[bool] = False
    # Whether it reads a list that can lag behind a write.
    lags: ClassVar[bool] = False
    # Whether it looks for something that was posted on GitHub, and so needs a token.
    finds_posts: ClassVar[bool] = False
    # Whether it can hold only where Issues are turned on.
    needs_issues: ClassVar[bool] = False
    # Whether any commit or pull request of the run makes it hold, also one that watchclock made.
    met_by_publishing: ClassVar[bool] = False
    # Whether it runs a program, which may be one that the agent wrote.
    runs_program: ClassVar[bool] = False
    # Whether the agent needs `watchclock table` to make it hold.
    edits_tables: ClassVar[bool] = False
    # The option that a lone value stands for, as in `file: report.md`. By default, the one named like the kind.
    shorthand: ClassVar[str | None] = None

    since: Annotated[Text, AfterValidator(_since)] | None = Field(
        None, description="Where the window starts: a time, or a duration back from now. By default, the run's start."
    )
    grace: Duration | None = Field(None, description="Until this long after `since`, absence is `waiting`.")

    @classmethod
    def parse(cls, options: Fragment) -> Self:
        key = cls.shorthand or cls.kind
        if isinstance(options.value, str) and key in cls.model_fields:
            options = replace(options, value={key: options.value})
        elif isinstance(options.value, str) and options.value.lower() == "true":
            options = replace(options, value=None)
        return validate(cls, options)

    def within(self, job: "Job", *, alone: bool) -> Self:
        """The check as it stands in this job's `expect`. `alone`: no other check there can prove delivery."""
        return self

    @abstractmethod
    def look(self, context: Context) -> Finding:
        """Gathers the evidence. An error that it raises becomes an `unknown` finding."""

    def beside(self, finding: Finding, proofs: Sequence[Finding]) -> Finding:
        """This check's finding, in the light of what was found with it by the checks that can prove delivery."""
        return finding

    @property
    def leaves(self) -> Sequence["Check"]:
        """Itself or, for a group, its members. Ask these what a check needs, so that a group acts as they do."""
        return (self,)

    @property
    def is_hearsay(self) -> bool:
        """Whether the agent's own word is enough to make it hold."""
        return False

    @property
    def is_local(self) -> bool:
        return self.local

    @property
    def proves_delivery(self) -> bool:
        """Whether this check, when it holds, is evidence that work was done."""
        return True

    def describe(self) -> str:
        """One short line that tells the agent what must be true."""
        return f"The `{self.kind}` check holds{self.options_in_words()}."

    def options_in_words(self, *left_out: str) -> str:
        """` (title: ^docs; labels: a, b)`: the options that were typed, for the end of a sentence."""
        typed = [name for name in type(self).model_fields if name in self.model_fields_set]
        values = {name: getattr(self, name) for name in typed if name not in {"since", "grace", *left_out}}
        words = "; ".join(f"{name}: {_in_words(value)}" for name, value in values.items())
        return f" ({words})" if words else ""

    def start(self, context: Context) -> datetime | None:
        """Where the window starts: this check's own `since`, or else the context's."""
        if self.since is None:
            return context.since or (context.scope.started if context.scope else None)
        try:
            return parse_since(self.since, context.site.now(), context.zone)
        except ValueError as error:
            raise UsageError(f"since: {error}") from None

    @property
    def waits_for_ever(self) -> bool:
        """Whether `since` moves with the clock, so that `grace` after it never comes."""
        try:
            return bool(self.grace and self.since and parse_duration(self.since.removesuffix("ago")) < self.grace)
        except ValueError:
            return False

    def start_or_default(self, context: Context) -> datetime:
        return self.start(context) or context.site.now() - DEFAULT_WINDOW

    def finding(
        self, status: Status, summary: str, evidence: Mapping[str, Any] | None = None, remedy: str = ""
    ) -> Finding:
        return Finding(self.kind, status, summary, evidence or {}, remedy)

    def absent(
        self,
        context: Context,
        summary: str,
        evidence: Mapping[str, Any] | None = None,
        remedy: str = "",
        *,
        since: datetime | None = None,
    ) -> Finding:
        """What was promised is not there: `waiting` until `grace` after `since` (the window's start), then `failed`."""
        since = since or self.start(context)
        if since is None or self.grace is None or context.site.now() >= since + self.grace:
            return self.finding(Status.FAILED, summary, evidence, remedy)
        until = since + self.grace
        return self.finding(
            Status.WAITING,
            f"{summary} There is time until {spoken_time(until, context.zone)}.",
            {**(evidence or {}), "waiting_until": iso(until)},
            remedy,
        )


def _in_words(value: object) -> str:
    if isinstance(value, tuple):
        return ", ".join(map(_in_words, value))
    return str(value).lower() if isinstance(value, bool) else str(value)
