"""What the kinds that look for a run's artifacts share: whose they are, how many there are, and what nearly counted.

A skipped tick parses these kinds and runs none, so here and in them, what is needed only for looking is imported then.
"""

import re
from abc import abstractmethod
from collections.abc import Mapping, Sequence
from datetime import UTC, datetime
from typing import TYPE_CHECKING, Any, ClassVar, NamedTuple, Self

from pydantic import Field, model_validator

from watchclock.base.finding import Finding, Status
from watchclock.base.schema import Count, Many, Regex, Text
from watchclock.base.times import iso, spoken_time
from watchclock.base.words import counted, plain
from watchclock.checks.base import Check, Context

if TYPE_CHECKING:
    from watchclock.checks.attribution import Attribution, LocalCommits, Post, Window

MAX_LISTED = 10
_MAX_NAMED = 3


class Candidate(NamedTuple):
    name: str  # As a sentence names it: `#12 by octocat`.
    facts: Mapping[str, Any]
    objection: str | None  # Why it does not count.
    is_dropped: bool = False

    @classmethod
    def of(cls, post: "Post", objection: str | None, **facts: Any) -> "Candidate":
        known = {"number": post.number, "url": post.url, "author": post.author.name, "at": iso(post.at)}
        return cls(f"#{post.number} by {post.author}", known | facts, objection, post.is_dropped)


def window_of(check: Check, context: Context) -> "Window":
    from watchclock.checks.attribution import Window

    now, machine_now = context.site.now(), datetime.now(UTC)
    if context.scope and check.since is None:
        return Window.of_run(context.scope, now, machine_now, check.grace)
    return Window.until_now(check.start_or_default(context), now, machine_now)


def workspace_of(context: Context, window: "Window") -> "LocalCommits | None":
    """None outside a run, and for a job's run that worked on another machine."""
    from watchclock.checks import commit_log

    scope, site = context.scope, context.site
    if scope is None or (scope.work and scope.baseline is None) or not site.in_repository:
        return None
    return commit_log.workspace(site.git, window, scope.base if window.start == scope.started else None)


def split(candidates: Sequence[Candidate]) -> tuple[list[Candidate], list[Candidate]]:
    """Those that count, and the near misses."""
    from watchclock.checks.attribution import OUTSIDE_WINDOW

    near = [candidate for candidate in candidates if candidate.objection not in {None, OUTSIDE_WINDOW}]
    latest_old = [candidate for candidate in candidates if candidate.objection == OUTSIDE_WINDOW][:1]
    return [candidate for candidate in candidates if candidate.objection is None], near + latest_old


def evidence_of(found: Sequence[Candidate], near: Sequence[Candidate], window: "Window") -> dict[str, Any]:
    return {
        "since": iso(window.start),
        "count": len(found),
        "found": [dict(candidate.facts) for candidate in found[:MAX_LISTED]],
        "near_misses": [{**candidate.facts, "why_not": candidate.objection} for candidate in near[:MAX_LISTED]],
    }


def found_in(finding: Finding) -> list[Mapping[str, Any]]:
    """The facts of everything that counted, also where the finding covers several issues."""
    parts = (finding.evidence, *finding.evidence.get("issues", {}).values())
    return [facts for part in parts for facts in part.get("found", ())]


def named(candidates: Sequence[Candidate]) -> str:
    names = [f"{one.name} ({one.objection})" if one.objection else one.name for one in candidates[:_MAX_NAMED]]
    return ", ".join(names) + (f" and {len(candidates) - len(names)} more" if len(candidates) > len(names) else "")


def not_counted(near: Sequence[Candidate]) -> str:
    return f" Not counted: {named(near)}." if near else ""


class CountedCheck(Check):
    """Counts one sort of thing on GitHub."""

    local = False
    takes_turns = True
    lags = True
    finds_posts = True
    noun: ClassVar[str]
    verb: ClassVar[str]
    how_to_make: ClassVar[str]

    author: Many[Text] = Field((), description="Logins that count, in place of the run's own; * is a wildcard.")
    min: Count = Field(1, description="At least this many.")
    max: Count | None = Field(None, description="At most this many, which catches duplicates.")

    @model_validator(mode="after")
    def _can_hold(self) -> Self:
        if self.max is not None and self.least > self.max:
            raise ValueError(f"min is {self.min} and max is {self.max}, so it can never hold. Lower min, or raise max.")
        return self

    @property
    def least(self) -> int:
        return 0 if self.max == 0 and "min" not in self.model_fields_set else self.min

    @property
    def proves_delivery(self) -> bool:
        return self.least > 0

    def describe(self) -> str:
        amount = "At least one" if self.least else "No unwanted"
        return f"{amount} {self.noun} was {self.verb}{self.options_in_words()}."

    @abstractmethod
    def candidates(self, context: Context, whose: "Attribution") -> list[Candidate]:
        """What is there now, newest first, each with the reason why it does not count."""

    def attribution(self, context: Context) -> "Attribution":
        from watchclock.checks import github_posts
        from watchclock.checks.attribution import Attribution

        window = window_of(self, context)
        needs_user = context.scope and not self.author and not (context.site.env.token or "").startswith("ghs_")
        user = github_posts.token_user(context.site.github) if needs_user else None
        return Attribution(window, self.author, context.scope, user, workspace_of(context, window))

    def look(self, context: Context) -> Finding:
        return self.count(context, self.attribution(context))

    def count(self, context: Context, whose: "Attribution", place: str = "") -> Finding:
        found, near = split(self.candidates(context, whose))
        while len(found) < self.least and context.wait_for_lists():
            found, near = split(self.candidates(context, whose))
        if self.max and len(found) > self.max:  # GitHub lets few people delete, so closing a duplicate must do.
            kept = max(self.max, sum(not candidate.is_dropped for candidate in found))
            found = sorted(found, key=lambda candidate: candidate.is_dropped)[:kept]

        evidence = evidence_of(found, near, whose.window)
        amount = counted(len(found), self.noun) if found else f"No {self.noun}"
        by_whom = " by this run" if context.scope else ""
        summary = (
            f"{amount} {'were' if len(found) > 1 else 'was'} {self.verb}{place}{by_whom} "
            f"since {spoken_time(whose.window.start, context.zone)}{f': {named(found)}' if found else ''}."
        )
        if self.max is not None and len(found) > self.max:
            remedy = f"Close or delete the extra ones, and have the job look for its own {self.noun} first."
            return self.finding(Status.FAILED, f"{summary} The most allowed is {self.max}.", evidence, remedy)
        if len(found) >= self.least:
            return self.finding(Status.OK, summary, evidence)
        if found:
            summary += f" At least {self.least} are expected."
        remedy = self.how_to_make
        if any(candidate.objection == "by somebody else" for candidate in near):
            remedy += " If the run acts under another login, name it in `author`."
        return self.absent(context, summary + not_counted(near), evidence, remedy)


class TitledCheck(CountedCheck):
    """Counts issues, or pull requests."""

    title: Regex | None = Field(None, description="A regular expression found in the title.")
    labels: Many[Text] = Field((), description="It has all of these labels.")

    def mismatch(self, post: "Post") -> str | None:
        if self.title and not re.search(self.title, post.title):
            return "another title"
        missing = [label for label in self.labels if plain(label) not in map(plain, post.labels)]
        return f"lacks the label {missing[0]}" if missing else None
