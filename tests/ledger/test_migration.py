"""Ledgers of each format, in real git: they open whole, and version 1.0 does not misread the new one."""

import json
import runpy
import sys
from pathlib import Path

import pytest

from support.ledgers import HOURLY, ITEMS, TickingJob
from support.ticking import command, job_text, kinds, said, tick
from watchclock.base import errors, times
from watchclock.base.item import Item
from watchclock.ledger import snapshot
from watchclock.ledger.ledger import patch_file
from watchclock.ledger.records import encode
from watchclock.ledger.store import GitStore, RefContent, main_file
from watchclock.system.environment import Environment
from watchclock.system.git import Git, Remote

SAMPLES = Path(__file__).parents[1] / "samples"
REF = "refs/watchclock/jobs/nightly"
ORIGIN = ("--ledger", "origin")


@pytest.fixture
def released_parse(monkeypatch):
    """Every command of version 1.0 reads a ledger with this function. The sample is that release's file, unchanged."""
    monkeypatch.setitem(sys.modules, "watchclock.errors", errors)
    monkeypatch.setitem(sys.modules, "watchclock.rules.times", times)
    return runpy.run_path(SAMPLES / "released-1.0" / "ledger_reader.py")["parse"]


def plant(project, key, files, branch_prefix=None):
    store = GitStore(Git(project.path, Environment(project.env)), Remote(str(project.remote)), branch_prefix)
    store.swap(key, RefContent(), files.pop(main_file(key)), files)


def plant_sample(project, *, but_for=""):
    for key in (
        "jobs/nightly",
        "index/nightly/facts",
        "archive/nightly/0000",
        "archive/nightly/0001",
    ):
        folder = SAMPLES / "ledger-v2" / key
        if key != but_for:
            plant(
                project,
                key,
                {str(path.relative_to(folder)): path.read_bytes() for path in folder.rglob("*") if path.is_file()},
            )


def offer(project, count, *keys):
    project.job("nightly", job_text(HOURLY, f'when: {{command: "seq -f item-%g 0 {count}"}}', command("true"), *keys))


def test_the_frozen_sample_of_the_second_format_opens_whole(project):
    offer(project, 18, "limits: {attempts: 1}")
    plant_sample(project)
    [status] = project.watchclock("status", now="2026-09-29T19:30:00Z").json["jobs"]
    assert status["spend"]["day"]["usd"] == 9
    assert tick(project, "2026-09-29T20:10:00Z", *ORIGIN).json["items"] == ["item-18"]


def test_without_its_index_a_job_stops_and_repeats_nothing(project):
    offer(project, 18)
    plant_sample(project, but_for="index/nightly/facts")
    result = tick(project, "2026-09-29T20:10:00Z", *ORIGIN)
    assert (result.code, "index/nightly/facts" in result.stderr) == (3, True)


@pytest.mark.parametrize("prefix", [None, "claude/watchclock"], ids=["refs", "branches"])
def test_a_large_ledger_of_the_first_format_is_converted_by_one_slot(project, monkeypatch, released_parse, prefix):
    monkeypatch.setattr(snapshot, "TAIL_BYTES", 10**9)
    job = TickingJob(HOURLY, ITEMS)
    job.tick("failed", [Item("item-0")], saved="It is saved.")
    for number in range(180):
        job.store = type(job.store)()  # Only the records are wanted, so each tick may start with none.
        job.later(hours=1).tick(items=[Item(f"item-{2 * number}"), Item(f"item-{2 * number + 1}")])
    patch, ref = patch_file(job.written[0]["id"]), f"refs/heads/{prefix}/jobs/nightly" if prefix else REF
    assert released_parse(encode(job.written), "The ledger") == job.written
    project.config(f"ledger: {{branch_prefix: {prefix}}}" if prefix else "")
    offer(project, 361, "state: [STATE.md]")
    plant(project, "jobs/nightly", {"ledger.jsonl": encode(job.written), patch: b"diff", "STATE.md": b"Kept"}, prefix)

    def on_a_new_runner():
        return tick(project.clone(depth=1).on_actions(), job.later(hours=1).now)

    assert on_a_new_runner().json["items"] == ["item-360"]
    data = project.remote_git("show", f"{ref}:ledger.jsonl")
    records = [json.loads(line) for line in data.splitlines()]
    assert len(data) < len(encode(job.written)) / 2
    assert (kinds(records)[-2:], records[-1]["outcome"], "index" in records[0]) == (
        ["claim", "settle"],
        "delivered",
        True,
    )
    assert [project.remote_git("show", f"{ref}:{path}") for path in (patch, "STATE.md")] == ["diff", "Kept"]
    with pytest.raises(errors.CannotLook, match="Upgrade watchclock"):
        released_parse(data.encode(), "The ledger")
    assert on_a_new_runner().json["items"] == ["item-361"]
    assert said(on_a_new_runner()) == "skip idle"
    [status] = project.watchclock("status", now=job.now).json["jobs"]
    assert status["spend"]["month"]["usd"] == 0.5 * sum(
        each["type"] == "claim" and each["at"] > "2026-10" for each in job.written
    )


def test_a_run_that_version_one_gated_is_settled(project):
    project.job("nightly", job_text(HOURLY, command("true"), "publish: {as: push}"))
    project.watchclock("gate", "nightly")
    [file] = project.directory.glob("tmp/watchclock-*/run.json")
    saved = json.loads(file.read_bytes())
    ticket = saved["ticket"]
    released = {
        "run": {name: (saved | ticket)[name] for name in ("claim", "items", "baseline", "heads", "started_epoch")},
        "job": {"name": "nightly", "label": ticket["label"], "text": ticket["job_text"], "attempts": 3},
        "config": "",
        **{name: saved[name] for name in ("workspace", "origin", "ledger", "ledger_url", "issues")},
    }
    file.write_text(json.dumps(released))
    project.write("work", "Done")
    assert said(project.watchclock("settle", "nightly")) == "delivered"


def test_version_one_goes_on_reading_a_ledger_that_only_age_has_folded(released_parse):
    job = TickingJob('schedule: "7 0 * * 1"', ITEMS)
    for number in range(30):
        job.later(weeks=1).tick(items=[Item(f"item-{number}")])
    summary, *rest = released_parse(job.store.read("jobs/nightly")["jobs/nightly"].data, "The ledger")
    kept = {item["id"] for record in rest for item in record.get("items", ())}
    assert {*summary["done_items"].split(), *kept} == {Item(f"item-{number}").id for number in range(30)}
    assert summary["runs"] + len(kept) == 30
