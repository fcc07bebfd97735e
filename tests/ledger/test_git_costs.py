"""A tick leaves in a clone, and takes from the remote, only what it needs."""

import pytest

from support.ticking import DAILY, command, day, job_text, said, tick

REPLACE = "head -c 300000 /dev/urandom > data.bin"


def objects(project):
    """The size of each, by its name."""
    listing = project.git("cat-file", "--batch-all-objects", "--batch-check=%(objectname) %(objectsize)")
    return {name: int(size) for name, size in map(str.split, listing.splitlines())}


@pytest.mark.parametrize("more", ["", "when: {changed: [data.bin, README.md]}"], ids=["checked", "watched"])
def test_an_untracked_file_never_enters_the_clone(project, more):
    project.job("nightly", job_text(DAILY, command(REPLACE), "expect: [{file: {path: data.bin, changed: true}}]", more))
    for number in (1, 2):
        project.write("README.md", f"Edited on day {number}")
        assert said(tick(project, day(number))) == "delivered"
    assert max(objects(project).values()) < 10_000


def test_across_gate_and_settle_the_ledger_keeps_its_own_copy_of_a_state_file(project):
    project.job("nightly", job_text(DAILY, "state: [STATE.md]", "expect: [{file: {path: data.bin, changed: true}}]"))
    project.write("data.bin", b"a" * 300_000)
    project.watchclock("gate", "nightly", now=day(1))
    project.write("data.bin", b"b" * 300_000)
    project.write("STATE.md", "Kept")
    assert said(project.watchclock("settle", "nightly", now=day(1))) == "delivered"
    assert project.git("show", "refs/watchclock/jobs/nightly:STATE.md") == "Kept"
    assert max(objects(project).values()) < 10_000
    project.git("fsck", "--strict")


def test_a_shallow_tick_fetches_no_branch_or_ledger_whose_name_only_begins_the_same(project):
    project.job("nightly", job_text(DAILY, command("date +%N > a.txt"), "publish: {as: push}"))
    tick(project, day(1))
    project.git("checkout", "--quiet", "-b", "maintenance/1.x")
    other = project.commit("A fix")
    project.push("maintenance/1.x", "HEAD:refs/watchclock/jobs/nightly-docs")
    runner = project.clone(depth=1).on_actions()
    assert said(tick(runner, day(2))) == "delivered"
    assert other not in objects(runner)


def test_saved_work_is_sent_once(project):
    project.job("nightly", job_text(DAILY, command(f"{REPLACE}; exit 1"), "publish: {as: push}"))
    assert "saved" in tick(project, day(1)).json["remedy"]
    project.job("nightly", job_text(DAILY, command("touch a"), "publish: {as: push}"))
    project.remote_git("config", "receive.unpackLimit", "1")  # So that it keeps each push as it came.
    assert said(tick(project, day(2))) == "delivered"
    assert 0 < sum(pack.stat().st_size for pack in project.remote.glob("objects/pack/*.pack")) < 10_000
