"""An agent job as people write one, and its ledger after any number of delivered slots."""

import itertools
import uuid
from datetime import UTC, datetime, timedelta

from watchclock.base.item import Item
from watchclock.base.times import iso
from watchclock.job.config import parse_config
from watchclock.job.job_file import parse_job
from watchclock.ledger.decision import Go
from watchclock.ledger.gate_records import claim_record
from watchclock.ledger.ledger import Ledger, LedgerWrite
from watchclock.ledger.records import encode, new_record
from watchclock.ledger.snapshot import KEPT
from watchclock.ledger.store import GitStore, RefContent, job_key
from watchclock.ledger.tick import Tick
from watchclock.system.environment import Environment
from watchclock.system.git import Remote
from watchclock.system.site import Site

LAST_SLOT = datetime(2026, 10, 12, 9, 7, tzinfo=UTC)
NOW = iso(LAST_SLOT + timedelta(minutes=30))
HOUR = timedelta(hours=1)
QUARTER = 90 * 24  # Hourly slots.
CONFIG = "limits: {usd_per_month: 1000}\nalerts: {assignees: [octocat]}\n"
JOB = """\
---
schedule: "7 * * * *"
timezone: Asia/Tokyo
when: {command: echo topic-0}
state: [STATE.md]
tools: {allow: [WebFetch], domains: [docs.python.org]}
publish: {as: pr, paths: ["research/**"]}
expect:
  - file: {path: STATE.md, changed: true, max_lines: 100}
  - pr: {paths: ["research/**"]}
limits: {usd_per_run: 2, usd_per_month: 500}
---
Research {{ item }} and write your findings under research/.
"""


def install(project, slots, text=JOB, every=HOUR):
    """The job `research`, whose latest slots have all been delivered."""
    project.config(CONFIG)
    project.job("research", text)
    write_ledger(project, "research", slots, text, every)
    return project


def write_ledger(project, name, slots, text=JOB, every=HOUR):
    """The ledger as version 1.0 left it, and then the last two slots as this version writes them."""
    job, base = parse_job(text, f"{name}.md", name, parse_config(CONFIG)), project.git("rev-parse", "HEAD")
    recent = min(slots, KEPT // every)
    deliveries = [_delivery(job, ago, LAST_SLOT - ago * every, base) for ago in reversed(range(recent))]
    old = [Item(f"topic-{ago}").id for ago in range(recent, slots)]
    totals = {"first_at": LAST_SLOT - slots * every, "runs": len(old), "done_items": " ".join(old)}
    records = [new_record("snapshot", LAST_SLOT, **totals)] if old else []
    records += itertools.chain(*deliveries[:-2])
    site = Site(project.path, Environment(project.env), lambda: LAST_SLOT + timedelta(minutes=4))
    store = GitStore(site.git, Remote(str(project.remote)))
    assert store.swap(job_key(name), RefContent(), encode(records), {"STATE.md": b"Nothing is open.\n"})
    ledger = Ledger(site, store, name)
    for delivery in deliveries[-2:]:
        ledger.update(lambda _, delivery=delivery: LedgerWrite(delivery))


def _delivery(job, ago, due, base):
    """The three records of a run on Actions that took one item and opened a pull request."""
    number = str(18_000_000_000 - ago)
    url = f"https://github.com/acme/demo/actions/runs/{number}"
    run = {"id": number, "attempt": "1", "url": url, "workflow": f"{job.name}.yml", "event": "schedule"}
    tick = Tick(due + timedelta(minutes=1), number, "schedule", reserve_usd=2.0, run=run)
    claim = claim_record(job, tick, iso(due), Go(1, (Item(f"topic-{ago}"),)), base=base, branch="main")
    ended = due + timedelta(minutes=3)
    shared = {"claim": claim["id"], "slot": claim["slot"], "cost_usd": 0.42, "cost_source": "reported"}
    prepared = new_record(
        "prepared", ended, **shared, lease_until=ended + timedelta(minutes=20), session=str(uuid.uuid4()),
        result="RESULT done=1 stopped=0", changed=True, state=["STATE.md"],
    )  # fmt: skip
    settle = new_record(
        "settle", ended, **shared, links=[f"https://github.com/acme/demo/pull/{900_000 - ago}"],
        outcome="delivered", summary="The evidence shows that the work was delivered.",
    )  # fmt: skip
    return [claim, prepared, settle]
