import json
from datetime import datetime, timedelta
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from support.github import ALWAYS
from support.ticking import DAILY, command, day, job_text, kinds, said, tick
from watchclock.base.errors import CannotLook
from watchclock.job.config import parse_config
from watchclock.job.job_file import parse_job
from watchclock.ledger import records
from watchclock.ledger.health import assess
from watchclock.ledger.history import History
from watchclock.ledger.snapshot import fold

SAMPLE = (Path(__file__).parents[1] / "samples" / "ledger-v1.jsonl").read_bytes()
TOUCH = command('touch "$HOME/ran"')
REF = "refs/watchclock/jobs/nightly"


def plant(project, data):
    project.write("ledger.jsonl", data)
    project.git("read-tree", "--empty")
    project.git("add", "ledger.jsonl")
    project.git("update-ref", REF, project.git("commit-tree", "-m", "Planted", project.git("write-tree")))
    project.git("reset", "--quiet")


def test_the_ledger_is_one_parentless_commit_and_touches_no_branch(project):
    project.job("nightly", job_text(DAILY, TOUCH))
    refs = project.git("for-each-ref")
    for number in (1, 2):
        tick(project, day(number), "--ledger", "origin")
    assert project.remote_git("rev-list", "--count", REF) == "1"
    assert project.remote_git("for-each-ref", "--format=%(refname)").split() == ["refs/heads/main", REF]
    assert project.git("for-each-ref") == refs


def test_the_frozen_sample_opens_whole_and_its_unknown_fields_survive(project):
    project.job("nightly", job_text(DAILY, 'when: {command: "echo old; echo a; echo new"}', TOUCH))
    plant(project, SAMPLE)
    assert tick(project, day(9)).json["items"] == ["new"]
    sample = [json.loads(line) for line in SAMPLE.splitlines()]
    assert project.ledger("nightly", local=True)[: len(sample)] == sample
    assert set(kinds(sample)) == {"claim", "prepared", "settle", "idle", "missed", "pause", "resume", "snapshot"}


@pytest.mark.parametrize(
    ("line", "message"),
    [('{"v": 2, "id": "x", "type": "claim"}', "Upgrade watchclock"), ('{"v": 1, "id"', "damaged on line 1")],
)
def test_nothing_runs_on_a_ledger_that_cannot_be_read(project, line, message):
    project.job("nightly", job_text(TOUCH))
    plant(project, line)
    result = tick(project)
    assert (result.code, message in result.stderr, (project.home / "ran").exists()) == (3, True, False)


def test_nothing_runs_if_the_claim_cannot_be_written(hosted, github):
    hosted.job("nightly", job_text(TOUCH))
    github.permissions["contents"] = "read"
    result = tick(hosted.on_actions())
    assert (result.code, "contents: write" in result.stderr, (hosted.home / "ran").exists()) == (3, True, False)
    assert said(tick(hosted.on_actions(), None, "--ledger", "none")) == "delivered"
    assert hosted.ledger("nightly") == []


def test_a_push_whose_answer_is_lost_is_written_once(hosted, github):
    hosted.job("nightly", job_text(DAILY, TOUCH))
    github.faults.lose_reply("POST", "/git-receive-pack$", times=ALWAYS)
    assert said(tick(hosted.on_actions(), day(1))) == "delivered"
    assert kinds(hosted.ledger("nightly")) == ["claim", "settle"]


def test_the_ledger_can_live_on_fast_forward_branches(hosted, github):
    hosted.config("ledger: {branch_prefix: claude/watchclock}")
    hosted.job("nightly", job_text(DAILY, TOUCH))
    github.allow_only_refs("refs/heads/claude/")
    hosted.remote_git("config", "receive.denyNonFastForwards", "true")
    answers = [said(tick(hosted.clone(depth=1).on_actions(), day(number))) for number in (1, 1, 2)]
    assert answers == ["delivered", "skip done", "delivered"]
    assert hosted.remote_git("rev-list", "--count", "claude/watchclock/jobs/nightly") == "4"


def test_a_superseded_run_records_its_cost_and_publishes_nothing(project):
    project.job("nightly", job_text(DAILY, "publish: {as: push}"))
    slow, fast = project.clone(), project.clone()
    slow.watchclock("gate", "nightly", now=day(1))
    assert said(fast.watchclock("gate", "nightly", now=day(1, "03:30"))) == "skip running"
    assert fast.watchclock("gate", "nightly", now=day(1, "04:00")).json["attempt"] == 2
    for clone, name in ((slow, "slow.txt"), (fast, "fast.txt")):
        clone.write(name, "work")
    assert said(slow.watchclock("settle", "nightly", now=day(1, "04:01"))) == "failed lost"
    assert said(fast.watchclock("settle", "nightly", now=day(1, "04:02"))) == "delivered"
    assert said(fast.watchclock("settle", "nightly", now=day(1, "04:03"))) == "delivered"
    assert project.remote_git("ls-tree", "--name-only", "main").split() == [".github", "README.md", "fast.txt"]
    assert [record["cost_usd"] for record in project.ledger("nightly") if record.get("superseded")] == [5]


