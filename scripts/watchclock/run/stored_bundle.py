"""A ticket and its bundle in the ledger, from `prepared` until the delivery ends. docs/ledger.md has the format."""

import json
from dataclasses import replace

from watchclock.base.ending import Ending
from watchclock.base.item import Item
from watchclock.base.outcomes import Cause
from watchclock.base.result_line import parse_result_line
from watchclock.base.secrets import redact_json
from watchclock.ledger.history import Attempt, History
from watchclock.ledger.ledger import Ledger, patch_file
from watchclock.ledger.records import Record, time_of
from watchclock.ledger.state_files import waiting_path
from watchclock.run.bundle import Bundle
from watchclock.run.ticket import Ticket
from watchclock.run.verdict import Work


def files_for(ticket: Ticket, bundle: Bundle, secrets: tuple[str, ...]) -> dict[str, bytes | None]:
    # A later tick reads the job as it is by then, so that a corrected key takes effect.
    papers = {"ticket": replace(ticket, job_text="", config_text="").to_json(), "bundle": bundle.manifest()}
    return {
        _manifest_file(bundle.claim): json.dumps(redact_json(papers, secrets)).encode(),
        **({patch_file(bundle.claim): bundle.patch} if bundle.patch else {}),
        **{waiting_path(path): data for path, data in bundle.state.items()},
    }


def no_longer_needed(history: History, ended: str) -> dict[str, None]:
    """The manifests to remove, once the attempt with that id has been settled."""
    recent = [attempt for attempt in history.attempts if attempt.id == ended] + history.attempts[-2:]
    over = [each for each in recent if not (each.is_open or each.is_unfinished or each is history.just_failed)]
    return {_manifest_file(attempt.id): None for attempt in over if attempt.prepared}


def load(ledger: Ledger, attempt: Attempt) -> tuple[Ticket, Bundle]:
    claim, prepared = attempt.claim, attempt.prepared
    listed = claim.get("items", [])
    items = [Item(item["name"], issue=item.get("issue"), claimed_id=item["id"]) for item in listed]
    if prepared is None:
        return Ticket(claim, tuple(items)), Bundle(attempt.id, Work(Ending(), False, False, False))
    # A later run's state is newer than this one's.
    is_newest = attempt.id == next(each.id for each in reversed(ledger.history.attempts) if each.prepared)
    waiting = {waiting_path(path): path for path in prepared.get("state", ())} if is_newest else {}
    found = ledger.files([_manifest_file(attempt.id), patch_file(attempt.id), *waiting])
    bundle = _from_record(attempt.id, prepared)
    if papers := json.loads(found.get(_manifest_file(attempt.id), b"null")):
        bundle = Bundle.from_manifest(papers["bundle"])
        # Masking a secret in a name would change the id, so the claim's stands.
        whole = zip(Ticket.from_json(papers["ticket"]).items, listed, strict=True)
        items = [replace(item, claimed_id=claimed["id"]) for item, claimed in whole]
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
