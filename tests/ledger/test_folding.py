"""A ledger that folds decides and alerts as one that keeps every record, and stays small."""

import contextlib
import random
from datetime import timedelta, timezone

import pytest

from support.ledgers import HOURLY, ITEMS, TickingJob, shrink
from watchclock.base.errors import CannotLook, GitError
from watchclock.base.item import Item
from watchclock.ledger import kept_records, snapshot
from watchclock.ledger.budget import period_start
from watchclock.ledger.decision import Go
from watchclock.ledger.fact_index import FactIndex
from watchclock.ledger.health import assess
from watchclock.ledger.ledger import LedgerWrite, patch_file
from watchclock.ledger.records import new_record
from watchclock.ledger.requests import retry_record, words
from watchclock.ledger.source_warnings import standing_warning
from watchclock.ledger.store import MemoryStore

ZONES = [timezone(timedelta(hours=hours)) for hours in (-12, -3.5, 0, 5.75, 9, 14)]
KEY = "jobs/nightly"
ENDINGS = [
    {"outcome": "delivered"},
    {"outcome": "failed", "cause": "max-turns"},
    {"outcome": "failed", "cause": "denied", "saved": "It is saved."},
    {"outcome": "failed", "cause": "auth", "uses_attempt": None},
    {"outcome": "stopped"},
]


@pytest.fixture(autouse=True)
def small_sizes(monkeypatch):
    shrink(monkeypatch)


def deliver(job, count, first=0):
    for number in range(first, first + count):
        assert isinstance(job.later(hours=1).tick(items=[Item(f"item-{number}")]), Go)


def judgement(job, history):
    starts = [period_start(period, job.now, zone) for period in ("day", "month") for zone in ZONES]
    return {
        "problems": sorted(problem.cause for problem in assess(job.job, history, job.now).problems),
        "spent": [history.spent_since(start) for start in starts],
        "streak": history.failed_streak(),
        "runs": history.finished_runs,
        "first": history.first_seen,
    }


