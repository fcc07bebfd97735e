"""The scripted model brings the real CLI to each ending that the other tests rely on."""

from datetime import UTC, datetime

import pytest

from support.model import NO_CREDIT, OVERLOADED, UNAUTHORIZED, tool, usage_limit, write


@pytest.mark.both_clis
def test_tools_run_and_a_subagent_follows_its_own_script(claude, model, tmp_path):
    review = tool("Agent", description="Review", prompt="Look over the notes", subagent_type="general-purpose")
    model.script(["Writing.", write("a.md", "one"), write("b.md", "two")], review, lambda seen: seen.results[0].text)
    model.subagent("Look over", tool("Read", file_path="absent.md"), "The notes are sound.")

    run = claude.bare(
        tmp_path, "Take notes", "--permission-mode", "acceptEdits", env={"CLAUDE_CODE_DISABLE_BACKGROUND_TASKS": "1"}
    )

    assert run.code == 0
    assert (tmp_path / "b.md").read_text() == "two"
    assert "The notes are sound." in run.result["result"]
    assert "Take notes" in model.requests[0].prompt
    outcomes = [(result.name, result.is_error) for result in model.results]
    assert outcomes == [("Write", False), ("Write", False), ("Read", True), ("Agent", False)]


def test_token_counts_steer_the_cost(claude, model, tmp_path):
    model.input_tokens, model.output_tokens = 0, 100_000

    run = claude.bare(tmp_path, "Hello", "--model", "claude-sonnet-4-6")

    assert run.result["total_cost_usd"] == pytest.approx(1.5)


ERRORS = {
    "bad key": (UNAUTHORIZED, "authentication_failed"),
    "no credit": (NO_CREDIT, "billing_error"),
    "overloaded": (OVERLOADED, "server_error"),
}


@pytest.mark.parametrize(("error", "label"), ERRORS.values(), ids=ERRORS)
def test_an_error_ends_the_run(claude, model, tmp_path, error, label):
    model.script(error)

    run = claude.bare(tmp_path, "Hello")

    assert (run.code, run.result["api_error_status"]) == (1, error.status)
    assert label in [message.get("error") for message in run.messages]


def test_a_usage_limit_carries_its_reset(claude, model, tmp_path):
    reset = datetime(2099, 1, 1, tzinfo=UTC)
    model.script(usage_limit(reset))

    run = claude.bare(tmp_path, "Hello", env=claude.subscription_env)

    [limit] = [message["rate_limit_info"] for message in run.messages if message["type"] == "rate_limit_event"]
    assert (limit["status"], limit["resetsAt"]) == ("rejected", reset.timestamp())
