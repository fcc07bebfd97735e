"""From an error of the API to its cause, and to a remedy that names the right credential, limit or key."""

import re
from collections.abc import Mapping
from datetime import UTC, datetime, timedelta
from typing import NamedTuple

from watchclock.agent.log_session import ApiFailure, ClaudeSession, part
from watchclock.base.ending import Ending, quoted
from watchclock.base.outcomes import Cause
from watchclock.base.times import spoken_time

_TOKEN, _KEY = "CLAUDE_CODE_OAUTH_TOKEN", "ANTHROPIC_API_KEY"
_LAST_EPOCH = 32_000_000_000
_RESETS = re.compile(r"resets (?:(\w{3}) (\d\d?)(?:,| at) )?(\d\d?)(?::(\d\d))?([ap]m) \(([\w/+-]+)\)")


class _Provider(NamedTuple):
    """A way to reach Claude without an API key or a subscription."""

    variable: str  # Set when it is in use.
    words: str  # Only its own errors have these.
    account: str
    renew: str


_PROVIDERS = (
    _Provider(
        "CLAUDE_CODE_USE_BEDROCK",
        r"credentials from any providers|\baws\b|bedrock|security token included|request signature we calculated",
        "the AWS account",
        "Renew the AWS credentials for Bedrock (`AWS_ACCESS_KEY_ID` and `AWS_SECRET_ACCESS_KEY`, "
        "`AWS_BEARER_TOKEN_BEDROCK`, or the role that the workflow assumes), and check that they may invoke the model.",
    ),
    _Provider(
        "CLAUDE_CODE_USE_VERTEX",
        r"the default credentials|google|vertex|aiplatform|\bgcloud\b",
        "the Google Cloud project",
        "Renew the Google Cloud credentials for Vertex AI (`GOOGLE_APPLICATION_CREDENTIALS`, or the service account "
        "that the workflow signs in as), and check that they may use the model.",
    ),
    _Provider(
        "CLAUDE_CODE_USE_FOUNDRY",
        r"azure|foundry|AADSTS\d|ChainedTokenCredential|invalid subscription key",
        "the Azure subscription",
        "Renew the Azure credentials for Foundry (`ANTHROPIC_FOUNDRY_API_KEY`, or the identity that the workflow "
        "signs in as), and check that they may use the deployment.",
    ),
    _Provider(
        "ANTHROPIC_FEDERATION_RULE_ID",
        r"federation|workload identity|token exchange failed|identity token file",
        "the organisation of `anthropic_organization_id`",
        "Check the federation rule (`anthropic_federation_rule_id`) in the Claude Console, and that the workflow "
        "has `id-token: write`.",
    ),
    _Provider(
        "ANTHROPIC_AUTH_TOKEN",
        r"invalid auth token",
        "the account behind the secret `ANTHROPIC_AUTH_TOKEN`",
        "Renew the secret `ANTHROPIC_AUTH_TOKEN`.",
    ),
    _Provider("", r"apiKeyHelper", "the account behind `apiKeyHelper`", "Make `apiKeyHelper` print a valid key."),
)

_NO_CREDIT = re.compile(
    r"credit balance|billing (?:to be enabled|account|is not|disabled)|payment.instrument"
    r"|insufficient.(?:credit|quota|funds|balance)|subscription has expired",
    re.I,
)
# A limit that a person set. It lasts until they raise it, or for the rest of the month.
_SET_LIMIT = re.compile(r"(?:specified|reached its) (?:\w+ )?API usage limit|budget has been exceeded", re.I)
# A subscription says these too, and then it may give the time when its own allowance comes back.
_SPENT = re.compile(
    r"spend(?:ing)? (?:limit|cap)|usage credits|out of usage|seat type doesn't include|usage allocation"
    r"|usage limit is set to|monthly (?:API )?usage (?:limit|threshold)",
    re.I,
)
_CLOSED = re.compile(
    r"disabled organization|organization has (?:been )?disabled"
    r"|(?:account|organization) (?:is|has been) (?:on hold|disabled|suspended|deactivated)"
    r"|disabled for your org|not allowed for this organization|organization does not have access",
    re.I,
)
_AUTH = re.compile(
    r"API Error: 40[13]\b|invalid (?:api key|auth token)|failed to authenticate|oauth token|not logged in|run /login"
    r"|could not (?:load|resolve|refresh|read)[\w ]{0,30} (?:credential|access token|authentication)|invalid_grant"
    r"|authentication (?:failed|error)|credentials expired|token (?:included in the request )?(?:is|has) (?:expired|"
    r"invalid)|token exchange failed with status 4(?!29)|identity token file|apiKeyHelper|login expired|AADSTS\d"
    r"|CredentialUnavailable|failed to get token|sso session|unable to locate credentials",
    re.I,
)
_USAGE_LIMIT = re.compile(
    r"(?:hit|reached) your [\w -]{0,30}limits?|(?:usage|hour|weekly|session|opus|sonnet) limit reached|out of extra"
    r"|limit reached\W+resets",
    re.I,
)
# Errors that the same request would meet again: their words, what happened, and the remedy.
_LASTING = (
    (
        r"output token maximum|max_tokens: \d+ > \d+",
        "A reply was over the limit on output tokens",
        "Change the limit, `CLAUDE_CODE_MAX_OUTPUT_TOKENS` under the job's `settings.env`, or split the task.",
    ),
    (
        r"usage policy|legal/aup|safeguards flagged|content filtering policy|can't help with this",
        "Claude refused the task under its usage policy",
        "Change the task or the material that it reads, or choose another `model`.",
    ),
    (
        r"(?:prompt|input) is too long|context (?:window|limit)|request.too.large",
        "The work does not fit the model's context",
        "Give the job less `context`, or make the task smaller.",
    ),
    (
        r"issue with the selected model|model identifier is invalid|model \S+ is not available|not available with the",
        "The model is not available",
        "Set the job's `model` to one that this account may use.",
    ),
    (
        r"self.signed certificate|certificate (?:has expired|verification failed)|unable to verify the first cert",
        "The API's certificate was not trusted",
        "If a proxy is in between, set `NODE_EXTRA_CA_CERTS` to the file of its certificate authority.",
    ),
)