@pytest.mark.parametrize("keys", [(HOURLY,), (HOURLY, ITEMS), (ITEMS,)], ids=["slots", "items", "events"])
@pytest.mark.parametrize("seed", range(2))
def test_folding_changes_no_decision_alert_or_budget(keys, seed, monkeypatch):
    monkeypatch.setattr(kept_records, "TROUBLED", 100)
    dice = random.Random(seed)
    job = TickingJob(*keys, "limits: {failures: 40, open_prs: 1, max_wait: 20h}")
    for step in range(150):
        if step % 25 == 0:  # Good spells, bad ones, and long waits.
            weights, open_prs = [dice.choice([1, 30]), 2, 1, 1, 0.3], dice.choice([0, 0, 0, 1])
        items = [Item(f"item-{number}") for number in (*range(max(0, step - 30), step // 2 + 1), *range(0, step, 9))]
        items = list(dict.fromkeys(items))
        job.later(minutes=dice.choice([20, 60, 60, 200]))
        head, whole = job.ledger().history, job.unfolded()
        folded, unfolded = (job.decide(history, items, open_prs)[2] for history in (head, whole))
        assert folded == unfolded
        assert judgement(job, head) == judgement(job, whole)
        job.tick(items=items, open_prs=open_prs, **dice.choices(ENDINGS, weights)[0])
    restored = job.ledger().whole_history()
    assert restored.records[1:] == job.written
    assert judgement(job, restored) == judgement(job, job.unfolded())
    assert job.ledger().history.snapshot["folds"] >= 5


def test_a_year_is_as_small_as_a_quarter_and_forgets_no_item():
    job, sizes = TickingJob(HOURLY.replace("7 *", "7 0"), ITEMS), []
    for number in range(365):
        job.later(days=1).tick(items=[Item(f"item-{number}")])
        sizes.append(len(job.store.read(KEY)[KEY].data))
    assert max(sizes[270:]) <= 1.1 * max(sizes[:100])
    history, whole = job.ledger().history, job.ledger().whole_history()
    assert [history.item(Item(f"item-{number}").id).done for number in range(366)] == [True] * 365 + [False]
    assert 90 <= len(whole.attempts) < 120
    assert whole.finished_runs == 365
    assert len(job.store.read("archive/*")) < 15  # Expired volumes are used again.


def test_a_fact_outlasts_its_record_and_the_newest_value_wins():
    job = TickingJob(HOURLY, ITEMS)
    job.add(new_record("resume", job.now, remember={"key 週報": "open\n", "key other": "kept"}))
    deliver(job, 30)
    assert "key other" not in job.ledger().history.remembered
    job.add(new_record("resume", job.now, remember={"key 週報": "merged"}))
    for first in (30, 60):
        recalled = [job.ledger().history.recall(key) for key in ("key 週報", "key other", "key unused")]
        assert recalled == ["merged", "kept", None]
        deliver(job, 30, first)


def test_a_kept_record_does_not_bring_back_an_old_fact():
    job = TickingJob(HOURLY)
    job.add(new_record("lost", job.now, remember={"key": "old"}))
    job.add(new_record("resume", job.later(days=100).now, remember={"key": "new"}))
    for _ in range(12):
        job.later(hours=1).tick()
        assert job.ledger().history.recall("key") == "new"


def test_the_slots_of_a_long_holiday_are_not_missed():
    job = TickingJob('schedule: "7 0 * * 1"')
    job.tick()
    job.add(new_record("pause", job.now, why="manual"))
    job.add(new_record("resume", job.later(days=100).now))
    job.tick()
    assert "missed" not in {record["type"] for record in job.written}


@pytest.mark.parametrize("outcome", ["stopped", "failed", "delivered"])
def test_what_people_said_lasts_until_the_item_is_delivered(outcome):
    job, item = TickingJob(HOURLY, ITEMS, "limits: {attempts: 1}"), Item("asked")
    job.tick("stopped", [item])
    for answer in ("first", "second"):
        history = job.ledger().history
        asked = retry_record(job.job, history, history.attempts[-1], job.now, why="button", said=[words("a", answer)])
        claim = history.attempts[-1].claim | {"id": answer, "request": asked["id"]}
        ending = {"outcome": outcome if answer == "second" else "stopped", "uses_attempt": outcome == "failed"}
        job.add(asked, claim, new_record("settle", job.now, claim=answer, **ending))
    deliver(job, 30)
    history = job.ledger().history
    assert history.open_requests == []
    said = [[each["text"] for each in request.record["thread"]] for request in history.requests[-1:]]
    assert said == ([] if outcome == "delivered" else [["first", "second"]])


def test_a_warning_stands_until_another_ends_it():
    job = TickingJob(HOURLY, ITEMS)
    job.add(new_record("warning", job.now, summary="Row 3 has no date."))
    deliver(job, 30)
    assert standing_warning(job.later(days=100).ledger().history).summary == "Row 3 has no date."


def test_a_re_run_of_an_old_event_is_still_done():
    job = TickingJob()
    for run in range(40):
        job.later(minutes=5).tick(run=str(run))
    assert not job.ledger().history.in_slot("run:3")
    assert job.tick(run="3").reason == "done"


def test_saved_work_outlasts_its_neighbours():
    job = TickingJob(HOURLY)
    job.tick("failed", saved="It is saved.")
    patch = patch_file(job.written[0]["id"])
    job.ledger().update(lambda _: LedgerWrite([new_record("resume", job.now)], {patch: b"diff"}))
    deliver(job, 30)
    assert job.ledger().files([patch]) == {patch: b"diff"}


class Crash(BaseException):
    pass


class Interrupted(MemoryStore):
    """Runs `event` just before one of the writes."""

    countdown, event = -1, None

    def swap(self, *args):
        self.countdown -= 1
        if self.countdown == 0:
            self.event()
        return super().swap(*args)


def released_ledger(monkeypatch):
    """Forty deliveries, and nothing folded."""
    job = TickingJob(HOURLY, ITEMS, store=Interrupted())
    with monkeypatch.context() as patch:
        patch.setattr(snapshot, "TAIL_BYTES", 10**9)
        deliver(job, 40)
    return job


@pytest.mark.parametrize("write", range(1, 6), ids=["archive", "claim", "index", "settle", "next"])
@pytest.mark.parametrize("trouble", ["crash", "another runner"])
def test_a_migration_loses_and_repeats_nothing(monkeypatch, write, trouble):
    job = released_ledger(monkeypatch)

    def crash():
        raise Crash

    def another_runner():
        for number in range(30):  # It gets many folds ahead of the one that stalled.
            job.add(new_record("resume", job.now, note="x" * 200, remember={"key count": str(number)}))

    job.store.countdown, job.store.event = write, crash if trouble == "crash" else another_runner
    with contextlib.suppress(Crash):
        deliver(job, 2, 40)
    assert job.store.countdown <= 0
    deliver(job, 10, 50)
    history, whole = job.ledger().history, job.ledger().whole_history()
    assert "index" in history.snapshot
    assert all(history.item(Item(f"item-{number}").id).done for number in range(40))
    assert history.recall("key count") == (None if trouble == "crash" else "29")
    assert sorted(record["id"] for record in whole.records[1:]) == sorted(record["id"] for record in job.written)
    assert history.finished_runs == whole.finished_runs == job.unfolded().finished_runs


def test_a_stalled_runner_puts_no_old_fact_over_a_new_one():
    store = MemoryStore()
    FactIndex(store, "a", {"folds": 5}).add({"fate": "merged"}, print)
    commit = FactIndex(store, "a", {"folds": 2}).add({"fate": "open", "other": "x"}, print)
    assert FactIndex(store, "a", {"index": commit}).look_up(["fate", "other"]) == {"fate": "merged", "other": "x"}


def test_a_ledger_is_not_migrated_under_a_run_in_progress(monkeypatch):
    with monkeypatch.context() as patch:
        job = released_ledger(patch)
        patch.setattr(snapshot, "TAIL_BYTES", 10**9)
        job.later(hours=1).tick(None, items=[Item("slow")])
    job.add(new_record("pause", job.now, why="manual"))
    assert {record["v"] for record in job.ledger().history.records} == {1}


def test_a_host_that_refuses_the_archive_stops_no_work(monkeypatch, caplog):
    job, swap = released_ledger(monkeypatch), MemoryStore.swap

    def only_ledgers(store, key, *rest):
        if key != KEY:
            raise GitError("git push failed (refused).")
        return swap(store, key, *rest)

    monkeypatch.setattr(MemoryStore, "swap", only_ledgers)
    deliver(job, 1, 40)
    assert job.ledger().history.records == job.written
    assert "was not made smaller" in caplog.text


def test_a_job_that_was_forgotten_does_not_find_its_old_items():
    job = TickingJob(HOURLY, ITEMS)
    deliver(job, 30)
    del job.store._pages[KEY]
    deliver(job.later(days=1), 30, 100)
    deliver(job, 30)
    assert job.ledger().whole_history().finished_runs == 60


def test_a_record_that_could_not_be_read_is_not_written():
    job = TickingJob(HOURLY)
    with pytest.raises(CannotLook, match="cost_usd cannot be -1"):
        job.add(new_record("settle", job.now, cost_usd=-1))
    assert job.store.read(KEY) == {}
