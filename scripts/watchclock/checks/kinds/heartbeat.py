"""`heartbeat`: the last work commit is recent."""

import itertools
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from datetime import datetime, timedelta, tzinfo
from typing import Annotated, Any, Self

from pydantic import AfterValidator, Field, model_validator

from watchclock.base.finding import Finding, Status
from watchclock.base.schema import Duration, Glob, Many, Positive, Regex, Text, ZoneName
from watchclock.base.times import iso, spoken_duration, spoken_time
from watchclock.base.words import counted, plain, shown
from watchclock.checks.base import Check, Context, branch_name
from watchclock.checks.commit_log import Branch, find_branch
from watchclock.checks.work_commits import Commit, WorkRule
from watchclock.job.slots import Schedule, parse_cron

DEFAULT_MAX_AGE = timedelta(days=7)
MAX_MISSES = 1000
_LATEST_TICK = timedelta(hours=24)
_MAX_LISTED = 20
_LOOK_BEHIND = 20


@dataclass
class LastWork:
    """The newest work commit, and the number of newer ones that were ignored, by author and reason."""

    last: Commit | None = None
    ignored: Counter[tuple[str, str]] = field(default_factory=Counter)


class HeartbeatCheck(Check):
    """The last work commit is recent."""

    kind = "heartbeat"
    local = False
    takes_turns = True
    shorthand = "max_age"

    max_age: Duration | None = Field(None, description="Its greatest age. 7d, unless there is a `schedule`.")
    schedule: Many[Annotated[str, AfterValidator(parse_cron)]] = Field((), description="When work is due: crons.")
    misses: Positive = Field(2, description="With `schedule`: it fails when this many slots in a row had no work.")
    timezone: ZoneName | None = Field(None, description="The zone of `schedule`. By default the job's, or UTC.")
    branch: Text | None = Field(None, description="The branch to read. By default, the default branch.")
    job: Text | None = Field(None, description="Only what watchclock published for this job is work.")
    authors: Many[Text] = Field((), description="Only these names or addresses count; * is a wildcard.")
    ignore_authors: Many[Text] = Field((), description="These names or addresses never count.")
    subject: Regex | None = Field(None, description="Only a commit whose subject holds this expression is work.")
    paths: Many[Glob] = Field((), description="Only a commit that changes one of these is work.")
    ignore_paths: Many[Glob] = Field((), description="A commit that changes only these is not work.")

    @model_validator(mode="after")
    def _one_threshold(self) -> Self:
        if self.schedule and self.max_age is not None:
            raise ValueError("max_age and schedule both set the threshold. Keep one.")
        if "misses" in self.model_fields_set and not self.schedule:
            raise ValueError('misses counts the slots of a schedule, and there is none. Add one, like "47 8 * * *".')
        if self.misses > MAX_MISSES:
            raise ValueError(f"misses is {self.misses}, past the limit of {MAX_MISSES}. Use max_age.")
        return self

    @property
    def proves_delivery(self) -> bool:
        return False  # Anybody's work makes it hold.

    def describe(self) -> str:
        return f"The last work commit is recent{self.options_in_words()}."

    def look(self, context: Context) -> Finding:
        now, zone = context.site.now(), context.zone_for(self.timezone)
        branch = self._branch(context)
        search = branch.history.read(lambda commits: self._search(commits, now))
        if search.last and now > self._deadlines(search.last.at, zone)[0]:
            search.last = self._newest_behind(search.last, branch, now)
        evidence = _evidence(branch, search, now)
        place = branch.name if branch.on_remote else f"the local copy of {branch.name}"
        if search.last is None:
            summary = (
                f"There is no work commit on {place}." if branch.history.tips else f"There is no commit on {place}."
            )
            return self._silent(context, branch, summary + _ignored(search), evidence)

        last = search.last
        summary = (
            f"The last work commit on {place} is {spoken_duration(now - last.at)} old: "
            f"{last.sha[:7]} by {last.author.name}, {shown(last.subject, 60)}."
        )
        due, deadline = self._deadlines(last.at, zone)
        evidence["deadline"] = iso(deadline)
        if now <= due:
            return self.finding(Status.OK, summary + _ignored(search), evidence)
        if now <= deadline:
            summary += f" The run due {spoken_time(due, zone)} has until {spoken_time(deadline, zone)}."
            return self.finding(Status.WAITING, summary + _ignored(search), evidence)
        from watchclock.checks.holidays import paused_until

        if (resumed := paused_until(context.site, self.job)) and now <= self._deadlines(resumed, zone)[1]:
            pause = "is paused" if resumed >= now else f"was paused until {spoken_time(resumed, zone)}"
            return self.finding(Status.WAITING, f"{summary} The job {pause}.", evidence)
        limit = f"{counted(self.misses, 'slot')} with no work" if self.schedule else spoken_duration(due - last.at)
        return self._silent(context, branch, f"{summary} The limit is {limit}.{_ignored(search)}", evidence)

    def replay(self, context: Context) -> list[tuple[datetime, datetime | None]]:
        """When these settings would have failed, oldest first, and when work came back."""
        now, zone, rule = context.site.now(), context.zone_for(self.timezone), self._rule()
        times = self._branch(context).history.read(
            lambda commits: sorted({commit.at for commit in commits if rule.objection(commit, now) is None})
        )
        gaps = ((self._deadlines(at, zone)[1], back) for at, back in itertools.zip_longest(times, times[1:]))
        return [(deadline, back) for deadline, back in gaps if deadline < (back or now)]

    def _branch(self, context: Context) -> Branch:
        return find_branch(context.site.git, context.site.origin, self.branch and branch_name(self.branch))

    def _rule(self) -> WorkRule:
        job = self.job and plain(self.job)
        return WorkRule(job, self.authors, self.ignore_authors, self.subject, self.paths, self.ignore_paths)

    def _search(self, commits: Iterator[Commit], now: datetime) -> LastWork:
        rule, search = self._rule(), LastWork()
        for commit in commits:
            if (objection := rule.objection(commit, now)) is None:
                search.last = commit
                break
            search.ignored[commit.author.name, objection] += 1
        return search

    def _newest_behind(self, stale: Commit, branch: Branch, now: datetime) -> Commit:
        """A wrong clock, or a rebase that keeps dates, puts an old date on top of newer work."""
        rule = self._rule()

        def newest(commits: Iterator[Commit]) -> Commit:
            newer = (commit for commit in itertools.islice(commits, _LOOK_BEHIND) if commit.at > stale.at)
            work = (commit for commit in newer if rule.objection(commit, now) is None)
            return max(work, key=lambda commit: commit.at, default=stale)

        return replace(branch.history, tips=(stale.sha,)).read(newest, needs=lambda commit: commit.at > stale.at)

    def _deadlines(self, last_work: datetime, zone: tzinfo) -> tuple[datetime, datetime]:
        """When more work is due, and when its absence is a failure."""
        if not self.schedule:
            deadline = last_work + (DEFAULT_MAX_AGE if self.max_age is None else self.max_age)
            return deadline, deadline
        # Cron can be many hours late, so a slot is missed only when the next is due, or after a day.
        due, following = itertools.islice(
            Schedule(self.schedule, zone).after(last_work), self.misses - 1, self.misses + 1
        )
        return due, min(following, due + _LATEST_TICK)

    def _silent(self, context: Context, branch: Branch, summary: str, evidence: dict[str, Any]) -> Finding:
        if branch.trouble:  # An old copy can show that there was work, but not that there was none.
            summary += f" The remote may have newer work, but {branch.trouble.fault}"
            return self.finding(Status.UNKNOWN, summary, evidence, branch.trouble.remedy)
        remedy = (
            "Find out why the job stopped delivering, starting from its last workflow runs. "
            "If an ignored commit is its work, say which are with `authors`, `subject` or `job`."
        )
        return self.absent(context, summary, evidence, remedy)


def _evidence(branch: Branch, search: LastWork, now: datetime) -> dict[str, Any]:
    last = search.last
    return {
        "sha": last and last.sha,
        "age_seconds": last and int((now - last.at).total_seconds()),
        "at": last and iso(last.at),
        "author": last and str(last.author),
        "subject": last and last.subject[:200],
        "branch": branch.name,
        "source": "remote" if branch.on_remote else "local",
        "ignored": [
            {"author": author, "reason": reason, "commits": count}
            for (author, reason), count in search.ignored.most_common(_MAX_LISTED)
        ],
    }


def _ignored(search: LastWork) -> str:
    if not search.ignored:
        return ""
    named = [f"{count} by {author} ({reason})" for (author, reason), count in search.ignored.most_common(3)]
    others = ", and others" if len(search.ignored) > len(named) else ""
    return f" Ignored {counted(search.ignored.total(), 'commit')}: {', '.join(named)}{others}."
