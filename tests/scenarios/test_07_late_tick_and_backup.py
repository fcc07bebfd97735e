"""A late tick and its backup both ran. One claim per slot: the second starts no Claude."""

from support.model import write
from support.ticking import DONE, RESEARCH, job_text, kinds, workflow


def test_the_late_tick_finds_the_slot_done(hosted, github, model, act):
    hosted.job("nightly", job_text('schedule: "7 3 1 1 *"', RESEARCH, "expect: [pr]"))
    path = workflow(hosted)
    model.script(write("research/notes.md", "Findings"), DONE)

    backup = act.run(path, cron="37 3 * * *")
    assert (backup.code, backup.outputs["clock"]["outcome"]) == (0, "delivered"), backup.log
    requests = len(model.requests)
    late = act.run(path, cron="7 3 * * *")

    assert (late.code, late.outputs["clock"]["reason"]) == (0, "done")
    assert late.outputs["clock"]["slot"] == backup.outputs["clock"]["slot"]
    assert (len(model.requests), len(github.pulls())) == (requests, 1)
    ledger = hosted.ledger("nightly")
    assert kinds(ledger) == ["claim", "prepared", "settle"]
    assert ledger[-1]["cost_usd"] == float(backup.outputs["clock"]["cost_usd"]) > 0
