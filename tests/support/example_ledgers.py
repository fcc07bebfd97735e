"""Made-up jobs and ledgers, for the tests of `status` and `report` and for the picture in the docs."""

import random
from datetime import UTC, datetime, timedelta

from watchclock.ledger.proposals import PULL, Fate, proposal
from watchclock.ledger.records import encode, new_record
from watchclock.ledger.store import GitStore, RefContent, job_key
from watchclock.system.environment import Environment
from watchclock.system.git import Git

NOW = datetime(2026, 10, 15, 6, 0, tzinfo=UTC)
SCHEDULE = "47 8 * * * (Asia/Tokyo)"
DAILY = '---\nschedule: "47 8 * * *"\ntimezone: Asia/Tokyo\nlimits: {usd_per_month: 40}\n---\nWrite the docs.\n'


def due(days_ago):
    return datetime(2026, 10, 14, 23, 47, tzinfo=UTC) - timedelta(days=days_ago)


def claim(days_ago, late=5, **fields):
    at = due(days_ago) + timedelta(minutes=late)
    usual = {"slot": due(days_ago), "schedule": SCHEDULE, "reserved_usd": 5.0, "lease_until": at + timedelta(hours=1)}
    return new_record("claim", at, **usual | fields)


def ran(days_ago, outcome="delivered", cause=None, cost=1.0, late=5, run=None, **fields):
    """A claim and its settle. With no `cost`, none was reported."""
    claimed = claim(days_ago, late, run=run)
    settle = new_record(
        "settle", due(days_ago) + timedelta(minutes=late + 4), claim=claimed["id"], outcome=outcome, cause=cause,
        cost_usd=cost, cost_source="reserved" if cost is None else "reported",
        uses_attempt=outcome == "failed" or None, **fields,
    )  # fmt: skip
    return [claimed, settle]


def skipped(kind, days_ago, **fields):
    return [new_record(kind, due(days_ago) + timedelta(minutes=9), slot=due(days_ago), schedule=SCHEDULE, **fields)]


def store(project, name, records, where="origin"):
    """Writes a new ledger from records, or from bytes."""
    git = Git(project.path if where == "local" else project.remote, Environment(project.env))
    data = records if isinstance(records, bytes) else encode(records)
    assert GitStore(git, None).swap(job_key(name), RefContent(), data, {})


def example(project):
    """One job that mostly delivers, and one that has begun to fail."""
    dice = random.Random(4)
    odd_days = {
        71: skipped("missed", 71),
        52: ran(52, "failed", "max-turns", 2.4, 140),
        51: ran(51, "stopped", cost=0.4),
        33: ran(33, "empty", cost=0.2),
        19: ran(19, "waiting", "usage-limit", 0.0),
        3: ran(3, "failed", "api-error", 0.3) + ran(3, cost=1.1, late=44),
    }
    docs, triage = [], []
    for day in range(80, -1, -1):
        cost, late = round(dice.uniform(0.6, 1.4), 2), round(dice.lognormvariate(2.8, 0.8))
        docs += odd_days.get(day) or ran(day, cost=cost, late=late)
        if 1 < day < 60:
            triage += ran(day, cost=round(cost / 5, 2), late=late) if dice.random() < 0.5 else skipped("idle", day)
    denied = {"summary": "It was refused WebFetch.", "remedy": "Add `WebFetch` to `tools.allow`."}
    triage += ran(1, "failed", "denied", 0.12, **denied) + ran(0, "failed", "denied", 0.11, **denied)
    fates = ["rejected" if dice.random() < 0.15 else "merged" for _ in range(30)]
    triage[-1]["proposals"] = [proposal(number, PULL, "Triage", Fate(fate)) for number, fate in enumerate(fates, 1)]
    for name, records in {"nightly-docs": docs, "triage": triage}.items():
        project.write(f".github/watchclock/{name}.md", DAILY)
        store(project, name, records)
