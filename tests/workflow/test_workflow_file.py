"""What the reader makes of a workflow's triggers and steps."""

import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from watchclock.workflow.workflow_file import parse_workflow


def workflow(on="push", **step):
    return parse_workflow(json.dumps({"on": on, "jobs": {"work": {"steps": [step]}}}), "a.yml")


JOB = ".github/watchclock/docs.md"
STEPS = {
    "the root action": ({"uses": "acme/watchclock@v1", "with": {"JOB": "docs"}}, "run", "docs", False),
    "a renamed fork": ({"uses": "acme/my-watchclock/actions/gate@main", "with": {"job": "a"}}, "gate", "a", False),
    "a copy by any name": ({"uses": "a/b@v1", "with": {"job": JOB}}, "run", JOB, False),
    "this repository": ({"uses": "./", "with": {"job": "docs"}}, "run", "docs", False),
    "a local action of ours": ({"uses": "./actions/audit"}, "audit", "", False),
    "another local action": ({"uses": "./.github/actions/setup"}, None, "", False),
    "the command": ({"run": "uvx watchclock run 'docs' --alert"}, "run", "docs", False),
    "flags first": ({"run": "python -m watchclock gate --ledger local docs"}, "gate", "docs", False),
    "a job in a variable": ({"run": 'watchclock run "$JOB"', "env": {"JOB": "docs"}}, "run", "docs", False),
    "a job from a matrix": ({"run": "watchclock run ${{ matrix.job }}"}, "run", "", False),
    "a launcher": ({"run": f"python scripts/run.py {JOB}"}, "run", JOB, False),
    "another project's script": ({"run": "python scripts/run.py docs"}, None, "", False),
    "a dry run": ({"run": "watchclock run docs --dry-run"}, None, "", False),
    "advice": ({"run": "echo Try watchclock run docs"}, None, "", False),
    "an owner of our name": ({"uses": "watchclock/other@v1"}, None, "", False),
    "the action": ({"uses": "Anthropics/claude-code-action@beta"}, None, "", True),
    "the base action inside it": ({"uses": "anthropics/claude-code-action/base-action@v1"}, None, "", True),
    "the CLI by its path": ({"run": "cd a && ~/.local/bin/claude --model x \\\n -p hi"}, None, "", True),
    "another command's -p": ({"run": "claude update && mkdir -p a"}, None, "", False),
}


@pytest.mark.parametrize(("source", "part", "job", "runs_claude"), STEPS.values(), ids=STEPS)
def test_a_step(source, part, job, runs_claude):
    (step,) = workflow(**source).steps
    assert (step.watchclock, step.job, step.runs_claude) == (part, job, runs_claude)


@given(
    st.lists(st.sampled_from([*"\"'`(){}$\\#|&; \n\0", "${{", "}}", "<<E", "E", "if ", "A+=(", "claude -p"])).map(
        "".join
    )
)
def test_a_call_on_the_first_line_is_seen_whatever_follows(rest):
    (step,) = workflow(run=f"claude -p hi\n{rest}").steps
    assert step.runs_claude


TRIGGERS = {
    "a word": ("workflow_dispatch", True),
    "a list": (["push", "workflow_dispatch"], True),
    "no dispatch": ({"push": None}, False),
    "a required input": ({"workflow_dispatch": {"inputs": {"a": {"required": True}}}}, False),
    "with a default": ({"workflow_dispatch": {"inputs": {"a": {"required": True, "default": "x"}}}}, True),
}


@pytest.mark.parametrize(("on", "dispatchable"), TRIGGERS.values(), ids=TRIGGERS)
def test_whether_it_can_be_dispatched(on, dispatchable):
    assert workflow(on).dispatchable is dispatchable


@pytest.mark.parametrize(
    ("wanted", "starts"),
    [("docs", True), ("Nightly", True), ("nightly.md", True), ("./.github/watchclock/nightly.md", True), ("a", False)],
)
def test_a_job_is_started_by_its_name_or_its_file(wanted, starts):
    step = {"uses": "acme/watchclock@v1", "with": {"job": wanted}}
    assert workflow(**step).starts("docs", ".github/watchclock/nightly.md") is starts
