"""The READMEs and the guide show what the product really does."""

import re
import shlex

import pytest
import yaml

from support.checkout import ROOT
from support.linting import WORKFLOW, found
from support.model import UNAUTHORIZED, write
from support.ticking import DONE, day, said, tick

READMES = ("README.md", "README.ja.md")


def page(name):
    return (ROOT / name).read_text(encoding="utf-8")


def block(name, language):
    return re.search(rf"(?ms)^```{language}\n(.*?)^```", page(name))[1]


def quoted_alert(name):
    return [line.removeprefix("> ") for line in page(name).splitlines() if line.startswith("> ")]


def shown(issue):
    """The paragraphs that a reader sees: the title in bold, no markers, and a link's text without its address."""
    body = re.sub(r"\[(.*?)\]\(.*?\)", r"\1", re.sub(r"(?s)<!--.*?-->", "", issue.body))
    return [f"**{issue.title}**", *filter(None, body.splitlines())]


def test_the_readmes_alert_is_what_its_job_raises(hosted, github, claude, model):
    step = yaml.safe_load(block("README.md", "yaml"))["jobs"]["docs"]["steps"][-1]["with"]
    hosted.env |= claude.subscription_env
    hosted.job(step["name"], step["prompt"])
    model.script(UNAUTHORIZED)

    assert said(tick(hosted, day(12, "08:50"), "--alert", job=step["name"])) == "failed auth"
    (issue,) = github.issues("open")
    assert [quoted_alert(name) for name in READMES] == [shown(issue)] * 2


def test_the_guides_question_is_asked_and_answered(hosted, github, claude, model):
    hosted.env |= claude.subscription_env
    hosted.job("nightly-docs", block("docs/guide.md", "markdown"))
    model.script('RESULT done=0 stopped=1 reason="The docs say port 80, and the code uses 8080. Which is right?"')

    assert said(tick(hosted, day(12, "00:00"), "--alert", job="nightly-docs")).startswith("stopped")
    (issue,) = github.issues("open")
    assert quoted_alert("docs/guide.md") == shown(issue)

    github.advance(minutes=1)
    github.add_comment(issue.number, "8080", author="octocat")
    model.script(write("ports.md", "The port is 8080."), DONE)
    assert said(tick(hosted, day(12, "00:30"), "--alert", job="nightly-docs")) == "delivered"
    assert github.issues("open") == []


def test_the_guide_shows_the_job_that_its_command_writes(project):
    project.watchclock(*shlex.split(block("docs/guide.md", "sh").splitlines()[0])[1:])

    assert (project.path / ".github/watchclock/nightly-docs.md").read_text() == block("docs/guide.md", "markdown")


def test_the_guide_is_short():
    assert len(page("docs/guide.md").split()) <= 1500


@pytest.mark.parametrize("name", READMES)
def test_lint_finds_no_hazard_in_the_workflow(tmp_path, name):
    assert found(tmp_path, {WORKFLOW: block(name, "yaml")}) == []


def test_the_japanese_research_job_has_the_web_tools(hosted, github):
    github.add_issue(labels=["調査"])
    hosted.job("research", block("README.ja.md", "markdown"))

    args = tick(hosted, day(12), "--dry-run", job="research").json["args"]
    assert {"WebSearch", "WebFetch"} <= set(args[args.index("--tools") + 1].split(","))
