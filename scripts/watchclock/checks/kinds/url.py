"""`url`: a page, or one for each published article, exists on the outside service."""

import re
from bisect import bisect_right
from collections import defaultdict
from dataclasses import dataclass
from datetime import datetime, timedelta, tzinfo
from typing import Annotated, Any, Self

from pydantic import AfterValidator, Field, model_validator

from watchclock.base.errors import UsageError
from watchclock.base.field_conditions import Conditions, Fields
from watchclock.base.finding import Finding, Status
from watchclock.base.schema import CommandText, Duration, Glob, Many, Regex, Text, ZoneName, parse_count, scalar
from watchclock.base.times import iso, parse_time, spoken_time
from watchclock.base.words import counted, shown
from watchclock.base.yaml_document import canonical
from watchclock.checks.articles import MAX_ARTICLE_BYTES, Article, earlier_version, parse_article, within_limit
from watchclock.checks.base import Check, Context
from watchclock.checks.changed_files import find_changes
from watchclock.checks.file_versions import files_matching, true_since
from watchclock.job.job_file import Job
from watchclock.system.files import read_bytes
from watchclock.system.web_pages import PLACEHOLDER, WebPage, fill_text, fill_url, judge, shown_url, url_fault

_TIME_KEYS = ("published_at", "date")
_SINGLE_BRACES = re.compile(r"(?<!\{)\$?\{(\w[\w.-]*)\}")  # No address holds {slug}, so it is meant as {{ slug }}.
_PREVIOUS = {"previous", "previous_publication", "previous_published", "last", "last_published", "latest"}
_LISTED = 50
_REMEDIES = {
    Status.FAILED: "Look at the service's deploy log. If a quota or a delay explains it, set `grace`.",
    Status.WAITING: "There is nothing to do yet.",
    Status.UNKNOWN: "Try again later. If the service keeps refusing, check an API or a feed that it offers instead.",
}


def _template(text: str) -> CommandText:
    """Marked like a command, so that its placeholders are left for `fill_url`, which encodes them."""
    url = _SINGLE_BRACES.sub(r"{{ \1 }}", text.strip())
    if not PLACEHOLDER.match(url) and (fault := url_fault(PLACEHOLDER.sub("1", url))):
        raise ValueError(f"{shown(shown_url(url))} {fault}. Write it like https://example.com/feed.xml.")
    return CommandText(url)


def _status(text: str) -> int:
    if not 100 <= parse_count(text) <= 599:
        raise ValueError(f"{shown(text)} is not an HTTP status. Write one like 200.")
    return parse_count(text)


def _key_or_time(text: str) -> CommandText:
    return CommandText(match[1] if (match := PLACEHOLDER.fullmatch(text.strip())) else text.strip())


@dataclass
class Target:
    """One page to look for, and what became of it."""

    file: str | None
    url: str = ""
    pattern: str | None = None
    fields: Conditions | None = None
    published: datetime | None = None  # By `not_before`.
    grace_start: datetime | None = None  # By a key or a time in `grace_from`.
    status: Status = Status.UNKNOWN
    why: str = ""
    code: int = 0
    until: datetime | None = None

    def sentence(self, zone: tzinfo) -> str:
        if not self.url:
            return self.why
        wait = f"; there is time until {spoken_time(self.until, zone)}" if self.until else ""
        return f"{shown_url(self.url)}{f' ({self.file})' if self.file else ''} {self.why}{wait}."

    def evidence(self) -> dict[str, Any]:
        facts = {"file": self.file, "url": shown_url(self.url), "status": self.status.value, "http_status": self.code}
        facts |= {"why": self.why, "waiting_until": iso(self.until) if self.until else None}
        return {name: value for name, value in facts.items() if value}


