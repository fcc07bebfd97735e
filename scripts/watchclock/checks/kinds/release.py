"""`release`: newly published articles are scheduled far enough ahead, and within the service's quota."""

from datetime import datetime, timedelta, tzinfo
from typing import Annotated, Any

from pydantic import Field

from watchclock.base.errors import UsageError
from watchclock.base.field_conditions import Fields
from watchclock.base.finding import Finding, Status
from watchclock.base.schema import Count, Duration, Glob, Many, Text, ZoneName, scalar
from watchclock.base.times import iso, parse_duration, spoken_duration, spoken_time
from watchclock.base.words import counted, plain
from watchclock.checks.articles import (
    MAX_ARTICLE_BYTES,
    Article,
    earlier_version,
    over_quota,
    parse_article,
    within_limit,
)
from watchclock.checks.base import Check, Context
from watchclock.checks.changed_files import find_changes
from watchclock.checks.file_versions import commit_at, files_matching, pushed_commit, true_since
from watchclock.system.files import read_bytes

_PERIODS = {"hour": "1h", "day": "1d", "week": "1w", "month": "30d"}
_PERIODS |= {"hourly": "1h", "daily": "1d", "weekly": "1w", "monthly": "30d"}
_LISTED = 50


def _period(text: str) -> timedelta:
    if not (length := parse_duration(_PERIODS.get(plain(text), text))):
        raise ValueError("the period has no length. Write it like 1d or 1w.")
    return length


