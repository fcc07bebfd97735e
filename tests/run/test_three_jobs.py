"""Gate, work and settle in three clones. The work's clone has a token that can only read."""

import gzip
import json
import os
import random
from base64 import urlsafe_b64encode
from dataclasses import replace

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from support.model import tool
from support.ticking import DAILY, DONE, RESEARCH, command, day, job_text, said, tick
from watchclock.base.ending import Ending
from watchclock.base.errors import UsageError
from watchclock.base.finding import Finding, Status
from watchclock.run import bundle_file
from watchclock.run.bundle import Bundle
from watchclock.run.bundle_file import BundleRefused, read_bundle, write_bundle
from watchclock.run.ticket_line import parse_ticket_line
from watchclock.run.verdict import Work

WRITE = 'mkdir -p research; echo "$WATCHCLOCK_ITEM_TEXT" > research/a.md; echo kept > S.md; echo ran >> "$COUNT"'
PUSH = "publish: {as: push, paths: [research/**]}"


class Jobs:
    def __init__(self, project, github=None):
        self.project = project
        self.bundle = project.directory / "bundle"
        self.count = project.directory / "count"
        self.reader = {"COUNT": str(self.count)}
        if github:
            scopes = dict.fromkeys(("contents", "issues", "pull_requests"), "read")
            self.reader["GITHUB_TOKEN"] = github.add_token("github-actions[bot]", **scopes)

    def gate(self, now, *flags):
        result = self.project.clone().watchclock("gate", "nightly", *flags, now=now)
        self.ticket, self.now = result.json["ticket"], now
        return result

    def work(self, env=None):
        return self._call("work", self.reader | (env or {}))

    def settle(self):
        return self._call("settle", {"COUNT": str(self.count), "IN_SETTLE": "1"})

    def _call(self, name, env):
        arguments = ("nightly", "--ticket", self.ticket, "--bundle", self.bundle)
        return self.project.clone(depth=1).watchclock(name, *arguments, now=self.now, env=env)

    def all_three(self, now):
        assert self.gate(now).json["decision"] == "run"
        assert self.work().code == 0
        return self.settle()

    @property
    def runs(self):
        return len(self.count.read_text().split())


def test_an_item_crosses_three_clones_and_the_work_writes_nothing(hosted, github):
    keys = ("when: {issues: {label: go}}", RESEARCH, "state: S.md", "expect: [pr, {file: research/a.md}]")
    hosted.job("nightly", job_text(*keys, command(WRITE)))
    text = random.Random(1).randbytes(12_000).hex()
    github.add_issue("Look into it", text, labels=["go"])
    jobs = Jobs(hosted, github)
    jobs.gate(None)
    assert len(jobs.ticket) < 100
    before = hosted.remote_git("for-each-ref"), len(github.writes())
    assert jobs.work().json["bundle"] == str(jobs.bundle)
    assert (hosted.remote_git("for-each-ref"), len(github.writes())) == before
    assert str(hosted.directory).encode() not in gzip.decompress(jobs.bundle.read_bytes())
    assert [said(jobs.settle()) for _ in range(2)] == ["delivered"] * 2
    (pull,) = github.pulls()
    assert "Look into it" in pull.title
    assert hosted.remote_git("show", f"{pull.head}:research/a.md") == text
    assert hosted.remote_git("show", "refs/watchclock/jobs/nightly:S.md") == "kept"
    assert (said(jobs.work()), jobs.runs) == ("skip done", 1)
    assert (said(jobs.gate(None)), jobs.ticket) == ("skip idle", None)


def test_an_agent_works_from_a_ticket_and_its_cost_is_booked_by_settle(project, claude, model):
    project.job("nightly", job_text(DAILY, PUSH))
    model.script(tool("Write", file_path="research/a.md", content="Found."), DONE)
    jobs = Jobs(project)
    jobs.gate(day(1))
    assert jobs.work(claude.env).code == 0
    result = jobs.settle()
    assert (said(result), 0 < result.json["cost_usd"] < 5) == ("delivered", True)
    assert project.remote_git("show", "main:research/a.md") == "Found."


