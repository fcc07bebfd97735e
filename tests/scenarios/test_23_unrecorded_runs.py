"""Extra runs of Claude left no cost record, so the month's total looked fine."""

import json

from support.watching import BORN, CLAUDE, checks, cli, install, workflow

NOW = "2026-10-01T12:00:00Z"


def test_runs_outside_the_ledger_are_found_until_they_are_booked(hosted, github):
    install(hosted, github)
    hosted.commit("Add a plain workflow", files={".github/workflows/extra.yml": workflow(CLAUDE)}, date=BORN)
    hosted.push()
    cli(hosted.on_actions(), "run", "nightly", now="2026-10-01T03:05:00Z")
    github.add_run("nightly.yml", at="2026-10-01T04:00:00Z")  # A backup tick that skipped, and cost nothing.
    extra = github.add_run("extra.yml", at="2026-10-01T05:00:00Z")

    [finding] = [each for each in cli(hosted, "watch", now=NOW).json["findings"] if each["status"] != "ok"]
    assert (finding["check"], finding["evidence"]["runs"]) == ("unrecorded", [str(extra.id)])

    ending = {"type": "result", "subtype": "success", "is_error": False, "num_turns": 3, "total_cost_usd": 0.4}
    log = hosted.write("execution.json", json.dumps([ending | {"session_id": "one", "result": "Done."}]))
    cli(hosted.on_actions(run_id=extra.id, workflow="extra"), "explain", log, "--record", "extra", now=NOW)
    assert checks(cli(hosted, "watch", now=NOW)) == []
