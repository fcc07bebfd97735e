import subprocess
import sys
from dataclasses import replace

import pytest
import yaml
from hypothesis import given
from hypothesis import strategies as st

from support.project import ROOT
from support.scoped_checks import begin_run, look, site_of
from watchclock.base.errors import UsageError
from watchclock.base.result_line import ResultLine
from watchclock.base.yaml_document import load
from watchclock.checks.base import Check, Context
from watchclock.checks.engine import KINDS, parse_checks, parse_named_checks, run_checks


def parse(text):
    return parse_checks(load(text, "job.md"))


SPELLINGS = {
    "nothing": ("", []),
    "a bare kind": ("pr", ["pr"]),
    "bare kinds, and an empty row": ("- result\n-\n- pr:", ["result", "pr"]),
    "one mapping": ("pr: {max: 1}\nfile: a.md", ["pr", "file"]),
    "another letter case": ("- PR: {Title: x}\n- Any-Of: [Issue]", ["pr", "any_of"]),
    "each form of command": ("[command: ls, command: {run: ls}, command: {command: ls, timeout: 1m}]", ["command"] * 3),
    "placeholders": ("- comment: {number: '{{ item }}', since: '{{ slot }}'}", ["comment"]),
}


@pytest.mark.parametrize(("text", "expected"), SPELLINGS.values(), ids=SPELLINGS)
def test_spellings(text, expected):
    assert [check.kind for check in parse(text)] == expected


MISTAKES = {
    "a misspelt kind": ("- pr\n- coment: {}", r"job.md:2: 'coment' is not a kind.*'comment'"),
    "a misspelt option": ("- pr:\n    titel: x", r"job.md:2: .*'titel'.*'title'"),
    "an option that is not indented": ("- pr:\n  title: x", r"job.md:2: .*option of `pr`"),
    "inside a group": ("- any_of:\n  - pr\n  - file: {}", r"job.md:3: .*path.*required"),
    "an empty group": ("- any_of: []", "no alternatives"),
    "a list in a list": ("- [pr]", "is not a check"),
    "min above max": ("- pr: {min: 3, max: 2}", "can never hold"),
    "a since that is no time": ("- pr: {since: lately}", "'lately'.*duration"),
    "an empty command": ("- command: ' '", "could never fail"),
    "a number that is none": ("- comment: {number: twelve}", "'twelve'"),
    "two thresholds": ("- heartbeat: {max_age: 1d, schedule: '7 3 * * *'}", "Keep one"),
    "misses alone": ("- heartbeat: {misses: 2}", "there is none"),
    "too many": ("- pr\n" * 201, "limit of 200"),
}


@pytest.mark.parametrize(("text", "message"), MISTAKES.values(), ids=MISTAKES)
def test_mistakes(text, message):
    with pytest.raises(UsageError, match=message):
        parse(text)


WORDS = st.sampled_from([*KINDS.names, "path", "since", "grace", "min", "run", "checks", "2h", "1", "true", "*", ""])


@given(st.recursive(WORDS | st.none(), lambda inner: st.lists(inner) | st.dictionaries(WORDS, inner), max_leaves=8))
def test_any_document_gives_checks_or_a_clear_error(value):
    try:
        said = [check.describe() for check in parse(yaml.safe_dump(value))]
    except UsageError as error:
        said = [str(error).removeprefix("job.md")]
    assert all(line and "\n" not in line for line in said)


def test_named_checks():
    named = parse_named_checks(load("work: {heartbeat: 6d}\nboth: [pr, issue]", "config.yml"))
    assert {name: len(checks) for name, checks in named.items()} == {"work": 1, "both": 2}
    with pytest.raises(UsageError, match=r"config\.yml:1: 'work' has no check"):
        parse_named_checks(load("work:", "config.yml"))


TRAITS = {
    "file: a": (True, True),
    "file: {path: a, changed: false}": (True, False),
    "result": (True, False),
    "pr": (False, True),
    "pr: {max: 0}": (False, False),
    "heartbeat": (False, False),
    "any_of: [file: a, command: b]": (True, True),
    "any_of: [result, pr]": (False, False),
}


