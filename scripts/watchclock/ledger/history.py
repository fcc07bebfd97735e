"""What a job's records add up to. Everything is derived from them and their times; no status is stored."""

from collections.abc import Callable, Collection, Iterable, Mapping
from dataclasses import dataclass, field
from datetime import datetime
from functools import cached_property
from typing import NamedTuple, cast

from watchclock.base.outcomes import FINAL, FREE, GOOD, Cause, Outcome
from watchclock.job.slots import due_time
from watchclock.ledger.record_types import ClaimedItem, Pause, Settle, Snapshot
from watchclock.ledger.records import Record, time_of

# Pauses that last until a person ends them. The others end with their reason.
HELD = frozenset({"breaker", "manual"})
# What a run counts as when it reported no cost and `usd_per_run` is off. As zero, no budget would ever stop it.
UNKNOWN_COST_USD = 5.0


# Finds the facts that have left the snapshot for the index. Each call may cost a process, so keys go in together.
LookUp = Callable[[Collection[str]], Mapping[str, str]]


def item_key(item_id: str) -> str:
    return f"item {item_id}"


def slot_key(slot: str) -> str:
    return f"slot {slot}"


def work_of(record: Record) -> frozenset[str]:
    """What a claim or a request is about. An item keeps its name when it changes."""
    if "revises" in record:
        return frozenset({f"pull {record['revises']['pull']}"})
    return frozenset([f"item {item['name']}" for item in record.get("items", ())] or [slot_key(record.get("slot", ""))])


class ItemState(NamedTuple):
    done: bool = False  # It was delivered, or stopped for a person.
    failures: int = 0


@dataclass
class Attempt:
    """One claim, and all that was recorded about it afterwards."""

    claim: Record
    last: Record  # The newest record that moved it on. Whoever wrote that one holds the attempt.
    prepared: Record | None = None
    settles: list[Settle] = field(default_factory=list)  # More than one when publishing or looking was tried again.
    cost_usd: float = 0.0  # The reservation, until a cost is reported.
    request: "Request | None" = field(default=None, compare=False, repr=False)  # The one that it serves.

    @property
    def id(self) -> str:
        return self.claim["id"]

    @property
    def slot(self) -> str:
        return self.claim.get("slot", "")

    @property
    def items(self) -> list[ClaimedItem]:
        return list(self.claim.get("items", ()))

    @property
    def work(self) -> frozenset[str]:
        return work_of(self.claim)

    @property
    def is_a_finished_run(self) -> bool:
        """For `limits.runs`. A revision belongs to the run that opened its pull request."""
        return self.outcome in FINAL and "revises" not in self.claim

    @property
    def item_ids(self) -> list[str]:
        return [item["id"] for item in self.claim.get("items", ())]

    @property
    def item_names(self) -> list[str]:
        return [item["name"] for item in self.claim.get("items", ())]

    @property
    def item_labels(self) -> list[str]:
        """As people read them: an issue is `#12`."""
        return [f"#{item['issue']}" if "issue" in item else item["name"] for item in self.items]

    @property
    def started(self) -> datetime:
        return time_of(self.claim)

    @property
    def run(self) -> dict[str, str]:
        """On Actions: the run's `id`, `url`, `workflow` and `event`."""
        return dict(self.claim.get("run", {}))

    @property
    def is_open(self) -> bool:
        return self.last["type"] != "settle"

    @property
    def lease_until(self) -> datetime:
        return time_of(self.last, "lease_until" if "lease_until" in self.last else "at")

    def is_live(self, now: datetime) -> bool:
        return self.is_open and now < self.lease_until

    @property
    def outcome(self) -> str | None:
        return None if self.is_open else self.last.get("outcome")

    @property
    def cause(self) -> str | None:
        return None if self.is_open else self.last.get("cause")

    @property
    def is_free(self) -> bool:
        """The trouble is the account's or the machine's. It says nothing of the work, and ticks go on trying."""
        return self.cause in FREE or (self.cause == Cause.SANDBOX_OFF and not self.failures)

    @property
    def is_unfinished(self) -> bool:
        """The work is done, but publishing it or seeing it arrive is not."""
        return not self.is_open and bool(self.last.get("unfinished"))

    @property
    def failures(self) -> int:
        return sum(1 for settle in self.settles if settle.get("uses_attempt"))


