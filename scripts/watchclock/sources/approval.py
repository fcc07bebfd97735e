"""A label approves the text that it was put on. Whoever opened the issue can change that text afterwards."""

import hashlib
import itertools
from collections.abc import Collection, Sequence
from dataclasses import replace
from datetime import datetime

from watchclock.base.errors import CannotLook, GitHubError
from watchclock.base.finding import Finding, Status
from watchclock.base.item import Item
from watchclock.sources.base import Search
from watchclock.system.github.accounts import INSIDERS, login_of
from watchclock.system.github.client import Json
from watchclock.system.github.writers import Writers

# Only GraphQL says who edited a body. The edits come newest first.
_TEXT = """query($owner: String!, $name: String!, $number: Int!) { repository(owner: $owner, name: $name) {
  issue(number: $number) { body
    userContentEdits(first: 100) { totalCount nodes { editedAt editor { __typename login } } } } } }"""
_NO_GRAPHQL = {400, 403, 404, 405, 501}  # How a proxy refuses it.


def as_labelled(search: Search, item: Item, listed: Json, labels: Collection[str]) -> Item | None:
    """The issue with its present text, or None if somebody without write access has changed it since its label."""
    events = list(search.site.github.pages(f"issues/{item.issue}/events"))
    labelled = [each for each in events if each["event"] == "labeled" and each["label"]["name"].casefold() in labels]
    since = _time((labelled[-1] if labelled else listed)["created_at"])
    after = events[events.index(labelled[-1]) :] if labelled else events
    writers = Writers(search.site)
    # The title stays as it was listed before the events, so that no renaming can slip in between.
    if all(login_of(each, "actor") in writers for each in after if each["event"] == "renamed"):
        text = _approved_body(search, item, listed, since, writers, after)
        if text is not None:
            return replace(item, text=text)
    _warn(search, item, labels)
    return None


def _approved_body(
    search: Search, item: Item, listed: Json, since: datetime, writers: Writers, events: Sequence[Json]
) -> str | None:
    """`events` start with the labelling."""
    is_untouched, association = _time(listed["updated_at"]) <= since, listed.get("author_association")
    if is_untouched and association in INSIDERS:  # A stranger could aim an edit at the very second of the label.
        return item.text
    try:
        issue = _read(search, item)
    except CannotLook as error:
        # Of those without write access, only the author can edit.
        if association == "OWNER" or login_of(listed) in writers:
            return item.text
        if not (isinstance(error, GitHubError) and error.status in _NO_GRAPHQL):
            raise
        is_seen = is_untouched or _is_last_update_a_writers(search, listed, events, writers)
        return item.text if _is_as_first_seen(search, item, events, is_approved=is_seen) else None
    edits = issue["userContentEdits"] or {"nodes": [], "totalCount": 0}
    is_whole = len(edits["nodes"]) == edits["totalCount"]
    # The oldest entry is the text as it was first written.
    recent = [each for each in edits["nodes"][: -1 if is_whole else None] if _time(each["editedAt"]) >= since]
    if all(_editor(each) in writers for each in recent) and (is_whole or len(recent) < len(edits["nodes"])):
        return str(issue["body"] or "")
    return None


def _is_last_update_a_writers(search: Search, listed: Json, events: Sequence[Json], writers: Writers) -> bool:
    """Then that person has had the present text before them."""
    labellings = (each for each in events if each["event"] in {"labeled", "unlabeled"})
    acts = itertools.chain(labellings, search.site.github.pages(f"issues/{listed['number']}/comments"))
    last = (each for each in acts if _time(each["created_at"]) >= _time(listed["updated_at"]))
    return any((login_of(each, "actor") or login_of(each)) in writers for each in last)


def _is_as_first_seen(search: Search, item: Item, events: Sequence[Json], *, is_approved: bool) -> bool:
    """With no history of edits, the first look at a labelling decides: it approves that text, or none."""
    key, labelling = f"{item.issue} text", f"{events[0]['id'] if events else ''} "
    text = labelling + hashlib.sha256(item.text.encode(errors="replace")).hexdigest()[:16]
    if not search.notes.get(key, "").startswith(labelling):
        search.notes[key] = text if is_approved else labelling
    return search.notes.get(key) == text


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
