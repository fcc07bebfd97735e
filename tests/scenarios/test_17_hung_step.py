"""The step hung until the timeout and left no log. The lease ends, the run is `lost`, and its reservation stands."""

from support.model import STALL
from support.ticking import DAILY, day, job_text, said, tick


def test_a_vanished_runner_is_found_by_its_lease(hosted, github):
    hosted.job("nightly", job_text(DAILY, "limits: {attempts: 1, usd_per_run: 2}"))
    hosted.on_actions().watchclock("gate", "nightly", now=day(1))

    later = hosted.clone(depth=1).on_actions(run_id=2)
    assert said(later.watchclock("gate", "nightly", "--alert", now=day(1, "03:45"))) == "skip running"
    assert said(later.watchclock("gate", "nightly", "--alert", now=day(1, "04:00"))) == "skip gave-up failed lost"
    settle = hosted.ledger("nightly")[-1]
    assert (settle["cause"], settle["cost_usd"], settle["cost_source"]) == ("lost", 2, "reserved")
    assert ["/actions/runs/1001" in issue.body for issue in github.issues("open")] == [True]


def test_a_dead_run_whose_pull_request_is_there_is_not_done_again(hosted, github):
    hosted.job("nightly", job_text(DAILY, "expect: [pr]"))
    hosted.on_actions().watchclock("gate", "nightly", now=day(1))
    github.add_pull("Notes", head="notes", files={"notes.md": "x"}, author="claude[bot]", at=day(1, "03:20"))
    later = hosted.clone(depth=1).on_actions(run_id=2)
    assert said(later.watchclock("gate", "nightly", now=day(1, "04:00"))) == "skip done delivered"


def test_locally_a_hung_claude_is_ended(project, claude, model):
    project.env |= claude.env
    project.job("nightly", job_text("limits: {timeout: 3s}"))
    model.script(STALL)
    result = tick(project)
    assert (said(result), result.json["cost_usd"]) == ("failed interrupted", 5)