def api_ending(failure: ApiFailure, session: ClaudeSession, variables: Mapping[str, str]) -> Ending:
    kind, status, text = failure.kind, failure.status, failure.text[:2000]
    provider, secret = _provider(session, text, variables), _secret(session, text, variables)
    account = provider.account if provider else f"the account behind the secret {secret}"
    lifts = _reset_time(session, text)
    if _SET_LIMIT.search(text) or (_SPENT.search(text) and not lifts and not _RESETS.search(text)):
        summary = f"The account has reached its spending limit{quoted(text)}."
        return Ending(Cause.BILLING, summary, f"Raise the spending limit of {account}, or add credit to it.")
    if kind == "billing_error" or status == 402 or _NO_CREDIT.search(text):
        return Ending(Cause.BILLING, f"The account cannot pay for the run{quoted(text)}.", f"Add credit to {account}.")
    if kind in {"account_on_hold", "oauth_org_not_allowed"} or _CLOSED.search(text):
        remedy = f"Ask the owner of {account} to turn its access back on, or use another account's credential."
        return Ending(Cause.AUTH, f"The account may not use Claude Code{quoted(text)}.", remedy)
    if kind in {"authentication_failed", "cloud_credential_error"} or status in {401, 403} or _AUTH.search(text):
        how = " `claude setup-token` makes a new token." if _TOKEN in secret else ""
        remedy = provider.renew if provider else f"Renew the secret {secret}.{how}"
        return Ending(Cause.AUTH, f"Claude Code could not sign in{quoted(text)}.", remedy)
    if (session.limit_reached and status in {0, 429}) or _USAGE_LIMIT.search(text) or _SPENT.search(text):
        until = f" until {spoken_time(lifts)}" if lifts else ""
        return Ending(
            Cause.USAGE_LIMIT,
            f"The account's usage limit is reached{until}.",
            "Wait for the limit to reset. If it happens often, run less often or with a smaller model.",
            retry_at=lifts,
        )
    for words, what, remedy in _LASTING:
        if re.search(words, text, re.I):
            return Ending(Cause.API_ERROR, f"{what}{quoted(text)}.", remedy)
    lasting = 400 <= status < 500 and status not in {408, 429}
    page = "your provider's status page" if provider in _PROVIDERS[:3] else "https://status.claude.com"
    return Ending(
        Cause.API_ERROR,
        f"The API failed{f' with {status}' if status else ''}{quoted(text)}.",
        "Check the job's `model`, its access and the size of its prompt."
        if lasting
        else f"Try again later. If it continues, see {page}.",
    )


def _provider(session: ClaudeSession, text: str, variables: Mapping[str, str]) -> _Provider | None:
    """The error's own words are the best witness, then the model's name, then the environment."""
    bedrock, vertex, _, federation, _, helper = _PROVIDERS
    chosen = [each for each in _PROVIDERS if variables.get(each.variable, "").lower() not in {"", "0", "false"}]
    if variables.get(_KEY) or variables.get(_TOKEN):
        chosen = [each for each in chosen if each is not federation]
    in_the_log = {
        bedrock: "anthropic.claude" in session.model or session.model.startswith("arn:aws"),
        vertex: bool(re.search(r"@\d{8}", session.model)),
        helper: session.key_source == "apiKeyHelper",
    }
    named = [each for each in _PROVIDERS if re.search(each.words, text, re.I)]
    return next(iter([*named, *(each for each, seen in in_the_log.items() if seen), *chosen]), None)


def _secret(session: ClaudeSession, text: str, variables: Mapping[str, str]) -> str:
    in_the_log = {
        _KEY: session.key_source == _KEY or _KEY in text,
        _TOKEN: bool(re.search("(?i)oauth|subscription access", text)),
    }
    in_the_log[_KEY] |= "api key" in text.lower() and not in_the_log[_TOKEN]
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
