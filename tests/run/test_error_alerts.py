"""Any error that ends a tick becomes one issue, which closes when a tick gets through again."""

from datetime import UTC, datetime

import pytest

from support.github import ALWAYS
from support.ticking import DAILY, command, day, job_text, said, tick
from watchclock.ledger.history import History
from watchclock.ledger.records import new_record
from watchclock.ledger.tick_errors import standing_error

GOOD = job_text("name: docs", DAILY, "when: {command: test -e work}", command("true"))
BROKEN = {
    "source": (GOOD.replace("test -e work", "exit 7"), "exited with 7"),
    "table": (GOOD.replace("{command: test -e work}", "{table: {path: gone.md, due: due}}"), "gone.md"),
    "key": (GOOD.replace("schedule:", "shedule:"), "shedule"),
    "value": (GOOD.replace("when:", "timezone: Tokyo\nwhen:"), "is not a time zone"),
    "yaml": (GOOD.replace("work}", "work"), "nightly.md"),
    "check": (GOOD.replace("when:", "expect: [nothing]\nwhen:"), "is not a kind of check"),
    "context": (job_text("name: docs", DAILY, "context: gone.md"), "gone.md"),
}


def gate(hosted, now):
    return hosted.on_actions(run_id=int(now[8:10] + now[11:13])).watchclock("gate", "nightly", "--alert", now=now)


@pytest.mark.parametrize("name", BROKEN)
def test_an_error_on_every_tick_is_one_issue_that_closes_itself(hosted, github, name):
    text, words = BROKEN[name]
    hosted.job("nightly", GOOD)
    assert said(gate(hosted, day(1))) == "skip idle"
    hosted.job("nightly", text)
    assert all(gate(hosted, now).code in {2, 3} for now in (day(2), day(2, "09:00"), day(3, "04:00")))
    (issue,) = github.issues()
    assert ("docs ends with an error" in issue.title, words in issue.body) == (True, True)
    assert "Read the run's log" not in issue.body
    hosted.job("nightly", GOOD)
    assert said(gate(hosted, day(3, "09:00"))) == "skip idle"
    assert github.issues(state="open") == []
    github.requests.clear()
    assert (said(gate(hosted, day(3, "14:00"))), github.requests) == ("skip idle", [])


def test_a_broken_config_and_a_job_that_is_gone_are_told(hosted, github):
    assert tick(hosted.on_actions(), day(1), "--alert").code == 2
    assert "remove the workflow" in github.issues()[0].body
    assert ("There is no job" in github.issues()[0].body, hosted.ledger("nightly")) == (True, [])
    hosted.job("other", job_text(command("true")))
    hosted.config("limit: {}")
    assert tick(hosted, day(1), "--alert", job="other").code == 2
    assert "config.yml" in github.issues()[1].body
    hosted.config("")
    assert said(tick(hosted, day(2), "--alert", job="other")) == "delivered"
    assert github.issues()[1].state == "closed"


def test_a_ledger_that_cannot_be_written_is_told(hosted, github):
    hosted.job("nightly", job_text(DAILY, command("true")))
    github.permissions["contents"] = "read"
    assert [gate(hosted, day(number)).code for number in (1, 2)] == [3, 3]
    assert ["contents: write" in issue.body for issue in github.issues()] == [True]


def test_a_fault_of_git_after_the_claim_is_told(hosted, github):
    hosted.job("nightly", job_text(DAILY, "publish: {as: push}", command("echo junk > .git/index")))
    assert tick(hosted, day(1), "--alert").code == 3
    assert ["index file" in issue.body for issue in github.issues()] == [True]


def test_a_fault_of_github_is_told_only_when_it_repeats(hosted, github):
    hosted.job("nightly", job_text(DAILY, "limits: {open_prs: 1}", command("true")))
    github.faults.fail("GET", "/pulls$", status=502, times=ALWAYS)
    assert (gate(hosted, day(1)).code, github.issues()) == (3, [])
    assert (gate(hosted, day(1, "09:00")).code, len(github.issues())) == (3, 1)


def test_one_long_rate_limit_or_unread_ledger_is_not_told(hosted, github):
    hosted.job("nightly", job_text(DAILY, "limits: {open_prs: 1}", command("true")))
    github.faults.rate_limit("GET", "/pulls$", retry_after=600)
    assert (gate(hosted, day(1)).code, github.issues()) == (3, [])
    assert tick(hosted, day(1, "04:00"), "--ledger", "origin").code == 0
    github.faults.fail("GET", "/info/refs$", times=3, after=1)  # The first is for the branch's tip.
    unread = gate(hosted, day(2))
    assert ("The ledger of nightly cannot be read" in unread.stdout, github.issues()) == (True, [])


def test_a_passing_fault_of_git_in_a_jobs_first_tick_is_not_told(hosted, github):
    hosted.job("nightly", job_text(DAILY, command("true")))
    github.faults.fail("GET", "/info/refs$", times=3)
    assert (gate(hosted, day(1)).code, github.issues()) == (3, [])


def test_a_dry_run_tells_nobody(hosted, github):
    hosted.job("nightly", BROKEN["source"][0])
    assert (tick(hosted, day(1), "--alert", "--dry-run").code, github.issues()) == (3, [])


def test_an_error_that_holds_a_secret_is_masked_and_written_once(hosted, github):
    secret = "s3cret-" * 10
    hosted.env["MY_TOKEN"] = secret
    hosted.job(
        "nightly",
        job_text(DAILY, "when: {command: 'printf %1430s%s . $MY_TOKEN | tr \" \" .; exit 7'}", command("true")),
    )
    assert [gate(hosted, now).code for now in (day(1), day(1, "09:00"))] == [3, 3]
    (record,) = hosted.ledger("nightly")
    assert "s3cret" not in record["summary"] + github.issues()[0].body


def test_a_settle_that_delivers_on_its_second_try_ends_its_error():
    at = datetime(2026, 1, 1, tzinfo=UTC)
    records = [new_record("claim", at, slot="s"), new_record("error", at, summary="It broke.")]
    settled = new_record("settle", at, claim=records[0]["id"], outcome="delivered")
    assert standing_error(History(records)) == records[1]
    assert standing_error(History([*records, settled])) is None


def test_a_job_input_that_is_empty_is_told(hosted, github):
    assert hosted.on_actions().watchclock("gate", "--alert", env={"WATCHCLOCK_JOB_FILE": ""}).code == 2
    assert ["No job was given" in issue.body for issue in github.issues()] == [True]
