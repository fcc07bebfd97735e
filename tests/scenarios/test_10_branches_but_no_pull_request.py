"""Three green weeks: 31 branches, no pull request. The `pr` check turns that red, and `publish` makes it impossible."""

from support.model import bash, write
from support.ticking import DONE, RESEARCH, job_text, workflow

BRANCH_ONLY = (
    write("research/notes.md", "Findings"),
    bash("git switch -c notes && git add research/notes.md && git commit -m Notes && git push origin notes"),
    DONE,
)


def test_a_branch_alone_is_red_though_claude_is_green(hosted, github, model, act):
    hosted.job("nightly", job_text("tools: {allow: ['Bash(git:*)']}", "expect: [pr]", "limits: {repairs: 0}"))
    model.script(*BRANCH_ONLY)
    run = act.run(workflow(hosted))
    assert hosted.remote_git("show", "notes:research/notes.md") == "Findings"
    assert (run.outputs["clock"]["conclusion"], github.pulls()) == ("success", [])
    assert (run.code, run.outputs["clock"]["cause"]) == (1, "missing-artifact")


def test_watchclock_opens_the_pull_request_itself(hosted, github, model, act):
    hosted.job("nightly", job_text("tools: {allow: ['Bash(git:*)']}", RESEARCH))
    model.script(*BRANCH_ONLY)
    run = act.run(workflow(hosted))
    assert run.code == 0, run.log
    (pull,) = github.pulls()
    assert hosted.remote_git("show", f"{pull.head}:research/notes.md") == "Findings"