class ReleaseCheck(Check):
    """Newly published articles are scheduled far enough ahead, and within the service's quota."""

    kind = "release"
    local = True
    shorthand = "path"

    path: Many[Glob] = Field(("articles/*.md",), description="The articles.", min_length=1)
    flag: Fields = Field((("published", ()),), description="The key that publishes, or a condition: `{draft: false}`.")
    time: Text = Field("published_at", description="The key that holds the time of publication.")
    min_lead: Duration = Field(timedelta(0), description="How far ahead that time must be.")
    max: Count | None = Field(None, description="How many articles any one period may hold.")
    per: Annotated[timedelta, *scalar(_period, "string")] = Field(timedelta(days=1), description="That period.")
    timezone: ZoneName | None = Field(None, description="The zone of times. By default the job's, or UTC.")

    @property
    def proves_delivery(self) -> bool:
        return False  # It holds as well when nothing was written.

    @property
    def _needs_lead(self) -> bool:
        """A quota by itself asks for no schedule."""
        return self.max is None or "min_lead" in self.model_fields_set

    def describe(self) -> str:
        return f"Each newly published article in {', '.join(self.path)} has {self._rule()}."

    def _rule(self) -> str:
        lead = f"at least {spoken_duration(self.min_lead)} ahead" if self.min_lead else "in the future"
        quota = "" if self.max is None else f", with at most {self.max} in any {spoken_duration(self.per)}"
        return f"a `{self.time}` {lead}{quota}" if self._needs_lead else f"room in the quota{quota}"

    def look(self, context: Context) -> Finding:
        site, zone = context.site, context.zone_for(self.timezone)
        paths = within_limit(files_matching(site, self.path), self.path)
        revision = self._baseline(context)
        earlier = site.git.blobs([f"{revision}:{path}" for path in paths]) if revision else [None] * len(paths)
        times: dict[str, datetime] = {}
        faults: dict[str, str] = {}
        new: list[str] = []
        untimed: list[str] = []
        for path, old in zip(paths, earlier, strict=True):
            data = read_bytes(site.root / path, path, MAX_ARTICLE_BYTES)
            try:
                published, moment = self._state(parse_article(data, path), zone)
            except UsageError as error:
                if data != old:  # An old fault is not this release's.
                    faults[path] = str(error)
                continue
            if published and moment:
                times[path] = moment
            elif published:
                untimed.append(path)
            if published and data != old and self._is_new(self._old_state(old, path, zone), moment, site.now()):
                new.append(path)
        if (new or faults) and context.scope and context.scope.baseline and self.since is None:
            pulled = find_changes(self, context).was_only_pulled
            new = [path for path in new if not pulled(path)]
            faults = {path: fault for path, fault in faults.items() if not pulled(path)}
        if new:
            faults |= self._faults(context, new, times, untimed, zone)
        return self._verdict(new, times, faults)

    def _baseline(self, context: Context) -> str | None:
        if context.scope and self.since is None and (in_run := context.scope.baseline or context.scope.base):
            return in_run
        start = self.start(context)
        return commit_at(context.site, start) if start else pushed_commit(context.site.git)

    def _state(self, article: Article, zone: tzinfo) -> tuple[bool, datetime | None]:
        published = article.meets(tuple((key, wanted or ("true",)) for key, wanted in self.flag))
        return published, article.time(self.time, zone) if published else None

    def _old_state(self, data: bytes | None, path: str, zone: tzinfo) -> tuple[bool, datetime | None]:
        article = earlier_version(data, path)
        try:
            return self._state(article, zone) if article else (False, None)
        except UsageError:
            return False, None

    @staticmethod
    def _is_new(old: tuple[bool, datetime | None], moment: datetime | None, now: datetime) -> bool:
        """It was a draft, or it is not out yet and its time was changed. Editing what is out is no release."""
        was_published, was_at = old
        return not was_published or (was_at is not None and was_at > now and was_at != moment)

    def _faults(
        self, context: Context, new: list[str], times: dict[str, datetime], untimed: list[str], zone: tzinfo
    ) -> dict[str, str]:
        soon = [path for path in new if path not in times or times[path] < context.site.now() + self.min_lead]
        released = self._released(context, soon, times, zone)
        crowded = {}
        if self.max is not None:
            # An article with no time, or one that has passed, goes out when it is pushed.
            going_out = times | {path: max(at, times.get(path, at)) for path, at in released.items()}
            since = min(going_out[path] for path in new) - self.per
            older = self._went_out(context, [path for path in untimed if path not in released], since, zone)
            crowded = over_quota(older | going_out, self.max, self.per)
        faults = {}
        for path in new:
            if self._needs_lead and path not in times:
                faults[path] = f"{path} is published with no `{self.time}`, so it would go out at once."
            elif self._needs_lead and path in released and (lead := times[path] - released[path]) < self.min_lead:
                when = f"only {spoken_duration(lead)} ahead" if lead > timedelta(0) else "which is not ahead at all"
                faults[path] = f"{path} is set for {spoken_time(times[path], zone)}, {when}."
            elif path in crowded:
                faults[path] = f"{path} is one of {crowded[path]} articles within {spoken_duration(self.per)}."
        return faults

    def _went_out(self, context: Context, paths: list[str], since: datetime, zone: tzinfo) -> dict[str, datetime]:
        """The commit that published each of these, for those that were not yet out at `since`."""

        def is_out(path: str, data: bytes | None) -> bool:
            return self._old_state(data, path, zone)[0]

        site = context.site
        if not (paths and site.in_repository):
            return {}
        if old := commit_at(site, since):
            versions = zip(paths, site.git.blobs([f"{old}:{path}" for path in paths]), strict=True)
            paths = [path for path, data in versions if not is_out(path, data)]
        return true_since(site, paths, is_out)

    def _released(
        self, context: Context, paths: list[str], times: dict[str, datetime], zone: tzinfo
    ) -> dict[str, datetime]:
        """When each one's lead began: now, or at its commit if a look back finds it already pushed."""
        site = context.site
        released = dict.fromkeys(paths, site.now())
        if not (paths and site.origin and (pushed := pushed_commit(site.git))):
            return released

        def as_now(path: str, data: bytes | None) -> bool:
            return self._old_state(data, path, zone) == (True, times.get(path))

        versions = zip(paths, site.git.blobs([f"{pushed}:{path}" for path in paths]), strict=True)
        return released | true_since(site, [path for path, data in versions if as_now(path, data)], as_now)

    def _verdict(self, new: list[str], times: dict[str, datetime], faults: dict[str, str]) -> Finding:
        articles = [
            {"file": path, "time": iso(times[path]) if path in times else None, "fault": faults.get(path)}
            for path in [*faults, *(path for path in new if path not in faults)]
        ]
        evidence: dict[str, Any] = {"new": len(new), "refused": len(faults), "articles": articles[:_LISTED]}
        if not faults:
            summary = f"{counted(len(new), 'newly published article')}, each with {self._rule()}."
            return self.finding(Status.OK, summary if new else "No article is newly published.", evidence)
        more = f" {len(faults) - 5} more are refused." if len(faults) > 5 else ""
        return self.finding(
            Status.FAILED,
            " ".join(list(faults.values())[:5]) + more,
            {**evidence, "file": next(iter(faults))},
            f"Give each {self._rule()}, or make it a draft again."
            if self._needs_lead
            else f"Make the extra ones drafts again, or give each a later `{self.time}`.",
        )
