"""An `if` decides which crons and events reach a step, and so which rules apply to it."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from support.linting import ALERT, BARE, CHECK, CRONS, JOB, JOB_TEXT, WATCHED, WORKFLOW, edited, found
from watchclock.lint.conditions import admits

LETS_A_TICK_IN = {
    "": True,
    "${{ false }}": False,
    "github.event_name == 'Schedule'": True,
    "'schedule' != github.event_name": False,
    "github.event_name == 'push' || vars.NIGHTLY == 'on'": True,
    "github.event_name != 'schedule' && (github.actor == 'a' || github.actor == 'b')": False,
    "!(github.event_name == 'push')": True,
    """contains(fromJSON('["push", "issues"]'), github.event_name)""": False,
    """contains(fromJSON('["47 8 * * *"]'), github.event.schedule)""": True,
    "startsWith(github.event_name, 'pull_request')": False,
    "github.event.schedule == '17 14 * * *'": False,
    "github.event.schedule": True,
    "contains(github.event.comment.body, 'a || b')": False,
    "!contains(github.event.issue.labels.*.name, 'skip')": True,
    "github.event.issue.pull_request": False,
    "github.event.pull_request.draft == false": True,
    "inputs.dry-run != true": True,
    "inputs.task == 'docs'": False,
    "needs.look.outputs.work == 'true'": True,
}


@pytest.mark.parametrize(("condition", "expected"), LETS_A_TICK_IN.items())
def test_whether_a_condition_lets_a_tick_in(condition, expected):
    assert admits(condition, "schedule", "47 8 * * *") is expected


@given(st.lists(st.sampled_from(["(", ")", "!", "&&", "||", "==", "'", "a", "contains(", ",", "${{"])).map(" ".join))
def test_any_text_gets_an_answer(condition):
    assert admits(condition, "push") in {True, False}


def job_if(condition):
    return "    runs-on:", f"    if: {condition}\n    runs-on:"


def after_a_skipped_job(condition):
    earlier = "  a: {if: github.event_name == 'push'}\n  b: {needs: [a, work]}\n"
    return "  work:\n", f"{earlier}  work:\n    needs: b\n    if: {condition}\n"


UNCHECKED = (CHECK + ALERT, "")
CASES = {
    "each cron has its own job": ([job_if("github.event.schedule == '17 14 * * *'")], ["single-cron"]),
    "another job's cron on the hour": (
        [(CRONS, CRONS + '    - cron: "0 3 * * *"\n'), job_if("github.event.schedule != '0 3 * * *'")],
        [],
    ),
    "another job's push": (
        [(CRONS, "  push:\n  workflow_dispatch:\n"), job_if("github.event_name != 'push'"), UNCHECKED],
        [],
    ),
    "another job's comments": (
        [
            (CRONS, f"{CRONS}  issue_comment:\n"),
            ("github.token", "secrets.PAT"),
            job_if("github.event_name == 'schedule'"),
        ],
        [],
    ),
    "a job that a skipped one holds back": ([after_a_skipped_job("success()"), UNCHECKED], []),
    "a job that runs after a skip": ([after_a_skipped_job("always()"), UNCHECKED], ["no-alert", "no-audit"]),
}


@pytest.mark.parametrize(("changes", "expected"), CASES.values(), ids=CASES)
def test_only_what_reaches_the_step_counts(tmp_path, changes, expected):
    assert [rule for rule, _ in found(tmp_path, {WORKFLOW: edited(BARE, *changes)})] == expected


def test_a_cron_that_is_kept_out_serves_no_slot(tmp_path):
    workflow = edited(WATCHED, job_if("github.event.label.name == 'ready'"))
    assert [rule for rule, _ in found(tmp_path, {WORKFLOW: workflow, JOB: JOB_TEXT})] == ["uncovered-schedule"]
