"""The outbox crosses from the work job to settle as bytes, and settle judges it by itself."""

from dataclasses import replace

import pytest

from support.outbox import file_text
from support.ticking import DAILY, command, day, job_text, said
from watchclock.run.bundle_file import read_bundle, write_bundle

WRITE = command('printf -- "---\\nkind: comment\\n---\\nWhich version?" > "$WATCHCLOCK_OUTBOX/a.md"')
SWAPS = {
    "as written": ({}, "delivered"),
    "another issue": ({"a.md": file_text("comment", number=2).encode()}, "failed missing-artifact"),
    "another kind": ({"b.md": file_text("issue", title="A").encode()}, "failed missing-artifact"),
    "too many": ({"b.md": file_text("comment").encode()}, "failed missing-artifact"),
}


def worked(project, now):
    """Runs the gate and the work in a clone each. Gives the bundle's path, and a way to settle it in a third."""
    ticket = project.clone().watchclock("gate", "nightly", "--ledger", "origin", now=now).json["ticket"]
    arguments = ("nightly", "--ticket", ticket, "--bundle", path := project.directory / "bundle")
    assert project.clone(depth=1).watchclock("work", *arguments, now=now, env={"GITHUB_TOKEN": None}).code == 0
    return path, lambda: project.clone(depth=1).watchclock("settle", *arguments, now=now)


@pytest.mark.parametrize("swap", SWAPS)
def test_settle_holds_the_files_against_the_job(hosted, github, swap):
    hosted.job("nightly", job_text(DAILY, "when: {issues: {label: go}}", "outbox: {comment: }", WRITE))
    github.add_issue(labels=["go"])
    github.add_issue()
    (path, settle), (files, expected) = worked(hosted, day(1)), SWAPS[swap]
    bundle = read_bundle(path)
    write_bundle(path, replace(bundle, outbox={**bundle.outbox, **files}), ())
    assert (said(settle()), len(github.writes())) == (expected, int(expected == "delivered"))


def test_the_outbox_waits_with_work_that_must_be_checked_again(hosted, github):
    work = command('touch a; printf -- "---\\nkind: issue\\ntitle: $RANDOM\\n---" > "$WATCHCLOCK_OUTBOX/a.md"')
    hosted.job(
        "nightly", job_text(DAILY, "publish: {as: push}", "outbox: {issue: }", "expect: [{command: 'true'}]", work)
    )
    path, settle = worked(hosted, day(1))
    written = read_bundle(path).outbox["a.md"].decode()
    hosted.commit(files={"theirs.md": "theirs"})
    hosted.push()
    assert (said(settle()), github.issues()) == ("waiting", [])
    assert said(worked(hosted, day(1, "04:00"))[1]()) == "delivered"
    assert [f"title: {issue.title}\n" in written for issue in github.issues()] == [True]
