"""What a person can ask for again, and the record that holds such a request.

A request changes nothing that the ledger already says. While it is open, it goes before the job's other work, and
counts only its own attempts.
"""

from collections.abc import Sequence
from datetime import datetime, timedelta
from typing import Any

from watchclock.base.outcomes import GOOD, Outcome
from watchclock.base.words import with_rest_cut
from watchclock.job.job_file import Job
from watchclock.ledger.decision import out_of_attempts
from watchclock.ledger.history import HELD, Attempt, History, Request
from watchclock.ledger.item_trouble import has_own_items
from watchclock.ledger.pauses import timed_resume
from watchclock.ledger.record_types import ClaimedItem, Words
from watchclock.ledger.records import Record, new_record, time_of

MAX_WORDS = 4000
MAX_THREAD = 8
# A scheduler outside GitHub dispatches with a person's token, and would otherwise retry one slot without end.
MAX_PRESSES = 5
_ITEMS = 20
_AGAIN = frozenset({"answer", "retry", "button"})
_NO_ALERT_NEWS = timedelta(days=30)  # How long ticks look for requests about work that has no alert.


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
        elif not history.leaves_later_trouble(attempt):
            latest["slot"] = attempt  # A later slot takes the place of an earlier one.

    def is_old(attempt: Attempt) -> bool:
        return ("revises" in attempt.claim or attempt.outcome in GOOD) and now - time_of(attempt.last) > _NO_ALERT_NEWS

    found = {each.id for each in latest.values() if not (each.is_live(now) or is_delivered(each) or is_old(each))}
    return [attempt for attempt in history.attempts if attempt.id in found][-_ITEMS:]


def is_delivered(attempt: Attempt, item: str | None = None) -> bool:
    """A run can deliver, and leave an item with nothing."""
    left = [each["name"] for each in attempt.items if each["id"] in attempt.last.get("left_open", ())]
    return attempt.outcome in GOOD and (item not in left if item else not left)


def is_stuck(job: Job, history: History, attempt: Attempt) -> bool:
    """Whether no tick will try it again unless a person asks."""
    if attempt.is_open or open_request_for(history, attempt):
        return False
    if attempt.outcome in GOOD:
        return any(out_of_attempts(job, history.item(item["id"]).failures) for item in items_left(history, attempt))
    return attempt.outcome == Outcome.STOPPED or out_of_attempts(job, history.failures(attempt))


def open_request_for(history: History, attempt: Attempt) -> Request | None:
    return next((each for each in history.open_requests if each.work & attempt.work), None)


def items_left(history: History, attempt: Attempt) -> list[ClaimedItem]:
    """Its items, less those that a later attempt has taken."""
    taken = {name for each in history.attempts_after(attempt) for name in each.item_names}
    return [item for item in attempt.items if item["name"] not in taken and not is_delivered(attempt, item["name"])]


def latest_at(history: History, attempts: Sequence[Attempt]) -> Attempt | None:
    """The latest attempt at the same work as the last of these."""
    return next((each for each in reversed(history.attempts) if attempts and each.work & attempts[-1].work), None)


def words(by: str, text: str) -> Words:
    return Words(by=by, text=with_rest_cut(text.strip(), MAX_WORDS))


def retry_record(
    job: Job,
    history: History,
    work: Attempt | str,
    now: datetime,
    *,
    why: str,
    by: str = "",
    said: Sequence[Words] = (),
    keys: Sequence[str] = (),
    issue: int | None = None,
    item: str | None = None,
) -> Record:
    """Asks for an attempt's work again, with all that people have said about it, or for a slot that was not tried."""
    new = [each for each in said if each["text"]]
    common: Any = {"why": why, "by": by, "issue": issue, "tries": job.limits.attempts}
    common["remember"] = dict.fromkeys(keys, "done")
    if isinstance(work, str):
        return new_record("request", now, **common, slot=work, thread=new[-MAX_THREAD:])
    attempt, before = work, open_request_for(history, work) or work.request
    # A later slot may have failed in another way while the question stood.
    askers = (attempt, *reversed(history.attempts)) if why == "answer" else (attempt,)
    if new and (question := next((each.last.get("detail") for each in askers if each.outcome == Outcome.STOPPED), "")):
        new[0] = {**new[0], "question": question}
    return new_record(
        "request", now, **common, slot=attempt.slot, follows=attempt.id, revises=attempt.claim.get("revises"),
        items=[each for each in items_left(history, attempt) if item in {None, each["name"]}] or attempt.items,
        thread=[*(before.record.get("thread", ()) if before else ()), *new][-MAX_THREAD:],
    )  # fmt: skip


def withdrawal(request: Request, now: datetime, reason: str) -> Record:
    return new_record("request", now, ends=request.id, note=reason)


def breaker_lifted(history: History, requests: Sequence[Record], now: datetime) -> list[Record]:
    """Whoever asks for failed work again has looked at it, which is all that the breaker waits for."""
    is_lifted = history.pauses.keys() & HELD == {"breaker"} and any(each.get("why") in _AGAIN for each in requests)
    return [new_record("resume", now, note="A person asked for the work again.")] if is_lifted else []


def pauses_in_the_way(history: History, now: datetime, *, but_for: str = "") -> list[str]:
    """The note of each pause that a request has to wait for."""
    passed = {"runs", but_for, "manual" if timed_resume(history, now) else ""}
    return [pause.get("note", why) for why, pause in history.pauses.items() if why not in passed]


def presses(history: History, attempt: Attempt) -> int:
    return sum(1 for each in history.requests if each.record.get("why") == "button" and each.work & attempt.work)
