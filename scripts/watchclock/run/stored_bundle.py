"""A ticket and its bundle in the ledger, until the delivery ends. docs/internals/ledger-format.md has the format."""

import json
from dataclasses import replace
from typing import Any

from watchclock.base.ending import Ending
from watchclock.base.item import Item
from watchclock.base.outcomes import Cause
from watchclock.base.result_line import parse_result_line
from watchclock.base.secrets import holds_secret, redact_json
from watchclock.ledger.clock import with_own_slot
from watchclock.ledger.history import Attempt, History
from watchclock.ledger.ledger import Ledger, patch_file
from watchclock.ledger.records import Record, time_of
from watchclock.ledger.state_files import waiting_path
from watchclock.run.bundle import Bundle
from watchclock.run.ticket import Ticket
from watchclock.run.verdict import Work


def ticket_files(ticket: Ticket, secrets: tuple[str, ...]) -> dict[str, bytes | None]:
    """Stored with the claim, for a work job and a settle job on other runners."""
    return {_manifest_file(ticket.claim["id"]): as_stored(ticket, secrets)}


def as_stored(ticket: Ticket, secrets: tuple[str, ...]) -> bytes:
    return json.dumps({"ticket": _masked(ticket, secrets)}).encode()


def _masked(ticket: Ticket, secrets: tuple[str, ...]) -> dict[str, Any]:
    """Other runners run this job text, so what only looks secret stays: the password in a test database's URL."""
    texts = {"job_text": ticket.job_text, "config_text": ticket.config_text}
    masked: dict[str, Any] = redact_json(ticket.to_json(), secrets)
    return masked | {name: text for name, text in texts.items() if not holds_secret(text, secrets)}


def stored_ticket(ledger: Ledger, claim_id: str) -> bytes:
    return ledger.files([_manifest_file(claim_id)]).get(_manifest_file(claim_id), b"")


def issued_ticket(stored: bytes, attempt: Attempt) -> Ticket | None:
    return _ticket_in(json.loads(stored), attempt) if stored else None


def attempt_in(stored: bytes) -> Attempt:
    """As the ledger held it when the ticket was issued."""
    claim = json.loads(stored)["ticket"]["claim"]
    return Attempt(claim, claim)


def _ticket_in(parts: dict[str, Any], attempt: Attempt) -> Ticket:
    """Masking a secret in an item's name would change its id, so the claim's stands."""
    ticket = Ticket.from_json(parts["ticket"])
    items = (replace(item, claimed_id=listed["id"]) for item, listed in zip(ticket.items, attempt.items, strict=True))
    return replace(ticket, claim=with_own_slot(attempt.claim), items=tuple(items))


def takes_a_bundle(history: History, attempt: Attempt) -> bool:
    """A run whose bundle was missing or refused can still bring one, until another run is claimed."""
    came_to_nothing = attempt.cause == Cause.LOST or attempt.last.get("refused", False)
    return not attempt.prepared and (attempt.is_open or (came_to_nothing and attempt is history.attempts[-1]))


def awaiting_checks(history: History) -> list[Attempt]:
    """Finished work that a work job must check again, because its branch has moved."""
    recent = history.attempts[-10:]
    taken_up = {each.claim.get("rechecks") for each in recent if each.cause != Cause.LOST and not each.is_free}
    return [attempt for attempt in recent if attempt.last.get("recheck") and attempt.id not in taken_up]


def files_for(ticket: Ticket, bundle: Bundle, secrets: tuple[str, ...]) -> dict[str, bytes | None]:
    if not ticket.claim.get("ticket"):  # No other runner reads these, and they may hold a person's uncommitted edits.
        ticket = replace(ticket, job_text="", config_text="")
    parts = {"ticket": _masked(ticket, secrets), "bundle": redact_json(bundle.manifest(), secrets)}
    # The outbox has been validated, so it is UTF-8 and holds no secret.
    outbox = {"outbox": {name: data.decode() for name, data in bundle.outbox.items()}}
    return {
        _manifest_file(bundle.claim): json.dumps(parts | outbox).encode(),
        **({patch_file(bundle.claim): bundle.patch} if bundle.patch else {}),
        **{waiting_path(path): data for path, data in bundle.state.items()},
    }


def no_longer_needed(history: History, ended: str) -> dict[str, None]:
    """The manifests to remove, once the attempt with that id has been settled."""
    needed = [history.just_failed, *awaiting_checks(history)]
    return {
        _manifest_file(each.id): None
        for each in (*filter(None, [history.attempt(ended)]), *history.attempts[-3:])
        if (each.prepared or each.claim.get("ticket"))
        and not (each.is_open or each.is_unfinished or each in needed or takes_a_bundle(history, each))
    }


def load(ledger: Ledger, attempt: Attempt) -> tuple[Ticket, Bundle]:
    """The ticket has no job text: a later tick reads the job as it is by then, so a corrected key takes effect."""
    claim, prepared = with_own_slot(attempt.claim), attempt.prepared
    listed = claim.get("items", [])
    items = [Item(item["name"], issue=item.get("issue"), claimed_id=item["id"]) for item in listed]
    if prepared is None:
        return Ticket(claim, tuple(items)), Bundle.without_work(attempt.id)
    # A later run's state is newer than this one's.
    is_newest = attempt.id == next(each.id for each in reversed(ledger.history.attempts) if each.prepared)
    waiting = {waiting_path(path): path for path in prepared.get("state", ())} if is_newest else {}
    found = ledger.files([_manifest_file(attempt.id), patch_file(attempt.id), *waiting])
    bundle = _from_record(attempt.id, prepared)
    if parts := json.loads(found.get(_manifest_file(attempt.id), b"null")):
        outbox = {name: text.encode() for name, text in parts.get("outbox", {}).items()}
        bundle = Bundle.from_manifest(parts["bundle"], outbox=outbox)
        items = list(_ticket_in(parts, attempt).items)
    state = {path: found[place] for place, path in waiting.items() if place in found}
    return Ticket(claim, tuple(items)), replace(bundle, patch=found.get(patch_file(attempt.id), b""), state=state)


def _from_record(claim_id: str, prepared: Record) -> Bundle:
    """Release 1.0 stored no manifest, so its `prepared` record is all there is."""
    ending = Ending(
        cause=next((cause for cause in Cause if cause == prepared.get("cause")), None),
        summary=prepared.get("summary", ""),
        remedy=prepared.get("remedy", ""),
        cost_usd=prepared.get("cost_usd") if prepared.get("cost_source") == "reported" else None,
        retry_at=time_of(prepared, "retry_at") if "retry_at" in prepared else None,
        result=parse_result_line(prepared.get("result", "")),
        session_id=prepared.get("session", ""),
    )
    work = Work(ending, changed=bool(prepared.get("changed")), publishable=True, checked=False)
    return Bundle(claim_id, work, also_done=tuple(prepared.get("also_done", ())))


def _manifest_file(claim_id: str) -> str:
    return f".watchclock/{claim_id}.json"
