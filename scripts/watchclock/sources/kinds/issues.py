"""`when.issues`: open issues with a label, or by people with write access."""

from collections.abc import Callable, Collection, Iterator, Sequence
from functools import cache, partial
from typing import Annotated, Literal

from pydantic import BeforeValidator, Field

from watchclock.base.item import Item
from watchclock.base.markers import is_by_job
from watchclock.base.schema import Many, Text
from watchclock.base.words import plain
from watchclock.sources.base import LabelledKeys, Search, Source
from watchclock.system.github.accounts import has_write_access
from watchclock.system.github.client import GitHub, Json
from watchclock.system.github.issues import label_names

_FIRST = "first"
_BY_A_STRANGER = ""
_ONE_PAGE = 100


class IssueKeys(LabelledKeys):
    label: Many[Text] = Field(
        default=(),
        description="Open issues with this label, or with all of these. With none, those by people with write access.",
        min_length=1,
    )
    exclude_labels: Many[Text] = Field(default=(), description="Issues with any of these are skipped.")
    authors: Annotated[Literal["anyone"], BeforeValidator(lambda value: plain(str(value)))] | None = Field(
        default=None, alias="from", description="With no `label`, `anyone` takes the issues of strangers too."
    )


class IssueSource(Source):
    kind = "issues"
    keeps_notes = True
    permissions = {"issues": "the issues cannot be listed"}

    issues: IssueKeys = Field(default_factory=IssueKeys, description="Open issues.")

    @property
    def labels(self) -> tuple[str, ...]:
        return self.issues.label

    def items(self, search: Search) -> Iterator[Item]:
        """An issue that is finished, and that has not been updated since it was last read, costs no request."""
        listed, notes = self._listed(search), search.notes
        numbers = {str(issue["number"]) for issue in listed}
        for key in [key for key in notes if key.partition(" ")[0] not in numbers]:
            del notes[key]
        # An update's time counts whole seconds, and its event can be listed late. So the latest are always read.
        by_update = sorted(listed, key=lambda issue: (issue["updated_at"], issue["number"]))
        latest = {issue["number"] for issue in by_update[-3 if len(listed) <= _ONE_PAGE else -1 :]}
        may_write = cache(partial(has_write_access, search.site.github))
        for issue in listed:
            version = None if issue["number"] in {*latest, _event_issue(search)} else _noted(search, issue)
            if version is None or (version != _BY_A_STRANGER and search.is_pending(_item(issue, version))):
                version = self._read(search, issue, may_write)
            if version != _BY_A_STRANGER and (item := self._approved(search, issue, version)):
                yield item

    def _approved(self, search: Search, issue: Json, version: str) -> Item | None:
        item = _item(issue, version)
        if not (self.issues.label and search.is_pending(item)):
            return item
        from watchclock.sources.approval import as_labelled

        return as_labelled(search, item, issue, label_names(self.issues.label))

    def note_delivered(self, search: Search, items: Sequence[Item]) -> None:
        """The run's own comments and labels have updated its issues, which the next tick would have to read."""
        numbers = {item.issue for item in items}
        for issue in self._listed(search) if self.issues.label and len(items) > 1 else ():
            if issue["number"] in numbers and _noted(search, issue) is None:
                _note(search, issue, _labelling(search.site.github, issue, label_names(self.issues.label)))

    def _listed(self, search: Search) -> list[Json]:
        """Oldest first."""
        github = search.site.github
        wanted, unwanted = label_names(self.issues.label), label_names(self.issues.exclude_labels)
        query = ",".join(label for label in self.issues.label if "," not in label) or None
        pages = github.pages("issues", state="open", labels=query, sort="created", direction="asc")
        found = {issue["number"]: issue for issue in pages}
        # The list can lag behind the very event that started this run.
        if (number := _event_issue(search)) and number not in found:
            found[number] = github.get(f"issues/{number}")

        def is_work(issue: Json) -> bool:
            labels, is_issue = label_names(issue["labels"]), issue["state"] == "open" and not issue.get("pull_request")
            is_ours = is_by_job(issue.get("body") or "", search.job.name)
            return is_issue and wanted <= labels and not unwanted & labels and not is_ours

        return list(filter(is_work, found.values()))

    def _read(self, search: Search, issue: Json, may_write: Callable[[str], bool]) -> str:
        """The issue's version as an item."""
        if self.issues.label:
            return _note(search, issue, _labelling(search.site.github, issue, label_names(self.issues.label)))
        if self.issues.authors or not search.is_pending(_item(issue, _FIRST)):
            return _FIRST
        if issue["user"] and may_write(issue["user"]["login"]):
            search.notes.pop(str(issue["number"]), None)
            return _FIRST
        return _note(search, issue, _BY_A_STRANGER)


def _item(issue: Json, version: str) -> Item:
    return Item(str(issue["number"]), version, issue["title"], issue.get("body") or "", issue["number"])


def _event_issue(search: Search) -> int | None:
    env = search.site.env
    return env.event.get("issue", {}).get("number") if env.event_name == "issues" else None


def _labelling(github: GitHub, issue: Json, labels: Collection[str]) -> str:
    events = [
        event
        for event in github.pages(f"issues/{issue['number']}/events")
        if event["event"] in {"labeled", "unlabeled"} and event["label"]["name"].casefold() in labels
    ]
    # A first labelling reads the same whether or not its event is listed yet.
    again = len(events) > len(labels) or any(event["event"] == "unlabeled" for event in events)
    labellings = [event["id"] for event in events if event["event"] == "labeled"]
    return str(labellings[-1]) if again and labellings else _FIRST


def _state_of(issue: Json) -> str:
    return f"{issue['updated_at']} {issue.get('author_association')}"


def _note(search: Search, issue: Json, version: str) -> str:
    search.notes[str(issue["number"])] = f"{_state_of(issue)}={version}"
    return version


def _noted(search: Search, issue: Json) -> str | None:
    state, _, version = search.notes.get(str(issue["number"]), "").partition("=")
    return version if state == _state_of(issue) else None
