"""What a person can ask for again, and the record that holds such a request.

A request changes nothing that the ledger already says. While it is open, it goes before the job's other work, and
counts only its own attempts.
"""

from collections.abc import Sequence
from datetime import datetime, timedelta

from watchclock.base.outcomes import GOOD, Outcome
from watchclock.job.job_file import Job
from watchclock.ledger.decision import out_of_attempts
from watchclock.ledger.history import HELD, Attempt, History, Request
from watchclock.ledger.item_trouble import has_own_items
from watchclock.ledger.record_types import ClaimedItem, Words
from watchclock.ledger.records import Record, new_record, time_of

MAX_WORDS = 4000
MAX_THREAD = 8
# A scheduler outside GitHub dispatches with a person's token, and would otherwise retry one slot without end.
MAX_PRESSES = 5
_ITEMS = 20
_REVISION_NEWS = timedelta(days=30)


def asked_key(kind: str, name: object) -> str:
    """The ledger remembers each comment, review and press that it has acted on."""
    return f"asked {kind} {name}"


def undelivered(job: Job, history: History, now: datetime) -> list[Attempt]:
    """The latest attempt at each slot, item or revision that is still not delivered, oldest first."""
    latest: dict[str, Attempt] = {}
    for attempt in history.attempts:
        if "revises" in attempt.claim:
            latest[f"pull {attempt.claim['revises']['pull']}"] = attempt
        elif has_own_items(job, attempt):
            latest |= {f"item {item['name']}": attempt for item in attempt.items}
        else:
            latest["slot"] = attempt  # A later slot takes the place of an earlier one.
    found = {
        attempt.id
        for attempt in latest.values()
        if not (attempt.is_open or is_delivered(attempt))
        and not ("revises" in attempt.claim and now - time_of(attempt.last) > _REVISION_NEWS)
    }
    return [attempt for attempt in history.attempts if attempt.id in found][-_ITEMS:]


def is_delivered(attempt: Attempt, item: str | None = None) -> bool:
    """A run can deliver, and leave an item with nothing."""
    left = [each["name"] for each in attempt.items if each["id"] in attempt.last.get("left_open", ())]
    return attempt.outcome in GOOD and (item not in left if item else not left)


def is_stuck(job: Job, history: History, attempt: Attempt) -> bool:
    """Whether no tick will try it again unless a person asks."""
    if attempt.is_open or attempt.outcome in GOOD or open_request_for(history, attempt):
        return False
    return attempt.outcome == Outcome.STOPPED or out_of_attempts(job, history.failures(attempt))


def open_request_for(history: History, attempt: Attempt) -> Request | None:
    return next((each for each in history.open_requests if each.work & attempt.work), None)


def items_left(history: History, attempt: Attempt) -> list[ClaimedItem]:
    """Its items, less those that a later attempt has taken."""
    later = history.attempts[history.attempts.index(attempt) + 1 :]
    taken = {item["name"] for each in later for item in each.items}
    return [item for item in attempt.items if item["name"] not in taken and not is_delivered(attempt, item["name"])]


def words(by: str, text: str) -> Words:
    text = text.strip()
    return Words(by=by, text=text if len(text) <= MAX_WORDS else f"{text[:MAX_WORDS]}\n[The rest is cut.]")


def retry_record(
    job: Job,
    history: History,
    attempt: Attempt,
    now: datetime,
    *,
    why: str,
    by: str = "",
    said: Sequence[Words] = (),
    keys: Sequence[str] = (),
    issue: int | None = None,
    item: str | None = None,
) -> Record:
    """Asks for an attempt's work again. It carries on all that people have said about that work."""
    before = open_request_for(history, attempt) or attempt.request
    new = [each for each in said if each["text"]]
    if new and (question := attempt.last.get("detail")) and attempt.outcome == Outcome.STOPPED:
        new[0] = {**new[0], "question": question}
    return new_record(
        "request", now, why=why, by=by, slot=attempt.slot, follows=attempt.id, tries=job.limits.attempts, issue=issue,
        items=[each for each in items_left(history, attempt) if item in {None, each["name"]}] or attempt.items,
        revises=attempt.claim.get("revises"), remember=dict.fromkeys(keys, "done"),
        thread=[*(before.record.get("thread", ()) if before else ()), *new][-MAX_THREAD:],
    )  # fmt: skip


def slot_record(
    job: Job, slot: str, now: datetime, *, by: str = "", said: Sequence[Words] = (), keys: Sequence[str] = ()
) -> Record:
    """Asks for a slot that no run has tried."""
    return new_record(
        "request", now, why="retry", by=by, slot=slot, tries=job.limits.attempts,
        thread=[each for each in said if each["text"]], remember=dict.fromkeys(keys, "done"),
    )  # fmt: skip


def withdrawal(request: Request, now: datetime, reason: str) -> Record:
    return new_record("request", now, ends=request.id, note=reason)


def breaker_lifted(history: History, requests: Sequence[Record], now: datetime) -> list[Record]:
    """Whoever asks for failed work again has looked at it, which is all that the breaker waits for."""
    is_lifted = history.pauses.keys() & HELD == {"breaker"} and any("follows" in record for record in requests)
    return [new_record("resume", now, note="A person asked for the work again.")] if is_lifted else []


def late_slot(history: History) -> str | None:
    """The latest slot, if its tick came too late to start it."""
    served = history.latest_served
    is_late = served and served["type"] == "missed" and served.get("why") == "late"
    return served["slot"] if served and is_late else None


def presses(history: History, attempt: Attempt) -> int:
    return sum(1 for each in history.requests if each.record.get("why") == "button" and each.work & attempt.work)
