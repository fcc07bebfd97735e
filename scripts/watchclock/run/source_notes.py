"""What a source has learned about its items, kept in the ledger. It only saves requests, so it is safe to lose."""

import hashlib
import json
import logging
from collections.abc import Callable, Mapping, Sequence

from watchclock.base.errors import CannotLook
from watchclock.base.item import Item
from watchclock.job.job_file import Job
from watchclock.run.session import Session
from watchclock.sources.base import Search, Source

log = logging.getLogger(__name__)

_FILE = ".watchclock/source.json"


def new_search(session: Session, job: Job, slot: str, source: Source, is_pending: Callable[[Item], bool]) -> Search:
    notes = _stored(session, job) if source.keeps_notes else {}
    return Search(job, slot, session.site, session.workspace, session.executor(job), is_pending, notes, dict(notes))


def changed_notes(searches: Sequence[Search]) -> dict[str, bytes | None]:
    """The file to write with the tick's records, if there is anything new."""
    for search in searches:
        if search.notes != search.stored_notes:
            page = {"when": _keys(search.job), "notes": search.notes}
            return {_FILE: json.dumps(page, indent=0, sort_keys=True).encode()}
    return {}


def notes_after(
    session: Session, job: Job, slot: str, source: Source, items: Sequence[Item]
) -> Mapping[str, bytes | None]:
    search = new_search(session, job, slot, source, lambda _: False)
    try:
        source.note_delivered(search, items)
    except CannotLook as error:
        log.info("The next tick reads the items again. %s", error.fault)
    return changed_notes([search])


def _stored(session: Session, job: Job) -> dict[str, str]:
    try:
        page = json.loads(session.ledger.files([_FILE])[_FILE])
        return {name: str(note) for name, note in page["notes"].items()} if page["when"] == _keys(job) else {}
    except (ValueError, KeyError, TypeError, AttributeError):
        return {}


def _keys(job: Job) -> str:
    """Notes that were taken under another `when` say nothing."""
    return hashlib.sha256(repr(job.keys.when).encode()).hexdigest()[:16]
