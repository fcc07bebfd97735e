"""An agent job as people write one, and its ledger after any number of delivered hourly slots."""

import uuid
from datetime import UTC, datetime, timedelta

from watchclock.base.item import Item
from watchclock.base.times import iso
from watchclock.job.config import parse_config
from watchclock.job.job_file import parse_job
from watchclock.ledger.decision import Go
from watchclock.ledger.gate_records import claim_record
from watchclock.ledger.history import History
from watchclock.ledger.records import encode, new_record
from watchclock.ledger.snapshot import fold
from watchclock.ledger.store import GitStore, RefContent, job_key
from watchclock.ledger.tick import Tick
from watchclock.system.environment import Environment
from watchclock.system.git import Git, Remote

LAST_SLOT = datetime(2026, 10, 12, 9, 7, tzinfo=UTC)
NOW = iso(LAST_SLOT + timedelta(minutes=30))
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


def install(project, slots):
    """The job `research`, whose latest slots have all been delivered."""
    project.config(CONFIG)
    project.job("research", JOB)
    write_ledger(project, "research", slots)
    return project


def write_ledger(project, name, slots):
    job = parse_job(JOB, f"{name}.md", name, parse_config(CONFIG))
    base, records = project.git("rev-parse", "HEAD"), []
    for hours_ago in reversed(range(slots)):
        records += _delivery(job, hours_ago, base)
        if hours_ago % QUARTER == 0:  # A real job folds at every write. Doing it less often ends in the same ledger.
            records = fold(History(records), datetime.fromisoformat(records[-1]["at"]))
    store = GitStore(Git(project.path, Environment(project.env)), Remote(str(project.remote)))
    assert store.swap(job_key(name), RefContent(), encode(records), {"STATE.md": b"Nothing is open.\n"})


def _delivery(job, hours_ago, base):
    """The three records of a run on Actions that took one item and opened a pull request."""
    due, number = LAST_SLOT - timedelta(hours=hours_ago), str(18_000_000_000 - hours_ago)
    url = f"https://github.com/acme/demo/actions/runs/{number}"
    run = {"id": number, "attempt": "1", "url": url, "workflow": f"{job.name}.yml", "event": "schedule"}
    tick = Tick(due + timedelta(minutes=3), number, "schedule", reserve_usd=2.0, run=run)
    claim = claim_record(job, tick, iso(due), Go(1, (Item(f"topic-{hours_ago}"),)), base=base, branch="main")
    ended = due + timedelta(minutes=9)
    shared = {"claim": claim["id"], "slot": claim["slot"], "cost_usd": 0.42, "cost_source": "reported"}
    prepared = new_record(
        "prepared", ended, **shared, lease_until=ended + timedelta(minutes=20), session=str(uuid.uuid4()),
        result="RESULT done=1 stopped=0", changed=True, state=["STATE.md"],
    )  # fmt: skip
    settle = new_record(
        "settle", ended, **shared, links=[f"https://github.com/acme/demo/pull/{100_000 - hours_ago}"],
        outcome="delivered", summary="The evidence shows that the work was delivered.",
    )  # fmt: skip
    return [claim, prepared, settle]
