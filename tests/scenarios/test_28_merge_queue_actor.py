"""A merge queue became the scheduled actor, and claude-code-action refused it. Scheduled runs admit their own actor."""

from support.act import CLAUDE_CODE_ACTION
from support.ticking import DONE, ROOT_STEP, job_text, workflow

QUEUE = "github-merge-queue[bot]"


def test_the_plain_action_refuses_and_watchclock_runs(hosted, model, act):
    hosted.job("nightly", job_text())
    model.script(DONE)
    plain = ROOT_STEP.replace("OWNER/watchclock@v1", CLAUDE_CODE_ACTION).replace("job: nightly", "prompt: Work.")
    assert (act.run(workflow(hosted, plain), actor=QUEUE).code, model.requests) == (1, [])

    run = act.run(workflow(hosted), actor=QUEUE)
    assert (run.code, run.outputs["clock"]["outcome"]) == (0, "unverified"), run.log


def test_other_events_admit_no_bot(hosted):
    hosted.job("nightly", job_text())
    hosted.on_actions("issue_comment").watchclock("gate", "nightly", env={"GITHUB_ACTOR": QUEUE})
    assert hosted.outputs()["allowed_bots"] == ""
