"""A refusal is the cause only of work that it could have stopped, and `empty` takes the agent's own word."""

import pytest

from support.ticking import job_text
from watchclock.base.ending import Denial, Ending
from watchclock.base.finding import Finding, Status
from watchclock.base.outcomes import Cause
from watchclock.base.result_line import ResultLine
from watchclock.job.config import parse_config
from watchclock.job.job_file import parse_job
from watchclock.run.verdict import Work, judge

TESTS = Finding("command", Status.FAILED, "The command 'npm test' exited 1.")
NO_PR, NO_FILE = Finding("pr", Status.FAILED, "No PR."), Finding("file", Status.FAILED, "There is no file at out.md.")
SHORT = Finding("file", Status.FAILED, "out.md has 1 byte.", {"faults": ["out.md has 1 byte."]})
NO_CHANGE = Finding(
    "publish", Status.FAILED, "No change.", {}, "Write. If having no work is normal, set `allow_empty`."
)
NOTHING, DONE = ResultLine(0, 0), ResultLine(1, 0)


def verdict(keys, ending, findings, changed):
    job = parse_job(job_text(keys), "a.md", "a", parse_config())
    return judge(job, Work(ending, changed, changed, checked=bool(findings)), findings)


# The refused call, whether the agent did nothing after it, the failed check, and whether the refusal is the cause.
REFUSALS = {
    "a look, and tests that fail": ("Bash whoami", True, TESTS, False),
    "a command, and tests that fail": ("Bash make docs", False, TESTS, False),
    "the tests themselves": ("Bash npm test -- -u", False, TESTS, True),
    "a page, and a file that is too short": ("WebFetch https://example.com", True, SHORT, False),
    "a command that the agent got past": ("Bash make", False, NO_FILE, False),
    "the generator": ("Bash make", True, NO_FILE, True),
    "the file itself": ("Write /repo/out.md", False, NO_FILE, True),
    "a push": ("Bash git push", False, NO_PR, True),
    "a look, and no pull request": ("Bash git log | head", False, NO_PR, False),
    "a scratch file, and no pull request": ("Write /tmp/notes", False, NO_PR, False),
}


@pytest.mark.parametrize(("call", "was_last", "finding", "is_cause"), REFUSALS.values(), ids=REFUSALS)
def test_a_refusal_beside_a_failed_check(call, was_last, finding, is_cause):
    ending = Ending(Cause.DENIED if was_last else None, turns=3, denials=(Denial(*call.split(" ", 1), "Rule"),))
    found = verdict("", ending, [finding], changed=True)
    assert (found.cause, "Rule" in found.remedy) == ("denied" if is_cause else "missing-artifact", is_cause)


@pytest.mark.parametrize(("reason", "cause"), [("The figures are not out", None), ("make の権限がない", "denied")])
def test_a_refusal_beside_a_stop(reason, cause):
    ending = Ending(turns=3, result=ResultLine(0, 1, reason=reason), denials=(Denial("Bash", "make", "Rule"),))
    assert verdict("", ending, [NO_PR], changed=False).cause == cause


def no_server(result):
    return Ending(Cause.MCP_FAILED, "`docs` did not start.", turns=1, result=result)


EMPTY = {
    "its own word": ("", Ending(turns=1, result=NOTHING), "empty", None),
    "a question, or a blank": ("", Ending(turns=1), "failed", "missing-artifact"),
    "a claim of work": ("", Ending(turns=1, result=DONE), "failed", "missing-artifact"),
    "a step with no log": ("", Ending(), "empty", None),
    "a command": ("run: make", Ending(), "empty", None),
    "no server": ("", no_server(NOTHING), "failed", "mcp-failed"),
}


@pytest.mark.parametrize(("keys", "ending", "outcome", "cause"), EMPTY.values(), ids=EMPTY)
def test_nothing_to_do(keys, ending, outcome, cause):
    found = verdict(f"allow_empty: true\npublish: {{as: pr}}\n{keys}", ending, [NO_CHANGE], changed=False)
    assert (found.outcome, found.cause) == (outcome, cause)
    assert "allow_empty" not in found.remedy


def test_work_that_was_done_without_a_server_is_delivered_and_says_so():
    found = verdict("publish: {as: pr}", no_server(DONE), [], changed=True)
    assert (found.outcome, "`docs`" in found.summary) == ("delivered", True)
    assert verdict("publish: {as: pr}", no_server(NOTHING), [], changed=True).cause == "mcp-failed"
