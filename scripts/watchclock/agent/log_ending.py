"""From the facts of a session to its cause and remedy."""

from collections.abc import Mapping
from dataclasses import replace

from watchclock.agent.denials import denial_of, denied
from watchclock.agent.launched import Launched
from watchclock.agent.log_api_errors import api_ending
from watchclock.agent.log_session import ApiFailure, ClaudeSession, part
from watchclock.base.ending import Denial, Ending, code, quoted
from watchclock.base.outcomes import Cause
from watchclock.base.result_line import parse_result_line
from watchclock.base.secrets import redact, secret_values

NEVER_STARTED = Ending(
    Cause.NOT_STARTED,
    "Claude Code never started a session.",
    "Read the step's log: look for a missing credential, an unknown flag or an actor that was refused.",
    cost_usd=0.0,
)
INTERRUPTED = Ending(
    Cause.INTERRUPTED,
    "The run was cut off before it finished.",
    "If its time ran out, raise `limits.timeout` and the workflow's `timeout-minutes`, or make the task smaller.",
)
_TURN_CAP = Ending(Cause.MAX_TURNS, "The agent used up its turns.", "Raise `limits.turns`, or make the task smaller.")
_BUDGET_CAP = Ending(
    Cause.BUDGET, "The agent used up its budget.", "Raise `limits.usd_per_run`, or make the task smaller."
)
_LAST_WORDS = 2000
_MASKED_WORDS = 100_000  # Far more than are kept, so that a long key which reaches into those is seen whole.


def ending_of(session: ClaudeSession | None, variables: Mapping[str, str], launched: Launched | None = None) -> Ending:
    """`variables` can tell which secret signed the run in, where the log does not."""
    if session is None:
        return NEVER_STARTED
    secrets = secret_values(variables)
    denials = tuple(denial_of(call, words, session, launched, secrets) for call, words in session.denied.items())
    ending = (
        _cut_short(session, {**variables, **(launched.variables if launched else {})})
        or _without_a_server(session, launched)
        or _left_undone(session, denials)
        or Ending(summary="The run ended cleanly.")
    )
    turns = part(session.result or {}, "num_turns", int) if session.turns else 0
    cost = session.cost_usd
    if ending.cause is Cause.INTERRUPTED and session.result is None:
        cost = None  # The request that was in flight is billed, and logged nowhere.
    elif cost is None and not session.turns and session.result is None:
        cost = 0.0
    return replace(
        ending,
        cost_usd=None if cost is None else round(cost, 6),
        denials=denials,
        result=parse_result_line(session.last_words) or parse_result_line(session.before_structured_output),
        # Masked first: a secret that has been cut or escaped is no longer recognised.
        last_words=redact(session.last_words[-_MASKED_WORDS:], secrets)[-_LAST_WORDS:],
        calls=session.account_lines(secrets),
        call_count=session.call_count,
        session_id=session.id,
        turns=turns or session.turns or _turns_of_a_bare_result(session),
    )


def _turns_of_a_bare_result(session: ClaudeSession) -> int:
    """The `json` format has no replies to count, and calls an error from the API a turn."""
    return part(session.result or {}, "num_turns", int) if session.cost_usd else 0


def _cut_short(session: ClaudeSession, variables: Mapping[str, str]) -> Ending | None:
    result, failure = session.result, session.failure
    if result is None:
        if session.hit_turn_cap:
            return _TURN_CAP
        if failure or session.limit_reached:
            ending = api_ending(failure or ApiFailure("rate_limit", 429, ""), session, variables)
            still_retrying = ending.cause is Cause.API_ERROR and not (failure and failure.text)
            return INTERRUPTED if still_retrying else ending
        return None if session.is_transcript and session.at_rest else INTERRUPTED
    subtype, reason = part(result, "subtype", str), part(result, "terminal_reason", str)
    if subtype == "error_max_turns" or reason == "max_turns":
        return _TURN_CAP
    if subtype == "error_max_budget_usd" or reason == "budget_exhausted":
        return _BUDGET_CAP
    if reason.startswith("aborted"):
        return INTERRUPTED
    if result.get("is_error") or subtype.startswith("error") or reason == "api_error":
        text = part(result, "result", str) or " ".join(map(str, part(result, "errors", list)))
        status = part(result, "api_error_status", int) or (failure.status if failure else 0)
        ending = api_ending(ApiFailure(failure.kind if failure else "", status, text), session, variables)
        crashed = subtype == "error_during_execution" and ending.cause is Cause.API_ERROR and not status
        return INTERRUPTED if crashed and reason != "api_error" else ending
    if result.get("num_turns") == 0 and not session.turns and not session.cost_usd:
        return Ending(
            Cause.NOT_STARTED,
            f"Claude Code ended without asking the model anything{quoted(session.last_words)}.",
            "Check that the prompt is not empty, and that its slash command or skill is committed.",
        )
    return None


def _without_a_server(session: ClaudeSession, launched: Launched | None) -> Ending | None:
    """Claude Code goes on without a server that did not start, and tells the agent nothing."""
    failed = {name: status for name, status in (session.servers or {}).items() if status in {"failed", "needs-auth"}}
    # A person's account brings connectors of its own, which often wait for a sign-in.
    names = [name for name in failed if (launched.needs(name) if launched else not name.startswith("claude.ai "))]
    if not names:
        return None
    one = len(names) == 1
    fix = "give it its credential" if "needs-auth" in failed.values() else "check its command or URL, and its secrets"
    return Ending(
        Cause.MCP_FAILED,
        f"The MCP server{'' if one else 's'} {', '.join(map(code, names[:10]))} did not start, "
        f"so the agent had none of {'its' if one else 'their'} tools.",
        f"In the server's definition, {fix}. If it is only slow, raise `MCP_TIMEOUT` under the job's `settings.env`.",
    )


def _left_undone(session: ClaudeSession, denials: tuple[Denial, ...]) -> Ending | None:
    if session.abandoned:
        return Ending(
            Cause.BACKGROUND,
            f"The agent ended while background work was still running{quoted(', '.join(session.abandoned))}.",
            "Keep subagents in the foreground with CLAUDE_CODE_DISABLE_BACKGROUND_TASKS=1, as `watchclock run` does.",
        )
    # Good runs have denials too: they explain an ending only if the agent got nothing done after the last one.
    return denied(denials) if denials and not session.worked_since_denial else None
