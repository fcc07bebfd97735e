"""Committed but never pushed, or the token expired after an hour. The remote is audited, and the work is saved."""

import re
import subprocess

import pytest

from support.model import bash, write
from support.ticking import DONE, job_text, said, tick


@pytest.mark.parametrize("ending", ["", " && git switch main"])
def test_a_local_commit_is_no_delivery_and_the_alert_says_where_it_is(hosted, github, claude, model, ending):
    hosted.env |= claude.env
    keys = ("tools: {allow: ['Bash(git:*)']}", "expect: [commit]", "limits: {attempts: 1, repairs: 0}")
    hosted.job("nightly", job_text(*keys))
    commit = bash(f"git switch -c notes && git add notes.md && git commit -m Notes{ending}")
    model.script(write("notes.md", "Findings"), commit, DONE)

    assert said(tick(hosted.on_actions(), None, "--alert")) == "failed missing-artifact"

    person = hosted.clone()
    person.persist_credentials()
    recover = re.search(r"`(git fetch [^`]+)`", github.issues("open")[0].body)[1]
    subprocess.run(recover, shell=True, cwd=person.path, env=person.env, check=True, capture_output=True)
    assert person.read("notes.md") == "Findings"


def test_settle_publishes_with_its_own_token(hosted, github):
    hosted.job("nightly", job_text("publish: {as: pr}"))
    hosted.on_actions().watchclock("gate", "nightly")
    expired = github.add_token("claude[bot]")
    github.revoke(expired)
    hosted.git("remote", "set-url", "origin", hosted.url.replace("://", f"://x-access-token:{expired}@"))
    hosted.persist_credentials(expired)
    hosted.write("notes.md", "Findings")
    assert (said(hosted.watchclock("settle", "nightly")), len(github.pulls())) == ("delivered", 1)
