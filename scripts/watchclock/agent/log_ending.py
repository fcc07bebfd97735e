"""From the facts of a session to its cause and remedy."""

import re
from collections.abc import Mapping
from dataclasses import replace
from datetime import UTC, datetime, timedelta

from watchclock.agent.log_session import ApiFailure, Call, ClaudeSession, part
from watchclock.agent.tools import narrowest_rule
from watchclock.base.ending import Denial, Ending
from watchclock.base.outcomes import Cause
from watchclock.base.result_line import parse_result_line
from watchclock.base.times import counted, spoken_time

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
_TOKEN, _KEY = "CLAUDE_CODE_OAUTH_TOKEN", "ANTHROPIC_API_KEY"
_AUTH = re.compile(r"API Error: 401|invalid api key|failed to authenticate|oauth token|not logged in|run /login", re.I)
_BILLING = re.compile(r"credit balance", re.I)
_USAGE_LIMIT = re.compile(
    r"(?:hit|reached) your [\w -]{0,30}limits?|(?:usage|hour|weekly) limit reached|out of extra", re.I
)
_RESETS = re.compile(r"resets (?:(\w{3}) (\d\d?)(?:,| at) )?(\d\d?)(?::(\d\d))?([ap]m) \(([\w/+-]+)\)")
_GUARD_RULE = re.compile(r"watchclock guard refused this call \[([a-z-]+)\]")
_LAST_WORDS = 2000
_LAST_EPOCH = 32_000_000_000


