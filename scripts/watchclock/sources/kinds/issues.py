"""`when.issues`: open issues with a label."""

from collections.abc import Collection, Iterator

from pydantic import Field

from watchclock.base.item import Item
from watchclock.base.markers import NOTICE, work_in
from watchclock.base.schema import Many, Model, Text
from watchclock.sources.base import Search, Source
from watchclock.system.github.client import GitHub, Json


class IssueKeys(Model):
    label: Many[Text] = Field(description="Open issues with this label, or with all of these.", min_length=1)
    exclude_labels: Many[Text] = Field(default=(), description="Issues with any of these are passed over.")


class IssueSource(Source):
    kind = "issues"

    issues: IssueKeys = Field(description="Labelled issues.")

    def set_up_steps(self) -> list[str]:
        return [f"Create the label {', '.join(self.issues.label)}."]

    def items(self, search: Search) -> Iterator[Item]:
        """Issues are read one by one, as they are asked for."""
        site, source, job = search.site, self.issues, search.job.name
        github = site.github
        wanted, unwanted = ({label.casefold() for label in labels} for labels in (source.label, source.exclude_labels))

        def is_work(issue: Json) -> bool:
            labels = {(label["name"] if isinstance(label, dict) else label).casefold() for label in issue["labels"]}
            body = issue.get("body") or ""
            ours = NOTICE in body or any(work.startswith(f"{job}/") for work in work_in(body))
            is_issue = issue["state"] == "open" and not issue.get("pull_request")
            return is_issue and wanted <= labels and not unwanted & labels and not ours

        query = ",".join(label for label in source.label if "," not in label) or None
        seen = set()
        for issue in github.pages("issues", state="open", labels=query, sort="created", direction="asc"):
            seen.add(issue["number"])
            if is_work(issue):
                yield _issue_item(github, issue, wanted)
        # The list can lag behind the very event that started this run.
        number = site.env.event.get("issue", {}).get("number") if site.env.event_name == "issues" else None
        if number and number not in seen and is_work(issue := github.get(f"issues/{number}")):
            yield _issue_item(github, issue, wanted)


def _issue_item(github: GitHub, issue: Json, labels: Collection[str]) -> Item:
    events = [
        event
        for event in github.pages(f"issues/{issue['number']}/events")
        if event["event"] in {"labeled", "unlabeled"} and event["label"]["name"].casefold() in labels
    ]
    # A first labelling reads the same whether or not its event is listed yet.
    again = len(events) > len(labels) or any(event["event"] == "unlabeled" for event in events)
    labellings = [event["id"] for event in events if event["event"] == "labeled"]
    version = str(labellings[-1]) if again and labellings else "first"
    return Item(str(issue["number"]), version, issue["title"], issue.get("body") or "", issue["number"])
