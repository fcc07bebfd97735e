"""`when.issues` with no label, `when.pulls`, and what an idle tick costs."""

import pytest

from support.outbox import file_text, outbox_job, will_write
from support.ticking import DAILY, command, day, job_text, said, tick


def items(result):
    return result.json["items"] or said(result)


@pytest.mark.parametrize(("keys", "expected"), [("", ["1", "2"]), ("{from: Anyone}", ["1", "2", "3", "4", "5"])])
def test_with_no_label_only_writers_count(hosted, github, keys, expected):
    hosted.job("nightly", job_text("when:", f"  issues: {keys}", "  take: 9", command("true")))
    github.add_person("private-member", "write", association="NONE")
    github.add_person("reader", "triage", association="MEMBER")
    github.non_users.add("renovate[bot]")
    for author in ("octocat", "private-member", "reader", "mallory", "renovate[bot]"):
        github.add_issue(author=author)
    assert [items(tick(hosted)) for _ in range(2)] == [expected, "skip idle"]


def test_access_that_cannot_be_read_is_an_error(hosted, github):
    hosted.job("nightly", job_text("when: {issues: {}}", command("true")))
    github.add_issue()
    github.faults.fail("GET", "/permission$", status=403)
    assert tick(hosted).code == 3


def test_a_quiet_pull_request_gets_one_comment_for_each_head(hosted, github):
    github.set_time(day(1))
    outbox_job(hosted, DAILY, "when: {pulls: {label: Review, quiet_for: 3d}}", "outbox: {comment: }")
    will_write(hosted, file_text("comment", "It waits for a review."))
    github.add_pull("No label")
    pull = github.add_pull("Old work", head="old", labels=["review"])
    assert [items(tick(hosted, day(number))) for number in (2, 5, 9)] == ["skip idle", ["2"], "skip idle"]
    github.git.commit("old", {"more.txt": "more"})
    assert items(tick(hosted, day(10))) == ["2"]
    assert [comment.body.split("\n")[0] for comment in github.comments(pull.number)] == ["It waits for a review."] * 2


def test_a_pull_requests_changes_reach_the_prompt(hosted, github):
    hosted.job("nightly", job_text("when: {pulls: }"))
    github.add_pull("Mine", "<!-- Watchclock-Work: nightly/1 -->")
    github.add_pull("Theirs", "Please look.", files={"src/new.py": "print(1)\n"})
    answer = tick(hosted, None, "--dry-run").json
    assert (answer["items"], "Please look.\n\nIts changes:\n--- src/new.py" in answer["prompt"]) == (["2"], True)