def test_a_missing_bundle_is_lost_and_the_work_can_be_run_again_alone(project):
    project.job("nightly", job_text(DAILY, PUSH, command(WRITE)))
    jobs = Jobs(project)
    jobs.gate(day(1))
    first, second = jobs.settle(), jobs.settle()
    assert (said(first), said(second), "re-run all jobs" in second.json["summary"]) == (
        "failed lost",
        "failed lost",
        True,
    )
    jobs.work()
    assert said(jobs.settle()) == "delivered"
    assert (said(jobs.gate(day(1, "05:00"))), jobs.runs) == ("skip done", 1)


def test_a_bundle_that_comes_after_another_run_delivers_nothing(project):
    project.job("nightly", job_text(DAILY, PUSH, command(f"{WRITE}; date +%N >> research/a.md")))
    slow, quick = Jobs(project), Jobs(project)
    quick.bundle = project.directory / "other"
    slow.gate(day(1))
    slow.work()
    assert said(quick.all_three(day(1, "05:00"))) == "delivered"
    assert said(slow.settle()) == "failed lost"
    assert project.remote_git("log", "--format=%s", "main").count("nightly: ") == 1


def patch_of(path, text):
    head = f"diff --git a/{path} b/{path}\nnew file mode 100644\n"
    return f"{head}--- /dev/null\n+++ b/{path}\n@@ -0,0 +1 @@\n+{text}\n".encode()


def adding(path, text="x"):
    return lambda bundle: replace(bundle, patch=bundle.patch + patch_of(path, text))


def ending(**fields):
    return lambda bundle: replace(bundle, work=replace(bundle.work, ending=Ending(**fields)))


def with_evidence(**evidence):
    return lambda bundle: replace(bundle, findings=(*bundle.findings, Finding("file", Status.OK, "Yes.", evidence)))


FORGED = {
    "another claim": (lambda bundle: replace(bundle, claim="0" * 16), "another claim"),
    "outside the paths": (adding("src/a.py"), "src/a.py"),
    "protected": (adding("research/locked.md"), "research/locked.md"),
    "outside the repository": (adding("../a.md"), "do not apply"),
    "git's own folder": (adding("research/.git/config"), "do not apply"),
    "a secret": (adding("research/b.md", "ghp_" + "a" * 36), "A secret"),
    "saved work": (lambda bundle: replace(bundle, unpublished=patch_of(".github/x.yml", "x")), ".github/x.yml"),
    "the ledger's own file": (lambda bundle: replace(bundle, state={"ledger.jsonl": b""}), "ledger.jsonl"),
    "large state": (lambda bundle: replace(bundle, state={"S.md": b"x" * 300_000}), "over the limit"),
    "other items": (lambda bundle: replace(bundle, also_done=("a",)), "not its work"),
    "a refund": (ending(cost_usd=-5.0), "cannot have cost"),
    "a long summary": (ending(summary="x" * 5000), "too large"),
    "a repository that is no submodule": (
        lambda bundle: replace(
            bundle, patch=patch_of("research/lib", f"Subproject commit {'a' * 40}").replace(b"100644", b"160000")
        ),
        "research/lib",
    ),
    "posts that were never made": (with_evidence(found=[{"url": "https://example.com/1"}]), "only settle"),
    "evidence of another shape": (with_evidence(alternatives=[Finding([], Status.OK, 1).to_json()]), "wrong shape"),
    "another kind as a command": (lambda bundle: replace(bundle, commands={"x": bundle.findings[0]}), "wrong shape"),
    "no findings": (lambda bundle: replace(bundle, findings=()), "each of the job's checks"),
}


def test_a_bundle_that_asks_for_more_is_refused_with_its_cause(project):
    keys = (DAILY, PUSH, "state: S.md", "tools: {protect: [research/locked.md]}", "expect: [{file: research/a.md}]")
    project.job("nightly", job_text(*keys, command(WRITE)))
    jobs, tip = Jobs(project), project.remote_git("rev-parse", "main")
    jobs.gate(day(1))
    jobs.work()
    honest = read_bundle(jobs.bundle)
    jobs.bundle.write_bytes(jobs.bundle.read_bytes()[:-9])
    first = jobs.settle()
    assert (said(first), "damaged" in first.json["summary"]) == ("failed publish-failed", True)
    for name, (forge, cause) in FORGED.items():
        write_bundle(jobs.bundle, forge(honest), ())
        result = jobs.settle()
        assert (result.code, cause in result.stdout) == (1, True), (name, result.stdout)
    assert project.remote_git("rev-parse", "main") == tip
    write_bundle(jobs.bundle, honest, ())
    assert said(jobs.settle()) == "delivered"


