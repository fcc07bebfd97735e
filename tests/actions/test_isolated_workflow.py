"""The three jobs that `init --isolated` writes."""

import subprocess
from pathlib import Path

import pytest
import yaml

from support.model import bash, write
from support.ticking import DONE
from watchclock.init.isolated import isolated
from watchclock.init.templates import load_template, template_names

WORKFLOW = ".github/workflows/agent.yml"
ZIZMOR = ["zizmor", "--offline", "--config", Path(__file__).parents[2] / ".github" / "zizmor.yml"]


def init(project, template="agent", *options):
    assert project.watchclock("init", template, "--isolated", *options).code == 0
    project.commit(date="2020-06-01T00:00:00Z")
    project.push()


def test_every_template_with_a_job_splits_into_a_short_clean_workflow(project):
    names = [name for name in template_names() if load_template(name).job]
    for name in names:
        init(project, name)
        text = project.read(f".github/workflows/{name}.yml")
        jobs = yaml.safe_load(text)["jobs"]
        assert list(jobs) == ["gate", "work", "settle"]
        assert len(text.splitlines()) <= 80, name
        assert set(jobs["work"]["permissions"].values()) == {"read"}
        assert ("issues" in jobs["work"]["permissions"]) == (name in {"issue-to-pr", "triage"})
        assert isolated(load_template(name)).job.delivers, f"{name} cannot deliver with a token that only reads"
        assert "CLAUDE" not in str([jobs["gate"], jobs["settle"]])
    assert project.watchclock("lint").json["findings"] == []
    files = [f".github/workflows/{name}.yml" for name in names]
    for linter in (["actionlint"], ZIZMOR):
        done = subprocess.run([*linter, *files], cwd=project.path, capture_output=True, text=True)
        assert done.returncode == 0, done.stdout + done.stderr


@pytest.mark.parametrize("options", [("watch",), ("agent", "--local", "cron")])
def test_what_cannot_be_split_is_refused(project, options):
    result = project.watchclock("init", *options, "--isolated")
    assert (result.code, project.git("status", "--porcelain")) == (2, "")


@pytest.mark.parametrize(
    ("old", "new", "rule"),
    [
        ("permissions: {contents: read}", "permissions: {contents: write}", "work-can-write"),
        ("if: always() && ", "if: ", "no-audit"),
        ("          paused:", "          ledger: local\n          paused:", "no-audit"),
        ("      ticket: ${{ steps", "      tiket: ${{ steps", "no-audit"),
        ("actions/upload-artifact", "actions/cache", "no-audit"),
        ("actions/download-artifact", "actions/cache", "no-audit"),
        ("15\n    permissions: {contents: write", "15\n    permissions: {contents: read", "missing-permission"),
        ("    timeout-minutes: 40\n", "", "no-timeout"),
    ],
)
def test_lint_knows_what_three_jobs_need(project, old, new, rule):
    init(project)
    project.write(WORKFLOW, project.read(WORKFLOW).replace(old, new))
    assert [finding["check"] for finding in project.watchclock("lint").json["findings"]] == [rule]


def test_the_gate_job_sets_up_nothing_of_the_work(hosted):
    init(hosted, "agent", "--schedule", "0 0 1 1 *")
    hosted.on_actions(workflow="agent").env["GITHUB_JOB"] = "gate"
    assert "no ticket" in hosted.watchclock("gate", "agent", "--ledger", "none").json["error"]
    assert hosted.watchclock("gate", "agent").json["ticket"]
    assert list(Path(hosted.env["RUNNER_TEMP"]).glob("watchclock-agent-*")) == []
    assert hosted.git("status", "--porcelain", "--ignored") == ""


def test_three_jobs_deliver_once_under_act_and_the_agent_cannot_push(hosted, github, act, model):
    init(hosted, "agent", "--schedule", "0 0 1 1 *")
    job = hosted.read(".github/watchclock/agent.md").replace("---\n", "---\ntools: {allow: ['Bash(git push:*)']}\n", 1)
    hosted.job("agent", job, date="2020-06-02T00:00:00Z")
    model.script(write("docs/use.md", "Run make.\n"), bash("git push origin HEAD:refs/heads/own"), DONE)
    run = act.run(WORKFLOW)
    assert run.jobs == {"gate": "success", "work": "success", "settle": "success"}, run.log
    (pull,) = github.pulls()
    assert hosted.remote_git("show", f"{pull.head}:docs/use.md") == "Run make."
    assert "403" in model.requests[-1].results[-1].text
    again = act.run(WORKFLOW)
    assert [name for name, result in again.jobs.items() if result == "success"] == ["gate"]

    github.add_workflow("agent.yml")
    (status,) = hosted.watchclock("status", "--ledger", "origin").json["jobs"]
    assert "delivered" in str(status)
    watched = hosted.watchclock("watch")
    assert (watched.json["status"], github.issues()) == ("ok", []), watched.stdout


def test_a_work_job_that_dies_is_settled_as_lost_under_act(hosted, github, act):
    init(hosted, "agent", "--schedule", "0 0 1 1 *")
    step = "      - uses: OWNER/watchclock/actions/work"
    hosted.write(WORKFLOW, hosted.read(WORKFLOW).replace(step, f"      - run: exit 1\n{step}"))
    run = act.run(WORKFLOW)
    assert run.jobs == {"gate": "success", "work": "failure", "settle": "failure"}, run.log
    assert hosted.ledger("agent")[-1]["cause"] == "lost"