def test_old_records_fold_and_delivered_items_stay_delivered(project):
    project.job("nightly", job_text('when: {command: "cat items"}', TOUCH))
    project.write("items", "a\n")
    tick(project, "2026-01-01T00:00:00Z")
    project.write("items", "a\nb\n")
    assert tick(project, "2026-06-01T00:00:00Z").json["items"] == ["b"]
    ledger = project.ledger("nightly", local=True)
    assert (kinds(ledger), ledger[0]["runs"]) == (["snapshot", "claim", "settle"], 1)
    assert said(tick(project, "2027-06-01T00:00:00Z")) == "skip idle"


def test_a_skipped_tick_writes_nothing_and_imports_nothing_heavy(hosted, github):
    hosted.job("nightly", job_text(DAILY, TOUCH, "expect: [{file: README.md}]"))
    tick(hosted.on_actions(), day(1), "--alert")
    before, requests = hosted.remote_git("rev-parse", REF), len(github.requests)
    skipped = tick(hosted.on_actions(run_id=2), day(1), "--alert", env={"PYTHONPROFILEIMPORTTIME": "1"})
    imported = {line.rpartition("|")[2].strip() for line in skipped.stderr.splitlines()}
    assert said(skipped) == "skip done"
    assert imported & {"click", "github", "rich", "jinja2", "tree_sitter", "markdown_it", "importlib.metadata"} == {
        "click"
    }
    assert (hosted.remote_git("rev-parse", REF), len(github.requests)) == (before, requests)


JSON = st.recursive(st.none() | st.booleans() | st.integers() | st.floats() | st.text(), st.lists, max_leaves=3)


@given(st.data())
def test_a_damaged_record_is_read_or_refused_cleanly(data):
    sample = [json.loads(line) for line in SAMPLE.splitlines()]
    record = data.draw(st.sampled_from(sample))
    field = data.draw(st.sampled_from(sorted(record)))
    if data.draw(st.booleans()):
        del record[field]
    else:
        record[field] = data.draw(JSON)
    job, now = parse_job(job_text(DAILY), "a.md", "a", parse_config()), datetime.fromisoformat(day(9))
    try:
        history = History(records.parse(records.encode(sample), "The ledger"))
    except CannotLook as error:
        assert error.remedy  # noqa: PT017 - either ending is right
        return
    assert assess(job, history, now).recoveries
    folded = fold(history, now + timedelta(days=365))
    after = History([folded.snapshot, *folded.records]) if folded else history
    items = {"14812deb1b6bd306", "d9ae3a95d631ac39", *(item for each in history.attempts for item in each.item_ids)}
    assert [after.item(item).done for item in items] == [history.item(item).done for item in items]


def reads(**fields):
    line = json.dumps({"v": 1, "id": "a", "type": "claim", "at": "2026-10-01T00:00:00Z", **fields})
    try:
        return records.parse(line.encode(), "The ledger") == [json.loads(line)]
    except CannotLook:
        return False


def test_exactly_the_days_of_the_calendar_are_times():
    days = [(year, month, day) for year in (2027, 2028) for month in range(14) for day in range(33)]
    read = [day for day in days if reads(at="{}-{:02}-{:02}T23:59:59Z".format(*day))]
    assert len(read) == 365 + 366
    assert all(datetime.fromisoformat("{}-{:02}-{:02}".format(*day)) for day in read)


@pytest.mark.parametrize(
    "fields",
    [{"v": True}, {"v": "1"}, {"at": "2026-10-01T00:00:00"}, {"at": "2026-10-01T24:61:00Z"}, {"slot": "2026"},
     {"cost_usd": "1"}, {"cost_usd": float("nan")}, {"cost_usd": -1}, {"attempt": True}, {"items": [{"id": "a"}]},
     {"items": [{"id": "a", "name": "a", "issue": "1"}]}, {"work": "a"}, {"run": {"id": 1}},
     {"unfinished": "no"}, {"passed_over": "3"}],
    ids=str,
)  # fmt: skip
def test_a_field_of_the_wrong_kind_is_damage(fields):
    assert reads(slot="manual-1", lease_until="2026-10-01T09:00:00+09:00", from_a_later_release=[{"a": None}])
    assert not reads(**fields)


def test_a_write_leaves_earlier_lines_as_they_were(project):
    project.job("nightly", job_text(DAILY, TOUCH))
    line = '{"note": "手で直した", "at": "' + day(1) + '", "type": "resume", "id": "a", "v": 1}'
    plant(project, line)
    tick(project, day(2))
    assert project.git("show", f"{REF}:ledger.jsonl").splitlines()[0] == line
    assert kinds(project.ledger("nightly", local=True))[-2:] == ["claim", "settle"]