@pytest.mark.parametrize("work", ["echo short > research/a.md", "true"])
def test_settle_does_not_believe_a_check_that_it_can_run(project, work):
    expect = "expect: [{file: {path: research/a.md, min_bytes: 100}}]"
    project.job("nightly", job_text(DAILY, PUSH, expect, command(f"mkdir research; {work}")))
    jobs = Jobs(project)
    jobs.gate(day(1))
    jobs.work()
    honest = read_bundle(jobs.bundle)
    boast = replace(honest, work=replace(honest.work, publishable=True), findings=(Finding("file", Status.OK, "Yes."),))
    write_bundle(jobs.bundle, boast, ())
    assert said(jobs.settle()) == "failed missing-artifact"


def test_a_file_that_stays_on_the_runner_and_a_command_in_a_group_are_the_work_jobs_word(project):
    project.commit(files={".gitignore": "*.log\ndist/\n"})
    files = "{file: research/run.log}, {file: research/dist}, {file: S.md}"
    expect = f"""expect: [{files}, {{any_of: [{{command: 'test -z "$IN_SETTLE"'}}, commit]}}]"""
    work = f"{WRITE}; mkdir research/dist; touch research/run.log research/dist/a"
    project.job("nightly", job_text(DAILY, PUSH, expect, command(work)))
    result = Jobs(project).all_three(day(1))
    assert said(result) == "delivered"
    assert "exited 0" in result.json["findings"][-1]["summary"]


@pytest.mark.parametrize(
    ("theirs", "verdict"), [("theirs.md", "delivered"), ("forbidden.md", "failed missing-artifact")]
)
def test_work_on_a_moved_branch_is_checked_by_a_later_work_job_and_not_done_again(project, theirs, verdict):
    check = """expect: [{command: 'test -z "$IN_SETTLE" || echo settle >> "$COUNT"; test ! -e forbidden.md'}]"""
    project.job("nightly", job_text(DAILY, PUSH, "state: S.md", "limits: {attempts: 1}", check, command(WRITE)))
    jobs = Jobs(project)
    jobs.gate(day(1))
    jobs.work()
    project.commit(files={theirs: "theirs"})
    project.push()
    waiting = jobs.settle()
    assert (waiting.code, said(waiting)) == (0, "waiting")
    later = jobs.all_three(day(2))
    assert (said(later), later.json["slot"], jobs.runs) == (verdict, day(1, "03:07"), 1)
    assert ("research/a.md" in project.remote_git("ls-tree", "-r", "main")) == (verdict == "delivered")
    assert jobs.gate(day(2, "04:00")).json["slot"] == day(2, "03:07")


def test_a_plain_run_also_checks_work_that_waits(project):
    project.job("nightly", job_text(DAILY, PUSH, "state: S.md", "expect: [{command: 'true'}]", command(WRITE)))
    jobs = Jobs(project)
    jobs.gate(day(1))
    jobs.work()
    project.commit(files={"theirs.md": "theirs"})
    project.push()
    jobs.settle()
    assert (said(tick(project, day(1, "03:11"))), jobs.runs) == ("delivered", 1)
    assert project.remote_git("show", "refs/watchclock/jobs/nightly:S.md") == "kept"


def test_a_ticket_that_cannot_be_used_says_why(project):
    project.job("nightly", job_text(DAILY, command("true")))
    jobs = Jobs(project)
    jobs.gate(day(1))
    assert "--ledger origin" in jobs.work().json["remedy"]
    jobs.gate(day(1), "--ledger", "origin")
    other = project.watchclock("work", "other", "--ticket", jobs.ticket, "--bundle", "b")
    assert (other.code, "for the job nightly" in other.json["error"]) == (2, True)
    jobs.bundle = project.directory
    assert "cannot be written" in jobs.work().json["error"]