def ending_of(session: ClaudeSession | None, variables: Mapping[str, str]) -> Ending:
    """`variables` can tell which secret signed the run in, where the log does not."""
    if session is None:
        return NEVER_STARTED
    denials = tuple(_denial(call, words, session.workspace) for call, words in session.denied.items())
    ending = (
        _cut_short(session, variables) or _left_undone(session, denials) or Ending(summary="The run ended cleanly.")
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
        result=parse_result_line(session.last_words),
        last_words=session.last_words[-_LAST_WORDS:],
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
            ending = _api_ending(failure or ApiFailure("rate_limit", 429, ""), session, variables)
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
        ending = _api_ending(ApiFailure(failure.kind if failure else "", status, text), session, variables)
        crashed = subtype == "error_during_execution" and ending.cause is Cause.API_ERROR and not status
        return INTERRUPTED if crashed and reason != "api_error" else ending
    if result.get("num_turns") == 0 and not session.turns and not session.cost_usd:
        return Ending(
            Cause.NOT_STARTED,
            f"Claude Code ended without asking the model anything{_quoted(session.last_words)}.",
            "Check that the prompt is not empty, and that its slash command or skill is committed.",
        )
    return None


def _api_ending(failure: ApiFailure, session: ClaudeSession, variables: Mapping[str, str]) -> Ending:
    kind, status, text = failure.kind, failure.status, failure.text[:_LAST_WORDS]
    secret = _secret(session, text, variables)
    if kind == "billing_error" or status == 402 or _BILLING.search(text):
        return Ending(
            Cause.BILLING,
            f"The account cannot pay for the run{_quoted(text)}.",
            f"Add credit to the account behind the secret {secret}.",
        )
    if kind in {"authentication_failed", "oauth_org_not_allowed"} or status == 401 or _AUTH.search(text):
        how = " `claude setup-token` makes a new token." if _TOKEN in secret else ""
        return Ending(Cause.AUTH, f"Claude Code could not sign in{_quoted(text)}.", f"Renew the secret {secret}.{how}")
    if (session.limit_reached and status in {0, 429}) or _USAGE_LIMIT.search(text):
        lifts = _reset_time(session, text)
        until = f" until {spoken_time(lifts)}" if lifts else ""
        return Ending(
            Cause.USAGE_LIMIT,
            f"The account's usage limit is reached{until}.",
            "Wait for the limit to reset. If it happens often, run less often or with a smaller model.",
            retry_at=lifts,
        )
    lasting = 400 <= status < 500 and status not in {408, 429}
    return Ending(
        Cause.API_ERROR,
        f"The API failed{f' with {status}' if status else ''}{_quoted(text)}.",
        "Check the job's `model`, its access and the size of its prompt."
        if lasting
        else "Try again later. If it goes on, see https://status.claude.com.",
    )


def _secret(session: ClaudeSession, text: str, variables: Mapping[str, str]) -> str:
    in_the_log = {_KEY: session.key_source == _KEY or "api key" in text.lower(), _TOKEN: "oauth" in text.lower()}
    names = [name for name, seen in in_the_log.items() if seen] or [name for name in in_the_log if variables.get(name)]
    if not names and session.key_source == "none" and "not logged in" not in text.lower():
        names = [_TOKEN]
    return " or ".join(f"`{name}`" for name in names[:1] or (_TOKEN, _KEY))


def _reset_time(session: ClaudeSession, text: str) -> datetime | None:
    in_the_text = re.search(r"\|([0-9]{10})\b", text)  # Old versions: "usage limit reached|1760000000".
    epoch = session.limit_resets_at or (int(in_the_text[1]) if in_the_text else 0)
    if 0 < epoch < _LAST_EPOCH:
        return datetime.fromtimestamp(int(epoch), UTC)
    try:
        return _spoken_reset(text, session.failed_at or part(session.result or {}, "written_at", str))
    except (ValueError, LookupError, OSError, OverflowError):
        return None


def _spoken_reset(text: str, said_at: str) -> datetime | None:
    """Reads "resets 8:55am (UTC)" or "resets Jan 2, 3pm (Asia/Tokyo)": the first such time since it was said."""
    spoken = _RESETS.search(text)
    if not spoken:
        return None
    from zoneinfo import ZoneInfo

    month, day, hour, minute, half, zone = spoken.groups()
    said = datetime.fromisoformat(said_at).astimezone(ZoneInfo(zone)).replace(second=0, microsecond=0)
    first = said.replace(hour=int(hour) % 12 + 12 * (half == "pm"), minute=int(minute or 0))
    for reset in (first + timedelta(days=days) for days in range(32)):
        if reset >= said and (not month or (f"{reset:%b}", reset.day) == (month, int(day))):
            return reset.astimezone(UTC)
    return None


def _left_undone(session: ClaudeSession, denials: tuple[Denial, ...]) -> Ending | None:
    if session.abandoned:
        return Ending(
            Cause.BACKGROUND,
            f"The agent ended while background work was still running{_quoted(', '.join(session.abandoned))}.",
            "Keep subagents in the foreground with CLAUDE_CODE_DISABLE_BACKGROUND_TASKS=1, as `watchclock run` does.",
        )
    # Good runs have denials too: they explain an ending only if the agent got nothing done after the last one.
    return denied(denials) if denials and not session.worked_since_denial else None


def denied(denials: tuple[Denial, ...]) -> Ending:
    calls = ", ".join(f"{denial.tool} {_code(denial.call)}".strip() for denial in denials[:3])
    rules = list(dict.fromkeys(denial.rule for denial in denials if denial.rule))[:5]
    guards = list(dict.fromkeys(denial.guard for denial in denials if denial.guard))
    remedies = []
    if rules:
        remedies.append(f"If the job needs it, add {', '.join(map(_code, rules))} to `tools.allow`.")
    if guards:
        remedies.append(f"Change the prompt to keep to the guard's rule {', '.join(map(_code, guards))}.")
    return Ending(
        Cause.DENIED,
        f"The agent was refused {counted(len(denials), 'call')}: {calls}{', ...' if len(denials) > 3 else ''}.",
        " ".join(remedies) or "No allow rule would help: change the prompt, or the deny rule or hook that refused it.",
    )


def _denial(call: Call, words: str, workspace: str) -> Denial:
    shown = " ".join(call.target.split())[:200]
    if words.startswith("PreToolUse:"):
        guard = _GUARD_RULE.search(words)
        return Denial(call.tool, shown, "", guard[1] if guard else "")
    by_a_deny_rule = "denied by your permission settings" in words or words.rstrip().endswith("has been denied.")
    return Denial(call.tool, shown, "" if by_a_deny_rule else narrowest_rule(call.tool, call.target, workspace))


def _quoted(text: str) -> str:
    return f": {_code(' '.join(text[:300].split()))}" if text.strip() else ""


def _code(text: str) -> str:
    return "`" + text.replace("`", "'") + "`" if text else ""