class UrlCheck(Check):
    """A page, or one for each published article, exists on the outside service."""

    kind = "url"
    local = False

    url: Annotated[Text, AfterValidator(_template)] = Field(description="The address, with any `{{ placeholders }}`.")
    status: Many[Annotated[int, *scalar(_status, "integer", "string")]] = Field(
        (), description="The accepted HTTP statuses; by default any 2xx, after redirects."
    )
    matches: Regex | None = Field(None, description="What the page must match.")
    json_fields: Fields | None = Field(None, alias="json", description="What the JSON answer's fields must hold.")
    each: Many[Glob] = Field((), description="Files whose name and front matter fill the URL, one page for each.")
    where: Fields = Field((), description="What a file's front matter must hold for it to count as published.")
    not_before: Annotated[Text, AfterValidator(_key_or_time)] | None = Field(
        None, description="The key with the time of publication, or a time. By default `published_at`, else `date`."
    )
    grace_from: Annotated[Text, AfterValidator(_key_or_time)] | None = Field(
        None, description="Where `grace` starts: `previous`, `commit`, a front-matter key or a time."
    )
    timezone: ZoneName | None = Field(None, description="The zone of times. By default the job's, or UTC.")
    timeout: Duration = Field(timedelta(seconds=10), description="How long one request may take.")

    _needs_new_file: bool = False

    @model_validator(mode="before")
    @classmethod
    def _options_under_each(cls, data: Any) -> Any:
        if not (isinstance(data, dict) and isinstance(data.get("each"), dict)):
            return data
        inner = {"each" if canonical(key) in {"path", "glob", "files"} else key: v for key, v in data["each"].items()}
        if "each" not in inner or (set(inner) & set(data)) != {"each"}:
            raise ValueError("`each` needs a `path`, and no option twice. Write it like `each: articles/*.md`.")
        return data | inner

    @model_validator(mode="after")
    def _options_agree(self) -> Self:
        if self.grace_from and self.grace is None:
            raise ValueError("`grace_from` says where `grace` starts, and there is none. Add one, like `grace: 8d`.")
        if self.where and not self.each:
            raise ValueError("`where` chooses among the files of `each`, and there are none. Add `each`.")
        for text in () if self.each else filter(None, (self.not_before, self.grace_from)):
            if text not in {"slot", "date", "since"}:
                parse_time(text)  # With no file, there is no key to name.
        return self

    def within(self, job: Job, *, alone: bool) -> Self:
        """Old articles are online after an idle run too. A command may deploy them, but an agent is there to write."""
        deploys = not job.is_agent or job.watches_files
        check = self.model_copy()
        check._needs_new_file = alone and bool(self.each) and not (deploys or job.publishes or self.since)
        return check

    @property
    def waits_for_ever(self) -> bool:
        return self._grace_rule == "since" and super().waits_for_ever

    def describe(self) -> str:
        each = f", for each published file in {', '.join(self.each)}" if self.each else ""
        new = ", and this run wrote one of them" if self._needs_new_file else ""
        return f"{shown_url(self.url)} is online{each}{new}."

    def look(self, context: Context) -> Finding:
        zone = context.zone_for(self.timezone)
        paths = within_limit(files_matching(context.site, self.each), self.each) if self.each else [None]
        candidates = [target for path in paths if (target := self._target(context, path, zone))]
        if self._needs_new_file and not self._any_new(context, candidates):
            summary = f"This run wrote no published file in {', '.join(self.each)}."
            remedy = "Write one. If older files may count too, give the check a `since`."
            return self.finding(Status.FAILED, summary, {"checked": 0}, remedy)
        targets = [target for target in candidates if (target.published or context.site.now()) <= context.site.now()]
        self._ask(context, [target for target in targets if target.url])
        if self.grace and any(target.status is Status.FAILED for target in targets):
            self._excuse(context, targets, self.grace)
        skipped = {"drafts": len(paths) - len(candidates), "scheduled": len(candidates) - len(targets)}
        return self._verdict(targets, skipped, zone)

    def _any_new(self, context: Context, targets: list[Target]) -> bool:
        changes = find_changes(self, context)
        return any(changes.has_changed(target.file) for target in targets if target.file)

    def _target(self, context: Context, path: str | None, zone: tzinfo) -> Target | None:
        """None for a draft. A file that cannot be read gives a target with no URL, and hides no other."""
        try:
            article = None
            if path is not None:
                article = parse_article(read_bytes(context.site.root / path, path, MAX_ARTICLE_BYTES), path)
                if not article.is_published(self.where):
                    return None
            return self._filled(context, article, zone)
        except (UsageError, ValueError) as error:
            return Target(path, why=f"{path}: {error}" if path and isinstance(error, ValueError) else str(error))

    def _filled(self, context: Context, article: Article | None, zone: tzinfo) -> Target:
        def lookup(name: str) -> str:
            if (value := (article.placeholder(name) if article else None) or context.values.get(name)) is None:
                raise ValueError(
                    f"nothing fills {{{{ {name} }}}}. Add that key to the front matter, or correct its spelling."
                )
            return value

        def moment(text: str) -> datetime | None:
            if text[:1].isdigit():
                return parse_time(text, zone)
            if article:
                return article.time(text, zone)
            return None if text == "since" else parse_time(lookup(text), zone)

        keys = (self.not_before,) if self.not_before else _TIME_KEYS if article else ()
        fields = self.json_fields and tuple(
            (path, tuple(fill_text(value, lookup) for value in wanted)) for path, wanted in self.json_fields
        )
        return Target(
            article.path if article else None,
            fill_url(self.url, lookup),
            fill_text(self.matches, lookup, re.escape) if self.matches else None,
            fields,
            next(filter(None, map(moment, keys)), None),
            moment(self.grace_from) if self.grace_from and self._grace_rule == "key" else None,
        )

    def _ask(self, context: Context, targets: list[Target]) -> None:
        from watchclock.system.http import Visitor

        by_url: dict[str, list[Target]] = defaultdict(list)  # Many articles can share one feed.
        for target in targets:
            by_url[target.url].append(target)

        def settle(url: str, page: WebPage) -> None:
            for target in by_url[url]:
                target.code = page.status
                target.status, target.why = judge(page, self.status, target.pattern, target.fields)

        read_body = self.matches is not None or self.json_fields is not None
        Visitor(self.timeout.total_seconds(), read_body, self.status, context.site.sleep).visit(list(by_url), settle)

    @property
    def _grace_rule(self) -> str:
        word = canonical(self.grace_from or "since").replace(" ", "_")
        return "previous" if word in _PREVIOUS else word if word in {"commit", "since"} else "key"

    def _excuse(self, context: Context, targets: list[Target], grace: timedelta) -> None:
        """Turns each absence that is still within its grace into `waiting`."""
        missing = [target for target in targets if target.status is Status.FAILED]
        for target, start in zip(missing, self._grace_starts(context, targets, missing), strict=True):
            if start and context.site.now() < start + grace:
                target.status, target.until = Status.WAITING, start + grace

    def _grace_starts(self, context: Context, targets: list[Target], missing: list[Target]) -> list[datetime | None]:
        rule, start = self._grace_rule, self.start(context)
        if rule == "since" and self.each and context.scope and not self.since:
            # Every run starts anew, so counting from its start would excuse an old article for ever.
            committed = self._commit_times(context, [str(target.file) for target in missing])
            written = [min(committed[str(target.file)], context.scope.started) for target in missing]
            return [max(at, target.published or at) for at, target in zip(written, missing, strict=True)]
        if rule == "since" and start:
            return [max(start, target.published or start) for target in missing]
        if (
            rule == "key"
            and canonical(str(self.grace_from)) not in _TIME_KEYS
            and not any(t.grace_start for t in targets)
        ):
            raise UsageError(
                f"grace_from: no published file has the key {shown(self.grace_from)}.",
                "Write a key of the front matter, `previous`, `commit` or a time.",
            )
        dated = [target for target in targets if target.url] if rule == "previous" else missing
        times = {target.file: target.grace_start or target.published for target in dated if rule != "commit"}
        undated = [target.file for target in dated if target.file and not times.get(target.file)]
        times.update(self._commit_times(context, undated).items())
        starts = [times.get(target.file) for target in missing]
        if rule != "previous":
            return starts
        # Only what went out before an article can have used up its quota.
        out = sorted(at for target in dated if target.status is not Status.FAILED and (at := times.get(target.file)))
        return [out[earlier - 1] if own and (earlier := bisect_right(out, own)) else None for own in starts]

    def _commit_times(self, context: Context, paths: list[str]) -> dict[str, datetime]:
        def was_published(path: str, data: bytes) -> bool:
            article = earlier_version(data, path)
            try:
                return article is not None and article.is_published(self.where)
            except UsageError:
                return False

        return true_since(context.site, paths, was_published)

    def _verdict(self, targets: list[Target], skipped: dict[str, int], zone: tzinfo) -> Finding:
        targets = sorted(targets, key=lambda target: -list(Status).index(target.status))
        others = [target for target in targets if target.status is not Status.OK]
        evidence: dict[str, Any] = {"checked": len(targets), "online": len(targets) - len(others), **skipped}
        evidence["pages"] = [target.evidence() for target in targets[:_LISTED]]
        if not targets and not self.each:
            return self.finding(Status.WAITING, f"{shown_url(self.url)} is not due before {self.not_before}.")
        if not self.each:
            evidence = targets[0].evidence()
        if not others:
            passed_over = f"{counted(skipped['drafts'], 'draft')} and {skipped['scheduled']} scheduled were skipped"
            summary = f"{len(targets)} of {len(targets)} published files are online; {passed_over}."
            return self.finding(Status.OK, summary if self.each else targets[0].sentence(zone), evidence)
        count = f"{evidence['online']} of {len(targets)} published files are known to be online. " if self.each else ""
        summary = count + " ".join(target.sentence(zone) for target in others[:5])
        remedy = _REMEDIES[others[0].status] if others[0].url else "Correct that file, or the check."
        return self.finding(others[0].status, summary, evidence, remedy)
