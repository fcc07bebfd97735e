"""Real watchclock processes, real git and the fake GitHub: killed at each write of settle, and racing for a slot."""

import itertools
import os
import signal

import pytest

DUE, LATER = "2026-10-02T03:10:00Z", "2026-10-02T05:00:00Z"
JOB = """\
---
schedule: "7 3 * * *"
run: echo ran >> "$TALLY" && echo "$WATCHCLOCK_SLOT" >> report.txt
{keys}
---
"""
KEYS = {"pr": "publish: {as: pr}\nwhen: {issues: {label: todo}}", "push": "publish: {as: push}"}
# Settle's writes, in order. The state after one is the state before the next, and the gate's claim precedes them all.
WRITES = {
    "pr": ["prepared", "push", "pull request", "comment", "settle"],
    "push": ["prepared", "push", "settle"],
}
_WRITE = "/(git-receive-pack|pulls|comments)$"


def kill_at_write(github, process, number):
    """Kills the process when that write arrives. The write before it has happened, and this one never does."""
    github.faults.before("POST", _WRITE, lambda: os.kill(process.pid, signal.SIGKILL), after=number)
    github.faults.fail("POST", _WRITE, after=number)


@pytest.mark.parametrize(("how", "write"), [(how, write) for how, writes in WRITES.items() for write in writes])
def test_a_fresh_clone_finishes_what_a_killed_process_left(hosted, github, tmp_path, how, write):
    tally, issue = tmp_path / "tally", github.add_issue("Look into this", labels=["todo"])
    hosted.env["TALLY"] = str(tally)
    hosted.job("daily", JOB.format(keys=KEYS[how]), date="2026-10-01T00:00:00Z")

    doomed = hosted.on_actions().start("run", "daily", now=DUE)
    kill_at_write(github, doomed, 1 + WRITES[how].index(write))
    assert hosted.finish(doomed).code == -signal.SIGKILL
    left = ["claim"] if write == "prepared" else ["claim", "prepared"]
    assert [record["type"] for record in hosted.ledger("daily")] == left

    result = hosted.clone(depth=1).on_actions(run_id=1002).watchclock("run", "daily", now=LATER)

    assert (result.code, result.json["outcome"]) == (0, "delivered"), result
    assert len(tally.read_text().split()) == (2 if write == "prepared" else 1)
    assert len(hosted.remote_git("rev-list", "--branches", "--", "report.txt").split()) == 1
    assert (len(github.pulls()), len(github.comments(issue.number))) == ((1, 1) if how == "pr" else (0, 0))
    assert [record.get("outcome") for record in hosted.ledger("daily")].count("delivered") == 1


def test_of_sixteen_clones_that_race_for_a_slot_one_runs(project, tmp_path):
    racers, arrived, tally = 16, tmp_path / "arrived", tmp_path / "tally"
    arrived.mkdir()
    # The source is asked between reading the ledger and claiming, so nobody claims until all have read it empty.
    barrier = f'touch "$ARRIVED/$$"; while [ $(ls "$ARRIVED" | wc -l) -lt {racers} ]; do sleep 0.5; done; echo item'
    project.env |= {"TALLY": str(tally), "ARRIVED": str(arrived)}
    project.job("daily", JOB.format(keys=f"when:\n  command: {barrier}"), date="2026-10-01T00:00:00Z")
    clones = [project.clone() for _ in range(racers)]

    processes = [clone.start("run", "daily", "--ledger", "origin", now=DUE) for clone in clones]
    results = list(map(project.finish, processes))

    assert [result.code for result in results] == [0] * racers, results
    assert sorted(result.json["decision"] for result in results) == ["run", *itertools.repeat("skip", racers - 1)]
    assert {result.json["reason"] for result in results} <= {None, "running", "done"}
    assert tally.read_text() == "ran\n"
    assert [record["type"] for record in project.ledger("daily")] == ["claim", "settle"]
