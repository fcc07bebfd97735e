"""People act on a job's branch or issue before its delivery is complete."""

import pytest

from support.github import ALWAYS
from support.ticking import DAILY, RESEARCH, command, day, job_text, said, tick

WRITE = command('mkdir -p research; echo "$WATCHCLOCK_SLOT" > research/a.md')
LIKE_THE_TEMPLATE = ("when: {issues: {label: go}}", RESEARCH, "expect: [{pr: {draft: true, max: 1}}, comment]")


def pushed_but_not_opened(hosted, github, *keys):
    github.set_time(day(1))
    hosted.job("nightly", job_text(DAILY, *keys, WRITE))
    github.actions_may_open_pulls = False
    assert said(tick(hosted, day(1))) == "failed publish-failed"
    github.actions_may_open_pulls = True
    github.set_time(day(1, "05:00"))
    return next(name for name in github.git.branches() if name != "main")


@pytest.mark.parametrize("then", ["left open", "merged", "closed"])
def test_a_persons_pull_request_from_the_pushed_branch_is_the_delivery(hosted, github, then):
    github.add_issue(labels=["go"])
    branch = pushed_but_not_opened(hosted, github, *LIKE_THE_TEMPLATE)
    theirs = github.add_pull("By hand", "My words", head=branch)
    if then != "left open":
        (github.merge_pull if then == "merged" else github.close_issue)(theirs.number)
        hosted.remote_git("branch", "-D", branch)
    assert said(tick(hosted, day(1, "06:00"))) == "skip done delivered"
    assert (github.pulls(), theirs.body.startswith("My words")) == ([theirs], True)
    assert f"/pull/{theirs.number}" in github.comments(1)[0].body
    assert (branch in github.git.branches()) == (then == "left open")


def test_a_branch_that_a_person_merged_with_git_is_not_proposed(hosted, github):
    branch = pushed_but_not_opened(hosted, github, RESEARCH)
    hosted.remote_git("update-ref", "refs/heads/main", branch)
    hosted.remote_git("branch", "-D", branch)
    assert (said(tick(hosted, day(1, "06:00"))), github.pulls()) == ("skip done delivered", [])


def test_a_pull_request_that_waited_follows_a_renamed_default_branch(hosted, github):
    branch = pushed_but_not_opened(hosted, github, RESEARCH)
    hosted.remote_git("branch", "-m", "main", "trunk")
    assert said(tick(hosted, day(1, "06:00"))) == "skip done delivered"
    assert [(pull.head, pull.base) for pull in github.pulls()] == [(branch, "trunk")]


def test_a_persons_own_pull_request_from_a_branch_of_that_name_is_not_the_delivery(hosted, github):
    hosted.job("nightly", job_text("publish: {branch: docs}", WRITE))
    theirs = github.add_pull("Other work", head="docs")
    assert said(tick(hosted)) == "delivered"
    assert (len(github.pulls()), theirs.body) == (2, None)


MISHAPS = {
    "locked": lambda github: github.lock_issue(1),
    "deleted": lambda github: github.faults.fail("*", "/issues/1(/|$)", status=410, times=ALWAYS),
    "transferred": lambda github: github.faults.fail("*", "/issues/1(/|$)", status=404, times=ALWAYS),
    "Issues off": lambda github: setattr(github, "has_issues", False),
}


@pytest.mark.parametrize("mishap", MISHAPS)
def test_an_issue_that_takes_no_comment_is_a_warning(hosted, github, mishap):
    hosted.job("nightly", job_text(*LIKE_THE_TEMPLATE, WRITE))
    github.add_issue(labels=["go"])
    github.faults.before("POST", "/pulls$", lambda: MISHAPS[mishap](github))
    result = tick(hosted)
    assert (result.code, said(result), len(github.pulls())) == (0, "delivered", 1)
    assert "warning: #1 " in result.stderr


def test_a_token_that_may_not_comment_is_still_a_failure(hosted, github):
    hosted.job("nightly", job_text(*LIKE_THE_TEMPLATE, WRITE))
    github.add_issue(labels=["go"])
    github.permissions["issues"] = "read"
    result = tick(hosted)
    assert (said(result), "issues: write" in result.json["remedy"]) == ("failed publish-failed", True)