@dataclass
class Request:
    """A person asked for work again, or for a revision. It has attempts of its own."""

    record: Record
    attempts: list[Attempt] = field(default_factory=list)
    failures: int = 0
    ended_by: str = ""  # The claim that ended its work, its withdrawal, or a later request that took its place.

    @property
    def id(self) -> str:
        return self.record["id"]

    @property
    def work(self) -> frozenset[str]:
        return work_of(self.record)

    @property
    def is_open(self) -> bool:
        return not self.ended_by and ("tries" not in self.record or self.failures < self.record["tries"])

    def take(self, attempt: Attempt) -> None:
        attempt.request = self
        self.attempts.append(attempt)


class History:
    """A tick has the latest records, those that `kept_records.py` names, and a snapshot of the rest."""

    def __init__(self, records: Iterable[Record] = (), look_up: LookUp = lambda _: {}) -> None:
        self.records = list(records)
        self.look_up = look_up
        self.snapshot = cast("Snapshot", {})
        self.pauses: dict[str, Pause] = {}  # Those in force, by `why`.
        self.outside: list[Settle] = []  # Runs that `explain --record` booked. They have a cost and no claim.
        self.loss: Record | None = None  # The ledger began again, and the job's earlier work is known by its markers.
        self.requests: list[Request] = []
        self._attempts: dict[str, Attempt] = {}
        for record in self.records:
            self._take(record)
        self.attempts = list(self._attempts.values())

    def _take(self, record: Record) -> None:
        kind = record["type"]
        if kind == "claim":
            self._attempts[record["id"]] = Attempt(record, record, cost_usd=record.get("reserved_usd", 0.0))
            if "request" in record and (request := self.request(record["request"])):
                request.take(self._attempts[record["id"]])
        elif kind in {"prepared", "settle"} and (attempt := self._attempts.get(record.get("claim", ""))):
            if record.get("cost_source") == "reported":
                attempt.cost_usd = record.get("cost_usd", 0.0)
            elif _has_unknown_cost(record):
                attempt.cost_usd = attempt.cost_usd or UNKNOWN_COST_USD
            if record.get("superseded"):
                return
            attempt.last = record
            if kind == "prepared":
                attempt.prepared = record
            else:
                attempt.settles.append(record)
                self._count_for_requests(attempt, record)
        elif kind == "request":
            self._take_request(record)
        elif kind == "settle":
            self.outside.append(record.copy())
            if _has_unknown_cost(record):
                self.outside[-1]["cost_usd"] = UNKNOWN_COST_USD
        elif kind == "pause":
            self.pauses[record.get("why", "manual")] = record
        elif kind == "resume":
            for why in [record["why"]] if "why" in record else HELD:
                self.pauses.pop(why, None)
        elif kind == "lost":
            self.loss = record
        elif kind == "snapshot":
            self.snapshot = record

    def _take_request(self, record: Record) -> None:
        for earlier in self.requests:
            if earlier.id == record["ends"] if "ends" in record else earlier.work & work_of(record):
                earlier.ended_by = earlier.ended_by or record["id"]
        if "ends" not in record:
            self.requests.append(Request(record))
            followed = self._attempts.get(record.get("follows", ""))
            if followed and followed.is_unfinished:  # Only its delivery is tried again.
                self.requests[-1].take(followed)

    def _count_for_requests(self, attempt: Attempt, settle: Record) -> None:
        if attempt.request:
            attempt.request.failures += bool(settle.get("uses_attempt"))
        for request in self.requests if attempt.outcome in FINAL else ():
            if request is attempt.request or (attempt.outcome in GOOD and request.work & attempt.work):
                request.ended_by = request.ended_by or attempt.id

    def request(self, request_id: str) -> Request | None:
        return next((request for request in reversed(self.requests) if request.id == request_id), None)

    @property
    def open_requests(self) -> list[Request]:
        return [request for request in self.requests if request.is_open]

    def of(self, records: Iterable[Record]) -> "History":
        """The same job's history with other records."""
        return History(records, self.look_up)

    @cached_property
    def tail_start(self) -> int:
        """From this place on, no record has been folded."""
        first = self.snapshot.get("tail_from")
        places = (n for n, record in enumerate(self.records) if record["id"] == first)
        return next(places, int(bool(self.records) and self.records[0] is self.snapshot))

    @cached_property
    def remembered(self) -> dict[str, str]:
        facts = dict(self.snapshot.get("remember", {}))
        for record in self.records[self.tail_start :]:
            facts |= record.get("remember", {})
        return facts

    def recall(self, key: str) -> str | None:
        """The last value that any record's `remember` gave the key, however long ago. Start a key with its kind."""
        return self.remembered[key] if key in self.remembered else self.look_up([key]).get(key)

    def attempt(self, claim_id: str) -> Attempt | None:
        return self._attempts.get(claim_id)

    @property
    def last_attempt(self) -> Attempt | None:
        return self.attempts[-1] if self.attempts else None

    def attempts_after(self, attempt: Attempt) -> list[Attempt]:
        return self.attempts[self.attempts.index(attempt) + 1 :]

    def in_slot(self, slot: str) -> list[Attempt]:
        return [attempt for attempt in self.attempts if attempt.slot == slot]

    def leaves_later_trouble(self, attempt: Attempt) -> bool:
        """Whether it delivered an old slot that a person asked for, while a later slot is still not delivered."""
        if not (attempt.request and attempt.outcome in GOOD and due_time(attempt.slot)):
            return False
        before = self.attempts[: self.attempts.index(attempt)]
        later = [each for each in before if due_time(each.slot) and each.slot > attempt.slot]
        return bool(later) and later[-1].outcome not in GOOD

    def live(self, now: datetime) -> Attempt | None:
        return next((attempt for attempt in reversed(self.attempts) if attempt.is_live(now)), None)

    @property
    def just_failed(self) -> Attempt | None:
        """The latest attempt, if it passed its local checks and then failed on the remote ones."""
        last = self.last_attempt
        return last if last and last.prepared and last.outcome == Outcome.FAILED and not last.is_unfinished else None

    @property
    def first_seen(self) -> datetime | None:
        if "first_at" in self.snapshot:
            return time_of(self.snapshot, "first_at")
        return time_of(self.records[0]) if self.records else None

    @property
    def served(self) -> list[Record]:
        """The records that answer for a slot of the schedule."""
        served = [record for record in self.records if record["type"] in {"claim", "idle", "missed", "lost"}]
        return [record for record in served if record.get("slot", "")[:1].isdigit()]

    @cached_property
    def latest_served(self) -> Record | None:
        """The record that reached furthest into the schedule."""
        return max(reversed(self.served), key=lambda record: record["slot"], default=None)

    @property
    def latest_due(self) -> datetime | None:
        return due_time(self.latest_served["slot"]) if self.latest_served else None

    @property
    def late_slot(self) -> str | None:
        """The latest slot, if its tick came too late to start it."""
        served = self.latest_served
        return served["slot"] if served and served["type"] == "missed" and served.get("why") == "late" else None

    @cached_property
    def _item_changes(self) -> dict[str, ItemState]:
        """What the records add to each item's folded state."""
        changes: dict[str, ItemState] = {}
        for attempt in self.attempts:
            done = attempt.outcome in FINAL
            for item in (*attempt.item_ids, *(attempt.last.get("also_done", ()) if done else ())):
                before = changes.get(item, ItemState())
                left = item in attempt.last.get("left_open", ())  # The run delivered, but nothing for this item.
                changes[item] = ItemState(before.done or (done and not left), before.failures + attempt.failures + left)
        return changes

    @cached_property
    def _folded_items(self) -> dict[str, ItemState]:
        failed = {item: ItemState(failures=count) for item, count in self.snapshot.get("item_failures", {}).items()}
        return failed | dict.fromkeys(self.snapshot.get("done_items", "").split(), ItemState(done=True))

    def item_states(self, ids: Iterable[str], also: Iterable[str] = ()) -> dict[str, ItemState]:
        """`also` are keys that `recall` is about to be asked for."""
        changes = {item: self._item_changes.get(item, ItemState()) for item in ids}
        unknown = [item for item, change in changes.items() if not change.done and item not in self._folded_items]
        indexed = self.look_up([*map(item_key, unknown), *also])

        def whole(item: str, change: ItemState) -> ItemState:
            fact = indexed.get(item_key(item), "0")  # Its failures, or nothing if it is done.
            folded = self._folded_items.get(item) or (
                ItemState(failures=int(fact)) if fact.isdecimal() else ItemState(True)
            )
            return ItemState(folded.done or change.done, folded.failures + change.failures)

        return {item: whole(item, change) for item, change in changes.items()}

    def item(self, item_id: str) -> ItemState:
        return self.item_states([item_id])[item_id]

    def changed_items(self) -> dict[str, ItemState]:
        return self.item_states(item for item, change in self._item_changes.items() if change != ItemState())

    def slot_failures(self, slot: str) -> int:
        return sum(attempt.failures for attempt in self.in_slot(slot))

    def failures(self, attempt: Attempt) -> int:
        """The attempts used up by this one's slot or by one of its items, whichever is more."""
        if attempt.request:
            return attempt.request.failures
        return max([self.slot_failures(attempt.slot), *(self.item(item).failures for item in attempt.item_ids)])

    def own_failures(self, attempt: Attempt) -> int:
        """Its items' or, where it has none, its slot's. Another item's failures must not strand finished work."""
        if attempt.request:
            return attempt.request.failures
        return max((self.item(item).failures for item in attempt.item_ids), default=self.slot_failures(attempt.slot))

    @property
    def finished_runs(self) -> int:
        return self.snapshot.get("runs", 0) + sum(attempt.is_a_finished_run for attempt in self.attempts)

    def costs(self) -> list[tuple[datetime, float]]:
        """Every run that is not folded into the snapshot, with its start and its cost or reservation."""
        booked = [(time_of(record), record.get("cost_usd", 0.0)) for record in self.outside]
        return [(attempt.started, attempt.cost_usd) for attempt in self.attempts] + booked

    def folded_costs(self) -> list[tuple[datetime, float]]:
        return [(datetime.fromisoformat(at), cost) for at, cost in self.snapshot.get("spend", {}).items()]

    def spent_since(self, start: datetime) -> float:
        """`start` is that of the present day or month, in any zone."""
        return round(sum(cost for at, cost in (*self.folded_costs(), *self.costs()) if at >= start), 6)

    def failed_streak(self, but_for: str | None = None) -> int:
        """Slots that failed in a row since the last good one or `resume`, leaving out one that is still open.

        Slots that failed on the same items count once: those items run out of attempts, and must block no others.
        """
        return self.failures_in_a_row(but_for)[0]

    def failures_in_a_row(self, but_for: str | None = None) -> tuple[int, list[str]]:
        """The streak, and the slots or items that are in it, newest first."""
        failed: dict[str, None] = {}
        for record in reversed(self.records[self.tail_start :]):
            attempt = self._attempts.get(record.get("claim", "")) if record["type"] == "settle" else None
            if record["type"] == "resume" and "why" not in record:
                return len(failed), list(failed)
            if attempt is None or record is not attempt.last:
                continue
            if attempt.outcome in FINAL:
                return len(failed), list(failed)
            if attempt.outcome == Outcome.FAILED and attempt.failures and attempt.slot != but_for:
                failed[" ".join(attempt.item_ids) or attempt.slot] = None
        folded = self.snapshot.get("failing", [])
        unnamed = max(0, self.snapshot.get("failed_streak", 0) - len(folded))
        failed |= dict.fromkeys(each for each in folded if each != but_for)
        return len(failed) + unnamed, list(failed)


def _has_unknown_cost(record: Record) -> bool:
    return record.get("cost_source") in {"reserved", "unknown"} and "cost_usd" not in record
