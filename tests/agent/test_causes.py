"""The cause and the remedy of what Claude Code and its providers say."""

import json

import pytest

from watchclock.agent.log_ending import ending_of
from watchclock.agent.log_session import last_session

BEDROCK, VERTEX, FOUNDRY = ({f"CLAUDE_CODE_USE_{name}": "1"} for name in ("BEDROCK", "VERTEX", "FOUNDRY"))
REGAIN = "You will regain access on 2027-01-01 at 00:00 UTC."
# The error's words: its status, the environment, the cause, and a part of the remedy.
ERRORS = {
    "API Error: Could not load credentials from any providers": (None, {}, "auth", "AWS_ACCESS_KEY_ID"),
    "API Error: 403 The security token included in the request is expired": (403, {}, "auth", "AWS"),
    "Failed to authenticate. API Error: 403 Forbidden": (403, BEDROCK, "auth", "AWS"),
    "API Error: Could not load the default credentials.": (None, {}, "auth", "GOOGLE_APPLICATION_CREDENTIALS"),
    'API Error: {"error":"invalid_grant"}': (None, VERTEX, "auth", "Google Cloud"),
    "API Error: 403 This API method requires billing to be enabled.": (403, VERTEX, "billing", "Google Cloud"),
    "API Error: ChainedTokenCredential authentication failed.": (None, {}, "auth", "Azure"),
    "Failed to authenticate. API Error: 401 Access denied": (401, FOUNDRY, "auth", "ANTHROPIC_FOUNDRY_API_KEY"),
    "API Error: Token exchange failed with status 400: invalid_grant": (None, {}, "auth", "id-token: write"),
    "API Error: Token exchange failed with status 503": (None, {}, "api-error", "later"),
    "Failed to authenticate. API Error: 401": (401, {"ANTHROPIC_FEDERATION_RULE_ID": "r"}, "auth", "federation rule"),
    "Failed to authenticate. API Error: 401 no": (401, {"ANTHROPIC_AUTH_TOKEN": "t"}, "auth", "ANTHROPIC_AUTH_TOKEN"),
    "Your ANTHROPIC_API_KEY belongs to a disabled organization": (400, {}, "auth", "ANTHROPIC_API_KEY"),
    "Your organization has disabled Claude subscription access for Claude Code · Use an Anthropic API key instead": (
        403, {}, "auth", "CLAUDE_CODE_OAUTH_TOKEN",
    ),
    "Your account is on hold and can't use Claude Code.": (None, {}, "auth", "turn its access back on"),
    f"API Error: 400 You have reached your specified API usage limits. {REGAIN}": (400, {}, "billing", "spending"),
    f"You have reached your specified workspace API usage limits. {REGAIN}": (429, {}, "billing", "spending"),
    "You've hit your org's monthly spend limit": (429, {}, "billing", "spending"),
    "Your org is out of usage · add funds to continue": (429, {}, "billing", "credit"),
    "You've hit your monthly spend limit · your session limit resets 3pm (UTC)": (429, {}, "usage-limit", "Wait"),
    "API Error: Claude's response exceeded the 32000 output token maximum.": (None, {}, "api-error", "MAX_OUTPUT"),
    "API Error: Opus's safeguards flagged this message.": (None, {}, "api-error", "Change the task"),
    "API Error: this request appears to violate our Usage Policy": (None, {}, "api-error", "Change the task"),
    "API Error: 400 Output blocked by content filtering policy": (400, {}, "api-error", "Change the task"),
    "API Error: 429 insufficient_quota": (429, {}, "billing", "Add credit"),
    f"API Error: 400 Your workspace has reached its API usage limits. {REGAIN}": (400, {}, "billing", "spending"),
    "API Error: 403 Your organization has been suspended": (403, {}, "auth", "turn its access back on"),
    "Session limit reached ∙ resets 3pm": (None, {}, "usage-limit", "Wait"),
    "Unable to connect to API: Self-signed certificate detected": (None, {}, "api-error", "NODE_EXTRA_CA_CERTS"),
    "Prompt is too long": (400, {}, "api-error", "less `context`"),
    "API Error: 503 Unavailable": (503, BEDROCK, "api-error", "your provider's status page"),
}  # fmt: skip


@pytest.mark.parametrize("words", ERRORS)
def test_an_error_of_the_api(words):
    status, variables, cause, remedy = ERRORS[words]
    result = {"type": "result", "subtype": "success", "is_error": True, "result": words, "api_error_status": status}
    found = ending_of(last_session([result]), variables)
    assert (found.cause, remedy in found.remedy) == (cause, True), found


def reply(block, version, reason=None):
    message = {"content": [block], "stop_reason": reason}
    return {"type": "assistant", "sessionId": "s", "version": version, "message": message}


def typed(text):
    return {"type": "user", "sessionId": "s", "message": {"content": text}}


WORDS, CALL = {"type": "text", "text": "Done."}, {"type": "tool_use", "id": "1", "name": "Read", "input": {}}
TRANSCRIPTS = {
    "old, ended": ([reply(CALL, "2.0.76", "tool_use"), reply(WORDS, "2.0.76")], None),
    "old, then /exit": ([reply(WORDS, "2.1.42"), typed("<command-name>/exit</command-name>")], None),
    "old, in a call": ([reply(WORDS, "2.1.42"), reply(CALL, "2.1.42")], "interrupted"),
    "old, thinking": ([reply({"type": "thinking", "thinking": "So"}, "2.1.42")], "interrupted"),
    "old, asked again": ([reply(WORDS, "2.1.42"), typed("Go on")], "interrupted"),
    "new, cut off in a reply": ([reply(CALL, "2.1.240", "tool_use"), reply(WORDS, "2.1.240")], "interrupted"),
}


@pytest.mark.parametrize(("log", "cause"), TRANSCRIPTS.values(), ids=TRANSCRIPTS)
def test_a_transcript_without_stop_reasons(log, cause):
    assert ending_of(last_session(log), {}).cause == cause


def test_explain_names_the_servers_that_did_not_start(project):
    states = {"docs": "failed", "wiki": "needs-auth", "fine": "connected", "claude.ai Mail": "needs-auth"}
    init = {"type": "system", "subtype": "init", "mcp_servers": [{"name": n, "status": s} for n, s in states.items()]}
    project.write("log.json", json.dumps([init, {"type": "result", "subtype": "success", "num_turns": 1}]))
    result = project.watchclock("explain", "log.json")
    assert (result.code, result.json["cause"]) == (1, "mcp-failed")
    assert "servers `docs`, `wiki` did not" in result.json["summary"]


def test_the_result_line_before_a_structured_output_counts():
    closing = {"type": "result", "result": "{}", "structured_output": {}}
    log = [reply({"type": "text", "text": "RESULT done=0 stopped=0"}, ""), closing]
    assert ending_of(last_session(log), {}).result.done == 0
