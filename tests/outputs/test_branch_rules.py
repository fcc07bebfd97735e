"""Branches that are in the way, and rules that refuse a push."""

import subprocess

import pytest

from support.ticking import DAILY, command, day, job_text, said, tick

WORK = command("echo x > work.md")


@pytest.mark.parametrize(
    ("own", "other"), [("", "watchclock"), (", branch: docs", "docs/old"), (", branch: a/b/c", "a")]
)
def test_a_pull_request_goes_round_a_branch_that_blocks_its_name(hosted, github, own, other):
    hosted.job("nightly", job_text(f"publish: {{as: pr{own}}}", WORK))
    hosted.push(f"HEAD:refs/heads/{other}")
    assert said(tick(hosted)) == "delivered"
    assert hosted.remote_git("show", f"{github.pulls()[0].head}:work.md") == "x"


def test_a_push_names_the_branch_that_blocks_its_own(project):
    project.job("nightly", job_text("publish: {as: push, branch: data/daily}", WORK))
    project.push("HEAD:refs/heads/data")
    assert "data/daily cannot be made while data exists" in tick(project).json["summary"]


def test_a_workflow_that_is_edited_during_the_run_does_not_stop_the_pull_request(hosted, github):
    hosted.commit(files={".github/workflows/ci.yml": "old"})
    hosted.job("nightly", job_text("publish: {as: pr}", WORK))
    hosted.on_actions().watchclock("gate", "nightly")
    tip = github.git.commit("main", {".github/workflows/ci.yml": "new"})
    hosted.write("work.md", "x")
    assert said(hosted.watchclock("settle", "nightly")) == "delivered"
    assert hosted.remote_git("rev-parse", f"{github.pulls()[0].head}^") == tip


def test_the_remedies_for_required_signatures_work(hosted, github):
    hosted.job("nightly", job_text(DAILY, "publish: {as: push}", WORK, "limits: {attempts: 5}"))
    github.add_rule("main", "required_signatures")
    unsigned = tick(hosted, day(1)).json
    assert (unsigned["summary"], "`ssh_signing_key`" in unsigned["remedy"]) == (
        "The branch requires signed commits.",
        True,
    )
    key = hosted.home / "key"
    subprocess.run(["ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-f", key], check=True)
    hosted.env |= {"WATCHCLOCK_SIGNING_KEY": key.read_text(), "WATCHCLOCK_SIGNER": "Bot <bot@example.com>"}
    assert "does not know the key" in tick(hosted, day(1, "05:00")).json["summary"]
    github.add_signing_key("bot@example.com", key.with_suffix(".pub").read_text())
    assert said(tick(hosted, day(1, "12:00"))) == "skip done delivered"
    assert hosted.remote_git("log", "-1", "--format=%an %cn", "main") == "github-actions[bot] Bot"
