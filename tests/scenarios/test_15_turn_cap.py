"""The turn cap threw away good work, or failed a finished run. Evidence decides, and the work is saved."""

from support.model import tool, write
from support.ticking import RESEARCH, job_text, said, tick

WORK_THEN_WANDER = (write("research/notes.md", "Findings"), *[tool("Glob", pattern="*")] * 5)


def test_without_watchclock_the_cap_fails_a_finished_run(project, claude, model):
    model.script(*WORK_THEN_WANDER)
    run = claude.bare(project.path, "Work.", "--max-turns", "2", "--allowedTools", "Write")
    assert (run.code, project.read("research/notes.md")) == (1, "Findings")


def test_a_finished_run_is_delivered(project, claude, model):
    project.env |= claude.env
    project.job("nightly", job_text("expect: [{file: {path: research/*, changed: true}}]", "limits: {turns: 2}"))
    model.script(*WORK_THEN_WANDER)
    assert said(tick(project)) == "delivered"


def test_half_done_work_is_saved_and_not_published(hosted, github, claude, model):
    hosted.env |= claude.env
    hosted.job("nightly", job_text(RESEARCH, "limits: {turns: 2}"))
    model.script(*WORK_THEN_WANDER)
    assert (said(tick(hosted)), github.pulls()) == ("failed max-turns", [])
    assert "+Findings" in hosted.remote_git("grep", "Findings", "refs/watchclock/jobs/nightly")