def test_a_job_with_an_outbox_stays_with_the_ledger_that_its_clone_began(project):
    project.job("nightly", job_text(DAILY, "outbox: {send: {run: cat}}", "allow_empty: true", command("true")))
    other = project.clone()
    project.watchclock("gate", "nightly", now=day(1))
    assert (len(project.ledger("nightly")), said(tick(project, day(1)))) == (1, "skip running")
    assert said(tick(other, day(1))) == "empty"
    assert said(other.watchclock("gate", "nightly", now=day(1))) == "skip done"


@given(
    st.text()
    | st.binary().map(lambda data: f"watchclock-1.a.{'0' * 16}.{urlsafe_b64encode(data).decode().rstrip('=')}")
)
def test_any_other_text_is_not_a_ticket(text):
    with pytest.raises(UsageError):
        parse_ticket_line(text)


SAMPLE = Bundle("a" * 16, Work(Ending(last_words="完了 \udcff"), True, True, True), patch=b"\0\xff", state={"S": b"s"})
VALUES = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | st.text(max_size=5),
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(st.text(max_size=3), inner, max_size=2),
    max_leaves=4,
)


def read_or_refuse(path, data):
    path.write_bytes(data)
    try:
        return read_bundle(path)
    except BundleRefused:
        return None


@settings(max_examples=150)
@given(data=st.data())
def test_a_damaged_file_is_refused_or_reads_the_same(tmp_path_factory, data):
    path = tmp_path_factory.getbasetemp() / "damaged"
    write_bundle(path, SAMPLE, ())
    whole, original = bytearray(path.read_bytes()), read_bundle(path)
    start = data.draw(st.integers(0, len(whole)))
    whole[start : start + data.draw(st.integers(0, 20))] = data.draw(st.binary(max_size=20))
    assert original.patch == SAMPLE.patch
    assert read_or_refuse(path, bytes(whole)) in (None, original)


@settings(max_examples=150)
@given(data=st.data())
def test_any_value_in_any_field_is_refused_or_is_a_bundle(tmp_path_factory, data):
    whole = place = SAMPLE.to_json()
    while isinstance(place[key := data.draw(st.sampled_from(sorted(place)))], dict) and data.draw(st.booleans()):
        place = place[key] or place
    place[key] = data.draw(VALUES)
    found = read_or_refuse(tmp_path_factory.getbasetemp() / "odd", gzip.compress(json.dumps(whole).encode()))
    assert found is None or isinstance(found.patch, bytes)


@pytest.mark.parametrize("content", [b" " * 3_000_000, b"[" + b"0," * 600_000 + b"0]", b"[" * 100_000])
def test_a_small_file_that_unpacks_to_too_much_is_refused(tmp_path, monkeypatch, content):
    monkeypatch.setattr(bundle_file, "MAX_BYTES", 2_000_000)
    (tmp_path / "bundle").write_bytes(gzip.compress(content))
    with pytest.raises(BundleRefused, match=r"too large|recursion"):
        read_bundle(tmp_path / "bundle")


@pytest.mark.parametrize(("size", "fault"), [(10_000, "data follows"), (bundle_file.MAX_BYTES + 1, "too large")])
def test_a_padded_file_is_refused(tmp_path, size, fault):
    write_bundle(tmp_path / "bundle", SAMPLE, ())
    os.truncate(tmp_path / "bundle", size)
    with pytest.raises(BundleRefused, match=fault):
        read_bundle(tmp_path / "bundle")


def test_an_lfs_file_on_top_of_a_pull_crosses_to_settle(project):
    project.use_lfs("*.png")
    work = "git lfs install; git -C $OTHER push -q; git pull -q origin main; echo picture > a.png"
    work += "; echo 'b.txt filter=lfs' > .git/info/attributes; echo text > b.txt"
    project.job("nightly", job_text("publish: {as: push}", "expect: [{file: a.png}]", command(work)))
    other, jobs = project.clone(), Jobs(project)
    other.commit("Theirs", files={"theirs.txt": "theirs"})
    jobs.gate(None)
    jobs.work({"OTHER": other.path})
    assert said(jobs.settle()) == "delivered"
    project.pull()
    assert project.read("a.png") == "picture\n"
    assert project.git("show", "HEAD:a.png").startswith("version https://git-lfs")
    assert project.git("show", "HEAD:b.txt") == "text"


