"""A launcher with no Python or no libraries opens one issue, and watchclock closes it."""

import subprocess
import sys

import pytest

from support.project import ROOT
from support.ticking import DAILY, command, day, job_text, said, tick

WORK = (DAILY, command("true"))
OLD = "sys.version_info = (3, 9); "
CHECK = ["--expect", "[{file: README.md}]"]
MATRIX = '{"os": "linux", "n": 1}'
COMMANDS = {
    "a job": (["run", "nightly", "--alert"], {}),
    "a job with a name of its own": (["run", "--ledger", "origin", "--alert", "named"], {}),
    "a Japanese file name": (["run", "--alert"], {"WATCHCLOCK_JOB_FILE": ".github/watchclock/日報.md"}),
    "an inline job": (["run", "--alert"], {"WATCHCLOCK_PROMPT": job_text(*WORK), "WATCHCLOCK_STEP": f"__x {MATRIX}"}),
    "an audit": (["audit", *CHECK, "--alert=auto", "--name="], {"WATCHCLOCK_MATRIX": MATRIX}),
    "the watch": (["watch", "--ledger=", "--alert=true"], {}),
    "the alert action": (["alert", "step", "--status=success", "--key="], {"WATCHCLOCK_MATRIX": MATRIX}),
}


def launch(project, github, name, *arguments, env=None, pretend=OLD):
    """There is no other Python, no uv and no package index."""
    start = f"import sys; {pretend}sys.path[0] = sys.argv.pop(1); import {name}"
    variables = project.env | {"PATH": "/nowhere", "PIP_INDEX_URL": f"{github.url}/no-index"} | (env or {})
    line = [sys.executable, "-S", "-c", start, ROOT / "scripts", *arguments]
    return subprocess.run(line, cwd=project.path, env=variables, capture_output=True, text=True)


@pytest.mark.parametrize(("arguments", "env"), COMMANDS.values(), ids=COMMANDS)
def test_an_old_python_is_one_issue_that_the_next_good_run_closes(hosted, github, arguments, env):
    jobs = {"nightly": WORK, "named": ("name: docs", *WORK), "日報": WORK}
    hosted.commit(files={f".github/watchclock/{name}.md": job_text(*keys) for name, keys in jobs.items()})
    hosted.push()
    github.owner_type = "Organization"
    assert [launch(hosted.on_actions(), github, *arguments, env=env).returncode for _ in range(2)] == [2, 2]
    [issue] = github.issues("all")
    assert "actions/setup-python" in issue.body
    assert github.notified("octocat")
    hosted.on_actions().watchclock(*arguments, env=env)
    assert github.issue(issue.number).state == "closed"


def test_a_job_with_nothing_to_do_closes_it_too(hosted, github):
    hosted.job("nightly", job_text(*WORK, "when: {command: 'false'}"))
    tick(hosted.on_actions(), day(1), "--alert")
    launch(hosted.on_actions(), github, "gate", "nightly", "--alert")
    assert said(tick(hosted.on_actions(), day(3), "--alert")) == "skip idle"
    assert [issue.state for issue in github.issues("all")] == ["closed"]


def test_missing_libraries_are_told_once_by_all_the_steps_of_a_job(hosted, github):
    hosted.on_actions()
    steps = (["gate", "nightly", "--alert"], ["settle", "--alert"], ["alert", "step", "--status=failure"])
    assert [launch(hosted, github, *step, pretend="").returncode for step in steps] == [3, 3, 3]
    assert ["cannot fetch uv" in issue.body for issue in github.issues()] == [True]
    github.close_issue(1, by="octocat")
    launch(hosted.on_actions(), github, *steps[0], pretend="")
    assert github.issues("open") == []


@pytest.mark.parametrize(
    "arguments", [["run", "nightly"], ["run", "x", "--alert", "--dry-run"], ["watch", "--alert=no"]]
)
def test_no_issue_unless_one_was_asked_for(hosted, github, arguments):
    assert (launch(hosted, github, *arguments).returncode, github.issues("all")) == (2, [])


def test_an_issue_that_cannot_be_opened_hides_nothing(hosted, github):
    github.permissions["issues"] = "read"
    cause, undelivered = launch(hosted, github, "gate", "nightly", "--alert").stderr.splitlines()
    assert ("needs Python 3.11" in cause, "403" in undelivered) == (True, True)
