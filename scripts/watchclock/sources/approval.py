"""A label approves the text that it was put on. Whoever opened the issue can change that text afterwards."""

from collections.abc import Collection
from dataclasses import replace
from datetime import datetime

from watchclock.base.errors import CannotLook
from watchclock.base.finding import Finding, Status
from watchclock.base.item import Item
from watchclock.sources.base import Search
from watchclock.system.github.client import Json
from watchclock.system.github.people import Writers, login_of

# Only GraphQL says who edited a body. The edits come newest first.
_TEXT = """query($owner: String!, $name: String!, $number: Int!) { repository(owner: $owner, name: $name) {
  issue(number: $number) { title body createdAt
    userContentEdits(first: 100) { totalCount nodes { editedAt editor { __typename login } } } } } }"""


def as_labelled(search: Search, item: Item, labels: Collection[str]) -> Item | None:
    """The issue with its present text, or None if somebody without write access has changed it since its label."""
    issue = _read(search, item)  # Before the events, so that no edit can slip in between.
    events = list(search.site.github.pages(f"issues/{item.issue}/events"))
    labelled = [each for each in events if each["event"] == "labeled" and each["label"]["name"].casefold() in labels]
    since = _time(labelled[-1]["created_at"] if labelled else issue["createdAt"])
    after = events[events.index(labelled[-1]) :] if labelled else events
    editors = [login_of(each, "actor") for each in after if each["event"] == "renamed"]
    edits = issue["userContentEdits"] or {"nodes": [], "totalCount": 0}
    is_whole = len(edits["nodes"]) == edits["totalCount"]
    # The oldest entry is the text as it was first written.
    recent = [each for each in edits["nodes"][: -1 if is_whole else None] if _time(each["editedAt"]) >= since]
    editors += [_editor(each) for each in recent]
    writers = Writers(search.site)
    if all(name in writers for name in editors) and (is_whole or len(recent) < len(edits["nodes"])):
        return replace(item, title=issue["title"], text=issue["body"] or "")
    _warn(search, item, labels)
    return None


def _read(search: Search, item: Item) -> Json:
    owner, _, name = search.site.github.repository.partition("/")
    answer = search.site.github.query(search.site.env.graphql_url, _TEXT, owner=owner, name=name, number=item.issue)
    if issue := ((answer.get("data") or {}).get("repository") or {}).get("issue"):
        return dict(issue)
    said = "; ".join(str(error.get("message")) for error in answer.get("errors", ()))[:300]
    raise CannotLook(f"The edit history of #{item.issue} cannot be read ({said}).", "Give the token `issues: read`.")


def _editor(edit: Json) -> str:
    is_person = (edit["editor"] or {}).get("__typename") == "User"
    return login_of(edit, "editor") if is_person else ""


def _time(text: str) -> datetime:
    return datetime.fromisoformat(text)


def _warn(search: Search, item: Item, labels: Collection[str]) -> None:
    held = [*(number for each in search.warnings for number in each.evidence.get("issues", ())), item.issue]
    names = ", ".join(f"#{number}" for number in held[:20])
    summary = f"Somebody without write access changed the text after it was labelled: {names}."
    remedy = f"Read the new text. To approve it, remove the label {min(labels)} and add it again."
    search.warnings[:] = [Finding("issues", Status.WAITING, summary, {"issues": held}, remedy)]