def test_the_three_steps_can_share_one_machine_and_one_clone(project):
    project.job("nightly", job_text(DAILY, PUSH, command("mkdir research; echo x > research/a.md")))
    ticket = project.watchclock("gate", "nightly", now=day(1)).json["ticket"]
    arguments = ("nightly", "--ticket", ticket, "--bundle", project.directory / "bundle")
    assert project.watchclock("work", *arguments, now=day(1)).code == 0
    assert said(project.watchclock("settle", *arguments, now=day(1))) == "delivered"
    assert list((project.directory / "tmp").glob("watchclock-nightly-*")) == []


def test_an_error_in_the_work_job_is_recorded_by_settle_at_no_cost(project, claude, model):
    project.job("nightly", job_text(DAILY, PUSH))
    jobs = Jobs(project)
    jobs.gate(day(1))
    assert jobs.work({"PATH": "/usr/bin:/bin"}).code == 2
    result = jobs.settle()
    assert (said(result), result.json["cost_usd"]) == ("failed not-started", 0)
    assert "`claude` is not on PATH" in project.ledger("nightly")[-1]["summary"]
    model.script(tool("Write", file_path="research/a.md", content="Found."), DONE)
    jobs.work(claude.env)
    assert jobs.work({"PATH": "/usr/bin:/bin"}).code == 2
    assert said(jobs.settle()) == "delivered"


def test_the_work_job_runs_the_command_as_it_was_typed(project):
    url = "postgres://app:app@localhost/test"
    hook = f"https://hooks.slack.com/services/{'T0' * 12}"
    work = command(f"mkdir research; echo {url} $(basename {hook}) > research/a.md")
    project.job("nightly", job_text(DAILY, PUSH, work))
    assert said(Jobs(project).all_three(day(1))) == "delivered"
    assert project.remote_git("show", "main:research/a.md") == f"{url} {'T0' * 12}"


def test_settle_runs_no_command_for_a_run_that_was_lost(project):
    expect = """expect: [{any_of: [{command: 'touch "$COUNT"'}, commit]}]"""
    project.job("nightly", job_text(DAILY, expect, command("true")))
    jobs = Jobs(project)
    jobs.gate(day(1), "--ledger", "origin")
    assert (said(jobs.settle()), jobs.count.exists()) == ("failed lost", False)


def test_rechecked_work_keeps_its_outbox_its_lfs_file_and_its_submodule(project):
    library = project.directory / "library"
    project.env |= {"GIT_ALLOW_PROTOCOL": "file", "SENT": str(project.directory / "sent")}
    project.git("init", "-q", library)
    project.git("-C", library, "commit", "--allow-empty", "-m", "First")
    project.git("submodule", "add", library, "lib", env={"GIT_ALLOW_PROTOCOL": "file"})
    project.commit()
    project.git("-C", library, "commit", "--allow-empty", "-m", "Second")
    project.use_lfs("*.png")
    message = "printf -- '---\\nkind: send\\n---\\nHello' > $WATCHCLOCK_OUTBOX/a.md"
    work = f"git lfs install; git submodule -q update --init --remote; echo picture > a.png; {message}"
    keys = ("publish: {as: push}", "outbox: {send: {run: 'cat >> $SENT'}}", "expect: [{command: 'test -s a.png'}]")
    project.job("nightly", job_text(DAILY, *keys, command(work)))
    jobs = Jobs(project)
    jobs.gate(day(1))
    jobs.work()
    project.commit(files={"theirs.md": "theirs"})
    project.push()
    assert said(jobs.settle()) == "waiting"
    jobs.gate(day(1, "05:00"))
    runner = project.clone().on_actions()
    runner.git("submodule", "update", "--init", env={"GIT_ALLOW_PROTOCOL": "file"})
    assert runner.watchclock("work", "--ticket", jobs.ticket, "--bundle", jobs.bundle, now=jobs.now).code == 0
    assert said(jobs.settle()) == "delivered"
    assert (project.directory / "sent").read_text() == "Hello\n"
    assert project.remote_git("rev-parse", "main:lib") == project.git("-C", library, "rev-parse", "HEAD")
    project.pull()
    assert project.read("a.png") == "picture\n"
    assert project.git("show", "HEAD:a.png").startswith("version https://git-lfs")