@pytest.mark.parametrize("text", TRAITS)
def test_which_checks_are_local_and_which_prove_delivery(text):
    [check] = parse(text)
    assert (check.is_local, check.proves_delivery) == TRAITS[text]


def test_every_option_of_every_kind_is_described():
    assert all(field.description for kind in KINDS.all().values() for field in kind.model_fields.values())


def test_reading_checks_imports_only_what_they_need():
    program = (
        "import sys; from watchclock.checks.engine import *; from watchclock.base.yaml_document import load;"
        "parse_checks(load('[pr, comment, issue, commit, file: a]', '')); print(*sys.modules)"
    )
    modules = subprocess.check_output([sys.executable, "-c", program], cwd=ROOT / "scripts", text=True).split()
    for_looking = ("adapters.github.artifacts", "adapters.history", "rules.attribution", "rules.work_commits")
    assert {f"watchclock.{name}" for name in for_looking}.isdisjoint(modules)
    assert {"github", "watchclock.checks.kinds.url"}.isdisjoint(modules)


def test_a_broken_check_stops_no_other(project):
    class Broken(Check):
        kind, local = "broken", False

        def look(self, context):
            raise KeyError("oops")

    findings = run_checks([Broken(), *parse("[pr, file: README.md]")], Context(site_of(project)))
    assert [finding.status for finding in findings] == ["unknown", "unknown", "ok"]
    assert "GITHUB_TOKEN" in findings[1].remedy


OUTCOMES = {
    "a command that passes": ("command: test -f README.md", "ok"),
    "a failure inside a pipe": ("command: 'false | true'", "failed"),
    "a command that hangs": ("command: {run: sleep 60, timeout: 0.1s}", "unknown"),
    "a placeholder in a command stays": ("""command: test '{{ job }}' != docs""", "ok"),
    "a placeholder in a path is filled": ("file: '{{ item }}.md'", "ok"),
    "inside grace": ("file: {path: new.md, since: 1h, grace: 2h}", "waiting"),
    "past grace": ("file: {path: new.md, since: 3h, grace: 2h}", "failed"),
    "one alternative holds": ("any_of: [pr, file: new.md, file: '{{ item }}.md']", "ok"),
    "none holds": ("any_of: [file: a, file: b]", "failed"),
    "one could not be seen": ("any_of: [file: a, pr]", "unknown"),
    "the group's grace": ("any_of: {since: 1h, grace: 2h, checks: [any_of: [file: a]]}", "waiting"),
}


@pytest.mark.parametrize(("text", "status"), OUTCOMES.values(), ids=OUTCOMES)
def test_outcomes(project, text, status):
    [finding] = look(project, text, values={"job": "docs", "item": "README"})
    assert finding.status == status, finding


def test_a_command_gets_the_runs_variables_and_leaks_no_secret(project):
    project.env["DEPLOY_TOKEN"] = "a-long-secret-value"
    run = begin_run(project, variables={"WATCHCLOCK_JOB": "docs"})
    [finding] = look(project, "command: echo $WATCHCLOCK_JOB $DEPLOY_TOKEN; exit 4", run)
    assert (finding.evidence["exit_code"], finding.evidence["output"][:4]) == (4, "docs")
    assert "a-long-secret-value" not in str(finding)


def test_the_result_line_is_held_to_the_repository(project):
    run = begin_run(project)
    old = project.git("rev-parse", "HEAD")
    pushed = project.commit(files={"a": "a"})
    project.push()
    stranded = project.commit(files={"b": "b"})
    cases = {
        None: "did not end with",
        ResultLine(1, 0): "says done=1",
        ResultLine(1, 0, pushed[:7]): "says done=1",
        ResultLine(0, 1): "gives no reason",
        ResultLine(1, 0, "abc1234"): "does not exist",
        ResultLine(1, 0, "HEAD"): "not a commit's name",
        ResultLine(1, 0, old): "before the run",
        ResultLine(1, 0, stranded): "never pushed",
    }
    for line, words in cases.items():
        [finding] = look(project, "result", replace(run, result=line))
        assert words in finding.summary
        assert finding.status == ("ok" if words == "says done=1" else "failed")
