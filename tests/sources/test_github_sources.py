"""`when.issues` with no label, `when.pulls`, and what an idle tick costs."""

import pytest

from support.outbox import file_text, outbox_job, will_write
from support.ticking import DAILY, command, day, job_text, said, tick
from watchclock.base.errors import UsageError
from watchclock.job.config import parse_config
from watchclock.job.job_file import parse_job
from watchclock.sources.engine import source_of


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


def test_a_pull_request_for_a_pull_request_does_not_close_it(hosted, github):
    hosted.job("nightly", job_text("when: {pulls: {}}", "publish: {as: pr}", command("touch a")))
    github.add_pull()
    assert [said(tick(hosted)) for _ in range(2)] == ["delivered", "skip idle"]
    assert "For #1" in github.issue(2).body


def test_an_idle_tick_is_cheap_and_still_notices_a_relabelling(hosted, github):
    def requests_of_idle_tick(clone):
        before = len(github.requests)
        assert said(tick(clone, None, "--ledger", "origin")) == "skip idle"
        return len(github.requests) - before

    github.set_time(day(1))
    hosted.job("nightly", job_text("when: {issues: {label: go}, take: 300}", command("true")))
    for _ in range(300):
        github.add_issue(labels=["go"])
    github.advance(minutes=1)
    # The work itself updates some, as a job's comments do.
    github.faults.before("GET", "/issues/300/events$", lambda: [github.add_comment(n) for n in range(1, 9)])
    assert said(tick(hosted, None, "--ledger", "origin")) == "delivered"
    assert requests_of_idle_tick(hosted.clone()) <= 5

    github.advance(minutes=1)
    github.unlabel_issue(150, "go")
    github.label_issue(150, "go")
    github.advance(minutes=1)
    for number in range(200, 205):
        github.add_comment(number)
    assert items(tick(hosted, None, "--ledger", "origin")) == ["150"]
    requests_of_idle_tick(hosted)
    assert requests_of_idle_tick(hosted) <= 5


def test_items_that_used_their_attempts_cost_one_request_together_and_still_hear_a_retry(hosted, github):
    def requests_of_idle_tick():
        before = len(github.requests)
        assert said(tick(hosted)) == "skip idle"
        return len(github.requests) - before

    def chatter():
        for _ in range(101):
            github.add_comment(9)

    hosted.job("nightly", job_text("when: {issues: {label: go}, take: 8}", command("false"), "limits: {attempts: 1}"))
    for labels in [["go"]] * 8 + [[]]:
        github.add_issue(labels=labels)
    assert said(tick(hosted)) == "failed command-failed"
    assert requests_of_idle_tick() <= 5
    chatter()
    requests_of_idle_tick()
    assert requests_of_idle_tick() <= 5
    github.add_comment(2, "/retry")
    chatter()
    assert "2" in items(tick(hosted))


def test_an_item_that_got_nothing_stays_open_and_uses_an_attempt(hosted, github):
    outbox_job(hosted, DAILY, "when: {issues: {label: go}, take: 2}", "outbox: {comment: }", "limits: {attempts: 2}")
    for _ in range(2):
        github.add_issue(labels=["go"])
    will_write(hosted, file_text("comment", number=1))
    first = tick(hosted, day(1))
    assert (said(first), "#2 got nothing" in first.stderr) == ("delivered", True)
    will_write(hosted)
    second = tick(hosted, day(2))
    assert (second.json["items"], second.json["attempt"], said(second)) == (["2"], 2, "failed missing-artifact")
    assert said(tick(hosted, day(3))) == "skip idle"


def test_the_items_of_an_empty_run_stay_open_and_hold_up_no_other(hosted, github):
    outbox_job(
        hosted, DAILY, "when: {issues: , take: 9}", "outbox: {comment: }", "allow_empty: true", "limits: {attempts: 2}"
    )
    will_write(hosted)
    taken = []
    for number in (1, 2, 3):
        github.add_issue()
        result = tick(hosted, day(number))
        taken.append((said(result), items(result)))
    assert taken == [("empty", ["1"]), ("empty", ["1", "2"]), ("empty", ["2", "3"])]


def test_an_item_that_got_nothing_in_its_last_attempt_reaches_a_person(hosted, github):
    outbox_job(hosted, DAILY, "when: {issues: {label: go}, take: 2}", "outbox: {comment: }", "limits: {attempts: 1}")
    will_write(hosted, file_text("comment", number=github.add_issue(labels=["go"]).number))
    github.add_issue(labels=["go"])
    assert said(tick(hosted, day(1), "--alert")) == "delivered"
    assert "But #2 got nothing" in github.issue(3).body
    github.add_comment(3, "/retry")
    will_write(hosted, file_text("comment", number=2))
    assert (items(tick(hosted, day(1, "05:00"), "--alert")), github.issue(3).state) == (["2"], "closed")


@pytest.mark.parametrize("keys", ["issues: {label: }", "issues: {Label: ''}", "pulls: {label: [a, ' ']}"])
def test_an_empty_label_does_not_stand_for_no_label(keys):
    with pytest.raises(UsageError, match="`label` is empty"):
        source_of(parse_job(job_text(f"when: {{{keys}}}"), "job.md", "job", parse_config()))
