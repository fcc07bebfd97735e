"""The values that several kinds of outbox file share: a title, a body, labels, and an issue's number."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Annotated, Literal, Self, TypeVar

from pydantic import AfterValidator, BeforeValidator, Field

from watchclock.base.schema import Many, Text, scalar
from watchclock.base.words import plain, shown
from watchclock.job.job_file import Job
from watchclock.outputs.agent_text import safe_markdown, safe_plain
from watchclock.outputs.outbox.kind import FileKeys, OutboxFile, OutboxKeys, SentKind

MAX_TITLE = 256
MAX_BODY = 60_000  # GitHub takes 65,536 characters, and our line and markers need some.
_MAX_LABEL = 50


def _title(text: str) -> str:
    title = " ".join(text.split())
    if not safe_plain(title).strip():
        raise ValueError("it is empty. Write one.")
    if len(safe_plain(title)) > MAX_TITLE:
        raise ValueError(f"it has {len(safe_plain(title)):,} characters, and the limit is {MAX_TITLE}. Shorten it.")
    return title


def _number(text: str) -> int:
    if not (found := re.fullmatch(r"#?([1-9][0-9]{0,8})(?: +#(?![0-9]).*)?", plain(text))):
        raise ValueError(f"{shown(text)} is not the number of one issue or pull request. Write it like 12.")
    return int(found[1])


def _label(text: str) -> str:
    if not 0 < len(text.strip()) <= _MAX_LABEL:
        raise ValueError(f"{shown(text)} is not a label. Write one of up to {_MAX_LABEL} characters.")
    return text.strip()


def _with_colon(value: object) -> object:
    """In a list, YAML reads the label `type: bug` as a key with a value."""
    is_pair = isinstance(value, dict) and len(value) == 1 and isinstance(next(iter(value.values())), str)
    return ": ".join(*value.items()) if isinstance(value, dict) and is_pair else value


Title = Annotated[Text, AfterValidator(_title)]
Number = Annotated[int, *scalar(_number, "integer", "string")]
Labels = Many[Annotated[Text, AfterValidator(_label)]]
TypedLabels = Many[Annotated[Text, BeforeValidator(_with_colon)]]  # In a file, until `chosen_labels` has them.


def check_body(body: str, *, required: bool) -> None:
    if required and not safe_markdown(body[:MAX_BODY]).strip():
        raise ValueError("it has no text. Write the text below the front matter.")
    if (size := len(body) if len(body) > MAX_BODY else len(safe_markdown(body))) > MAX_BODY:
        raise ValueError(f"its text has {size:,} characters, and the limit is {MAX_BODY:,}. Shorten it.")


def chosen_labels(typed: Sequence[str], allowed: Sequence[str]) -> tuple[str, ...]:
    """The labels as the job spells them. `a, b` is two, unless it is the name of one."""
    known = {plain(label): label for label in allowed}
    parts = [part for each in typed for part in ([each] if plain(each) in known else re.split(r"[,、，]", each))]
    for part in filter(str.strip, parts):
        if plain(part) not in known:
            choice = f"Use only: {', '.join(dict.fromkeys(allowed))}." if allowed else "This job allows no label here."
            raise ValueError(f"the label {shown(part.strip())} is not allowed. {choice}")
    return tuple(dict.fromkeys(known[plain(part)] for part in parts if part.strip()))


class TargetKeys(OutboxKeys):
    on: Annotated[Literal["items", "any"], BeforeValidator(lambda value: plain(str(value)))] = Field(
        default="items", description="Only the run's `items`, or `any` issue or pull request."
    )


class TargetFileKeys(FileKeys):
    verbatim = ("number",)

    number: Number | None = None


TK = TypeVar("TK", bound=TargetKeys)
TF = TypeVar("TF", bound=TargetFileKeys)


@dataclass(frozen=True)
class TargetedKind(SentKind[TK, TF]):
    """A kind that acts on an issue or a pull request which is there already."""

    needs_github = True

    scopes: tuple[str, ...] = ()  # GitHub has one permission for writing to issues, and one for pull requests.

    @classmethod
    def of(cls, job: Job) -> Self | None:
        if (found := super().of(job)) is None:
            return None
        if found.options.on == "items" and job.keys.when is None:
            fault = f"outbox.{cls.kind}: it may act only on the run's items, and the job has no `when`."
            raise job.document.at("outbox", cls.kind).error(fault, "Add `on: any` to it, or a `when`.")
        own = "pull-requests" if job.works_on_pulls else "issues"
        return cls(found.options, ("issues", "pull-requests") if found.options.on == "any" else (own,))

    def on_each_target(self, failure: str) -> dict[str, str]:
        """The permissions, from a sentence with `{}` for the kind of target."""
        return {scope: failure.format("issue" if scope == "issues" else "pull request") for scope in self.scopes}

    def target(self, file: OutboxFile[TF]) -> int:
        assert file.keys.number is not None
        return file.keys.number

    def number_for(self, keys: TF, issues: Sequence[int]) -> int:
        if keys.number is None and len(issues) == 1:
            return issues[0]
        if keys.number is None:
            raise ValueError(f"`number` is missing. {self.targets_in_words(issues)}")
        if self.options.on == "items" and keys.number not in issues:
            raise ValueError(f"#{keys.number} is not an item of this run. {self.targets_in_words(issues)}")
        return keys.number

    def targets_in_words(self, issues: Sequence[int]) -> str:
        if self.options.on == "any":
            return "`number` may be any issue or pull request of this repository."
        if not issues:
            return "No item of this run is an issue or a pull request, and the job does not have `on: any`."
        return f"`number` must be {'one of ' if len(issues) > 1 else ''}{', '.join(map(str, issues))}."
