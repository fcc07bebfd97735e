"""The words "Waiting for the review agent" ended a run: green, with no pull request."""

import json

from support.model import tool, write

JOB = """\
---
publish: {as: pr, paths: [research/**]}
---
Research the topic, have it reviewed, and write research/topic.md.
"""
REVIEW = {"description": "review", "prompt": "REVIEW the draft", "subagent_type": "general-purpose"}
WAITING = "Waiting for the review agent."


def test_without_watchclock_the_first_result_is_green_and_empty(project, claude, model):
    model.subagent("REVIEW the draft", tool("Bash", command="sleep 1"), "Looks good.")
    model.script(tool("Agent", **REVIEW, run_in_background=True), WAITING)
    run = claude.bare(project.path, "Research the topic.", "--allowedTools", "Bash(sleep 1)")
    first = next(message for message in run.messages if message["type"] == "result")
    assert (run.code, first["is_error"], first["result"]) == (0, False, WAITING)
    assert "Looks good." not in json.dumps([call.text for call in model.results if call.name == "Agent"])


def test_the_review_runs_in_the_foreground_and_the_agent_is_sent_back(hosted, claude, model):
    hosted.job("research", JOB)
    model.subagent("REVIEW the draft", "Looks good.")
    model.script(tool("Agent", **REVIEW), WAITING, write("research/topic.md", "Findings\n"), "RESULT done=1 stopped=0")
    result = hosted.watchclock("run", "research", env=claude.env)
    assert "Looks good." in model.results[0].text
    assert "research/**" in model.requests[-2].text
    assert (result.code, result.json["outcome"]) == (0, "delivered")
    assert hosted.remote_git("log", "--branches", "--format=%s", "--", "research/topic.md")


def test_an_agent_that_only_ever_waits_is_not_green(hosted, claude, model):
    hosted.job("research", JOB)
    model.script(WAITING)
    result = hosted.watchclock("run", "research", env=claude.env)
    assert (result.code, result.json["outcome"], result.json["cause"]) == (1, "failed", "missing-artifact")
    assert len(model.requests) == 3
