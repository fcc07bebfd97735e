import pytest

from support.ticking import job_text
from watchclock.base.ending import Denial, Ending
from watchclock.base.finding import Finding, Status
from watchclock.base.outcomes import Cause
from watchclock.base.result_line import ResultLine
from watchclock.job.config import parse_config
from watchclock.job.job_file import parse_job
from watchclock.run.verdict import Work, judge

CLEAN = Ending(cost_usd=1)
CLAIMS = Ending(cost_usd=1, result=ResultLine(1, 0))
NOTHING = Ending(cost_usd=1, result=ResultLine(0, 0))
STOPS = Ending(cost_usd=1, result=ResultLine(0, 1, reason="needs a key"))
DENIED = Ending(Cause.DENIED, cost_usd=1, denials=(Denial("Bash", "make", "Bash(make)"),))
CAPPED = Ending(Cause.MAX_TURNS, cost_usd=1)
EMPTY_OK, PUBLISH, RUN = "allow_empty: true", "publish: {as: pr}", "run: make"

# name: (job keys, ending, whether files changed, findings, outcome and cause)
CASES = {
    "evidence passes it": ("", CLEAN, False, "pr:ok", "delivered"),
    "words do not": ("", CLAIMS, False, "pr:failed", "failed missing-artifact"),
    "turn cap after the PR": ("", CAPPED, False, "pr:ok", "delivered"),
    "turn cap before it": ("", CAPPED, True, "pr:failed", "failed max-turns"),
    "a denial in a good run": ("", DENIED, False, "pr:ok", "delivered"),
    "a denial explains a failure": ("", DENIED, False, "pr:failed", "failed denied"),
    "a denial makes none": ("", DENIED, False, "", "unverified"),
    "no promise": ("", CLAIMS, False, "", "unverified"),
    "the RESULT line alone": ("", CLAIMS, False, "result:ok", "unverified"),
    "no promise, cut off": ("", CAPPED, False, "", "failed max-turns"),
    "stops with a reason": ("", STOPS, False, "pr:failed", "stopped"),
    "stops with none": ("", Ending(result=ResultLine(0, 1)), False, "pr:failed", "failed missing-artifact"),
    "nothing to do": (EMPTY_OK, NOTHING, False, "pr:failed", "empty"),
    "nothing, not allowed": ("", NOTHING, False, "pr:failed", "failed missing-artifact"),
    "nothing, yet changes": (EMPTY_OK, NOTHING, True, "pr:failed", "failed missing-artifact"),
    "nothing, yet a denial": (EMPTY_OK, DENIED, False, "pr:failed", "failed denied"),
    "nothing, yet a claim": (EMPTY_OK, CLAIMS, False, "pr:failed", "failed missing-artifact"),
    "an old file hides no bad key": ("", Ending(Cause.AUTH, cost_usd=0), False, "file:ok", "failed auth"),
    "nor a run that hung at once": ("", Ending(Cause.INTERRUPTED), False, "command:ok", "failed interrupted"),
    "usage limit": ("", Ending(Cause.USAGE_LIMIT), False, "pr:failed", "waiting usage-limit"),
    "guard off": ("", Ending(Cause.GUARD_OFF), True, "pr:ok", "failed guard-off"),
    "grace": ("", CLEAN, True, "url:waiting", "waiting"),
    "could not look": ("", CLEAN, True, "pr:unknown", "waiting"),
    "publishes its changes": (PUBLISH, CLEAN, True, "", "delivered"),
    "half-done work": (PUBLISH, CAPPED, True, "file:ok", "failed max-turns"),
    "work that the agent disowns": (PUBLISH, STOPS, True, "", "stopped"),
    "a command's exit 0": (RUN, Ending(), False, "", "delivered"),
    "a command's exit 1": (RUN, Ending(Cause.COMMAND_FAILED), False, "", "failed command-failed"),
    "a command's broken promise": (RUN, Ending(), False, "file:failed", "failed missing-artifact"),
}


@pytest.mark.parametrize("name", CASES)
def test_verdict(name):
    keys, ending, changed, found, expected = CASES[name]
    job = parse_job(job_text(keys), "a.md", "a", parse_config())
    findings = [Finding(check, Status(status), "") for check, status in (word.split(":") for word in found.split())]
    work = Work(ending, changed, changed, checked=any(finding.check != "result" for finding in findings))
    verdict = judge(job, work, findings, can_look_again=True)
    assert f"{verdict.outcome} {verdict.cause or ''}".strip() == expected
