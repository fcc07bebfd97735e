"""The workflow that tries real GitHub works, can fail, and leaves nothing behind either way."""

import shutil

import pytest

from support.checkout import ROOT, copy_checkout
from support.github import BOT

WORKFLOW = ".github/workflows/live.yml"
CASES = {"the token is read-only": ("read", "success"), "the token can write after all": ("write", "failure")}


@pytest.mark.parametrize(("access", "refusals"), CASES.values(), ids=CASES)
def test_the_live_workflow(hosted, github, act, access, refusals):
    (hosted.path / "README.md").unlink()
    copy_checkout(hosted.path)
    shutil.copytree(ROOT / "tests/live", hosted.path / "tests/live")
    hosted.write(WORKFLOW, (ROOT / WORKFLOW).read_bytes())
    hosted.commit()
    hosted.push("HEAD", "HEAD:refs/watchclock/jobs/live-70-1-race")
    bystander = github.add_issue("A trial of alerts: live-70-1-alert")
    # act applies no `permissions`, so the second job's token is given.
    token = github.add_token(BOT, contents=access, issues=access)

    run = act.run(WORKFLOW, "workflow_dispatch", run_id=7, secrets={"LIVE_READ_ONLY_TOKEN": token})

    assert [run.outcomes[step] for step in ("trials", "refusals", "clean")] == ["success", refusals, "success"], run.log
    assert (run.code == 0) == (refusals == "success")
    left = hosted.remote_git("for-each-ref", "--format=%(refname)", "refs/watchclock")
    assert left == "refs/watchclock/jobs/live-70-1-race"
    assert [issue.number for issue in github.issues(state="open")] == [bystander.number]
