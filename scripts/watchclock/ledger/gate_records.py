"""What a decision leaves in the ledger. A skip that was recorded once writes nothing more."""

from datetime import timedelta

from watchclock.base.item import Item
from watchclock.base.outcomes import Reason
from watchclock.job.job_file import Job
from watchclock.job.slots import due_time
from watchclock.ledger.decision import Go, Skip
from watchclock.ledger.history import HELD, History
from watchclock.ledger.pauses import PAUSED, is_within, pause_spans
from watchclock.ledger.record_types import ClaimedItem, Kind
from watchclock.ledger.records import Record, new_record
from watchclock.ledger.tick import Tick, missed_before, schedule_text
from watchclock.ledger.work_markers import work_markers

LEASE_MARGIN = timedelta(minutes=10)
PUBLISH_LEASE = timedelta(minutes=20)
LONGEST_RUN = timedelta(hours=6)  # GitHub's own limit. It bounds the lease of a job with `timeout: off`.
MAX_ITEM_NAME = 200


def lease_length(job: Job) -> timedelta:
    return (job.limits.timeout or LONGEST_RUN) + LEASE_MARGIN


def claim_record(job: Job, tick: Tick, slot: str, go: Go, *, base: str | None, branch: str | None) -> Record:
    def claimed(item: Item) -> ClaimedItem:
        named = ClaimedItem(id=item.id, name=item.name[:MAX_ITEM_NAME])
        return {**named, "issue": item.issue} if item.issue else named

    items = [claimed(item) for item in go.items]
    return new_record(
        "claim", tick.now, slot=slot, items=items, attempt=go.attempt, work=work_markers(job, slot, go.items),
        lease_until=tick.now + lease_length(job), reserved_usd=tick.reserve_usd, base=base, branch=branch,
        schedule=schedule_text(job), run=dict(tick.run),
    )  # fmt: skip


def records_before_claim(job: Job, history: History, tick: Tick, slot: str, *, is_asked: bool = False) -> list[Record]:
    """A request passes `limits.runs`, and does not end that pause."""
    lifted = [record for record in _lifted(history, tick, None) if not (is_asked and record["why"] == "runs")]
    return [*lifted, *missed_before(job, history, slot, tick.now)]


def skip_records(
    job: Job, history: History, tick: Tick, slot: str, skip: Skip, *, learned: bool = False
) -> list[Record]:
    """`learned`: the source has new notes, which only a record can take into the ledger."""
    records = _lifted(history, tick, skip)
    if _is_pause_in_force(skip) and skip.why not in history.pauses:
        records.append(new_record("pause", tick.now, why=skip.why, note=skip.sentence))
    elif _is_news(history, tick, slot, skip) or (learned and skip.reason is Reason.IDLE):
        # Nothing before the job existed is missed.
        kind: Kind = "missed" if skip.reason is Reason.LATE and history.latest_served else "idle"
        if skip.reason is Reason.LATE and (due := due_time(slot)) and is_within(pause_spans(history), due):
            kind, skip = "idle", skip._replace(why=PAUSED)
        records += missed_before(job, history, slot, tick.now)
        records.append(
            new_record(
                kind,
                tick.now,
                slot=slot,
                why=skip.why,
                passed_over=skip.passed_over or None,
                schedule=schedule_text(job),
                run=dict(tick.run),
            )
        )
    return records


def _is_pause_in_force(skip: Skip) -> bool:
    """Otherwise only the slot is paused, by a holiday that is over."""
    return skip.reason is Reason.PAUSED and skip.why != PAUSED


def _lifted(history: History, tick: Tick, skip: Skip | None) -> list[Record]:
    """Ends the pauses whose reason has passed, which is known only of those that the decision got past."""
    ended = history.pauses.keys() - HELD
    if skip and skip.why == "switch":
        ended = set()
    elif tick.force or tick.own_doing or (skip and skip.reason in {Reason.DONE, Reason.RUNNING, Reason.PAUSED}):
        ended &= {"switch"}
    return [new_record("resume", tick.now, why=why) for why in sorted(ended)]


def _is_news(history: History, tick: Tick, slot: str, skip: Skip) -> bool:
    if tick.own_doing or _is_pause_in_force(skip) or not (skip.reason is Reason.IDLE or skip.why):
        return False
    served = [record for record in history.records if record["type"] in {"claim", "idle", "missed"}]
    if due_time(slot):
        served = [record for record in served if record.get("slot") == slot]
        if served and skip.reason is Reason.LATE:
            return False
    if not served or served[-1]["type"] == "claim":
        return True
    return (served[-1].get("why", ""), served[-1].get("passed_over", 0)) != (skip.why, skip.passed_over)
