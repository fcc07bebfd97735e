"""Where items of work come from, with no AI. A source that cannot be read is an error, never "no work"."""

import hashlib
from collections.abc import Callable, Collection, Iterator, Mapping
from datetime import datetime, timedelta, tzinfo

from watchclock.base import globs
from watchclock.base.errors import CannotLook
from watchclock.base.item import Item
from watchclock.base.markers import NOTICE, work_in
from watchclock.base.times import spoken_duration
from watchclock.job.keys import IssueSource, TableSource, When
from watchclock.system.executor import KEPT_BYTES, run_shell
from watchclock.system.files import read_bytes
from watchclock.system.github.client import GitHub, Json
from watchclock.system.site import Site
from watchclock.system.workspace import Workspace

COMMAND_TIMEOUT = timedelta(minutes=5)
MAX_LINE = 4000
_CUT_BY_HEAD = 141  # With pipefail, `... | head` ends so.
MAX_TABLE_BYTES = 16 * 1024 * 1024


def find_items(
    when: When, site: Site, workspace: Workspace, *, job: str, slot: str, zone: tzinfo, variables: Mapping[str, str]
) -> Iterator[Item]:
    """In the order in which they should be done. Issues are read one by one, as they are asked for."""
    if when.issues:
        yield from _issues(site, when.issues, job)
    elif when.table:
        data = read_bytes(workspace.root / when.table.path, when.table.path, MAX_TABLE_BYTES)
        yield from (item for item, _ in _rows(when.table, data, site.now(), zone))
    elif when.command:
        yield from _lines(when.command, workspace, {**site.env.variables, **variables}, slot)
    elif item := tree_item(workspace, workspace.base if workspace.temporary else workspace.snapshot(), when.changed):
        yield item


def _issues(site: Site, source: IssueSource, job: str) -> Iterator[Item]:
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


def _rows(source: TableSource, data: bytes, now: datetime, zone: tzinfo) -> Iterator[tuple[Item, dict[str, str]]]:
    """Each due row as an item, with the cells that tell it from other rows of its key."""
    from watchclock.tables.rows import due_rows

    rows = due_rows(
        data,
        source.path,
        due=source.due,
        done=source.done,
        key=source.key,
        recurring=source.recurring,
        now=now,
        zone=zone,
    )
    for row in rows:
        text = "\n".join(f"{header}: {cell}" for header, cell in row.cells.items())
        due = row.due.astimezone(zone).replace(tzinfo=None).isoformat()
        yield Item(row.key, due, text=text), {name: row.cell(name) for name in (source.due, source.done) if name}


def stamp(source: TableSource, item_ids: Collection[str], now: datetime, zone: tzinfo) -> Callable[[bytes], bytes]:
    """The edit that writes today's date in the `done` cell of delivered rows. It leaves a filled cell alone."""
    from watchclock.tables.rows import set_cells

    def edit(data: bytes) -> bytes:
        today = {str(source.done): now.astimezone(zone).date().isoformat()}
        for item, cells in list(_rows(source, data, now, zone)):
            if item.id in item_ids:
                data = set_cells(data, source.path, item.name, today, key_column=source.key, where=cells)
        return data

    return edit


def tree_item(workspace: Workspace, tree: str | None, patterns: Collection[str]) -> Item | None:
    """The watched files as one item, whose name changes when any of them does."""
    files = (
        {path: blob for path, blob in workspace.repository.tree(tree).items() if globs.matches(path, patterns)}
        if tree
        else {}
    )
    if not files:
        return None
    name = hashlib.sha256(repr(sorted(files.items())).encode()).hexdigest()[:12]
    listed = "\n".join(list(files)[:100])
    return Item(name, title=f"changes in {', '.join(patterns)}", text=f"Something changed among these files:\n{listed}")


def _lines(command: str, workspace: Workspace, variables: Mapping[str, str], slot: str) -> Iterator[Item]:
    done = run_shell(command, cwd=workspace.root, env=variables, timeout=COMMAND_TIMEOUT)
    if done.code == 1:
        return
    if done.code != 0 and not (done.code == _CUT_BY_HEAD and done.stdout):
        how = f"ran past {spoken_duration(COMMAND_TIMEOUT)}" if done.code is None else f"exited with {done.code}"
        said = f" ({done.tail(1)})" if done.tail(1) else ""
        raise CannotLook(
            f"`when.command` {how}{said}.", "It must exit with 0 when there is work, and 1 when there is none."
        )
    lines = dict.fromkeys(filter(None, (line.strip() for line in done.stdout.removeprefix("\ufeff").splitlines())))
    if done.truncated or any(len(line) > MAX_LINE or "\0" in line for line in lines):
        raise CannotLook(
            f"`when.command` printed more than {KEPT_BYTES:,} bytes, a line over {MAX_LINE:,} characters, or a NUL.",
            "Print one short line for each item.",
        )
    yield from (Item(line, text=line) for line in lines)
    if not lines:  # "There is work", and no more: the slot itself is the item.
        yield Item(slot)
