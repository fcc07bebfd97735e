"""A job that ticks in this process: the gate's real rules and a real Ledger, with the test saying how runs end.

`job.written` holds every record that was ever added, so a test can ask what a ledger that never folds would say.
"""

from datetime import UTC, datetime, timedelta
from pathlib import Path

from support.ticking import job_text
from watchclock.job.config import parse_config
from watchclock.job.job_file import parse_job
from watchclock.ledger import archive, fact_index, snapshot
from watchclock.ledger.decision import Facts, Go, decide
from watchclock.ledger.gate_records import claim_record, records_before_claim, skip_records
from watchclock.ledger.history import History
from watchclock.ledger.ledger import Ledger, LedgerWrite
from watchclock.ledger.records import new_record
from watchclock.ledger.store import MemoryStore
from watchclock.ledger.tick import Tick, slot_for
from watchclock.system.environment import Environment
from watchclock.system.site import Site

HOURLY = 'schedule: "7 * * * *"'
ITEMS = "when: {command: cat items}"


def shrink(monkeypatch):
    """A few runs now fill what a month would."""
    monkeypatch.setattr(snapshot, "TAIL_BYTES", 1500)
    monkeypatch.setattr(snapshot, "FACT_BYTES", 100)
    monkeypatch.setattr(archive, "VOLUME_BYTES", 5000)
    monkeypatch.setattr(fact_index, "FILE_BYTES", 200)


class TickingJob:
    def __init__(self, *keys, store=None, now=datetime(2026, 9, 29, 0, 10, tzinfo=UTC)):
        self.job = parse_job(job_text(*keys), "nightly.md", "nightly", parse_config())
        self.store = store or MemoryStore()
        self.now = now
        self.written = []
        self.site = Site(Path(), Environment({}), lambda: self.now, lambda _: None)

    def ledger(self):
        """As a new process sees it."""
        return Ledger(self.site, self.store, "nightly")

    def unfolded(self):
        return History(self.written)

    def later(self, **length):
        self.now += timedelta(**length)
        return self

    def add(self, *records):
        self.ledger().update(lambda _: LedgerWrite(records))
        self.written += records

    def decide(self, history, items=(), open_prs=0, run=None):
        tick = Tick(self.now, run or str(len(self.written)), reserve_usd=5.0)
        slot = slot_for(self.job, history, tick)
        facts = Facts(parse_config().limits, [], open_prs, items, take=2)
        return tick, slot, decide(self.job, history, tick, slot, facts)

    def tick(self, outcome="delivered", items=(), open_prs=0, run=None, **fields):
        """Gives the decision. An outcome of None leaves the claim open."""
        history = self.ledger().history
        tick, slot, decision = self.decide(history, items, open_prs, run)
        if not isinstance(decision, Go):
            self.add(*skip_records(self.job, history, tick, slot, decision))
            return decision
        claim = claim_record(self.job, tick, slot, decision, base=None, branch=None)
        self.add(*records_before_claim(self.job, history, tick, slot), claim)
        if outcome:
            usual = {"cost_usd": 0.5, "cost_source": "reported", "uses_attempt": outcome == "failed" or None}
            self.add(new_record("settle", self.now, claim=claim["id"], slot=slot, outcome=outcome, **usual | fields))
        return decision
