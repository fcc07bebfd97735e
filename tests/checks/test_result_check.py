"""`result`: the counts in the RESULT line are held against the evidence."""

import pytest

from support.github import BOT
from support.model import write
from support.scoped_checks import begin_run, look
from support.ticking import job_text, said, tick
from watchclock.base.result_line import ResultLine, parse_result_line

REPORT = "file: {path: report.md, changed: true}"
MISSING = "failed missing-artifact"


def run(project, claude, keys):
    project.env |= claude.env
    project.commit(files={".gitignore": "out/\n"})
    project.job("nightly", job_text(*keys, "limits: {repairs: 0}"))
    result = tick(project)
    return said(result), next(found["status"] for found in result.json["findings"] if found["check"] == "result")


BOTH = f"expect: [result, {REPORT}]"
CASES = {
    "done, and there": ([BOTH], "done=1 stopped=0", "report.md", "delivered", "ok"),
    "done, and not there": ([BOTH], "done=1 stopped=0", None, MISSING, "failed"),
    "not done, and there": ([BOTH], "done=0 stopped=0", "report.md", MISSING, "failed"),
    "an empty run that says so": ([BOTH, "allow_empty: true"], "done=0 stopped=0", None, "empty", "ok"),
    "an empty run that writes it down": (
        [BOTH, "allow_empty: true"],
        "done=0 stopped=0",
        "report.md",
        "delivered",
        "ok",
    ),
    "stopped": ([BOTH], 'done=0 stopped=1 reason="no key"', None, "stopped", "ok"),
    "alone, with a change": (["expect: result"], "done=1 stopped=0", "a.md", "unverified", "ok"),
    "alone, with an ignored file": (["expect: result"], "done=1 stopped=0", "out/a.md", "unverified", "ok"),
    "alone, with nothing": (["expect: result"], "done=1 stopped=0", None, MISSING, "failed"),
    "alone, with a tool": (
        ["expect: result", "tools: {allow: mcp__mail}"],
        "done=1 stopped=0",
        None,
        "unverified",
        "ok",
    ),
}


@pytest.mark.parametrize(("keys", "line", "path", "verdict", "status"), CASES.values(), ids=CASES)
def test_against_files(project, claude, model, keys, line, path, verdict, status):
    model.script(*([write(project.path / path, "a")] if path else []), f"RESULT {line}")
    assert run(project, claude, keys) == (verdict, status)


@pytest.mark.parametrize(("done", "expected"), [(1, ("delivered", "ok")), (0, (MISSING, "failed"))])
def test_against_github(hosted, github, claude, model, done, expected):
    model.script(lambda request: github.add_issue(author=BOT) and f"RESULT done={done} stopped=0")
    assert run(hosted, claude, ["expect: [result, issue]"]) == expected


def test_evidence_out_of_reach_contradicts_nothing(project):
    findings = look(project, "[result, pr]", begin_run(project, result=ResultLine(1, 0)))
    assert [finding.status for finding in findings] == ["ok", "unknown"]


def test_an_audit_cannot_pass_on_the_line_as_an_alternative(project):
    assert project.watchclock("audit", "--expect", "any_of: [pr, result]").code == 2


LINES = {
    "done=1 stopped=0 commit=`abc1234`": ResultLine(1, 0, "abc1234"),
    "done=**2** stopped=0": ResultLine(2, 0),
    "done=0 stopped=1 reason=needs a key`": ResultLine(0, 1, reason="needs a key"),
    "done=0 reason=needs a key stopped=1": ResultLine(0, 1, reason="needs a key"),
    'done=0 stopped=1 reason="the reason=is quoted"': ResultLine(0, 1, reason="the reason=is quoted"),
}


@pytest.mark.parametrize(("line", "parsed"), LINES.items())
def test_values_as_models_write_them(line, parsed):
    assert parse_result_line(f"RESULT {line}") == parsed
