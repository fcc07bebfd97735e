"""Finds and hides credentials: those of a known shape, and the values that this process was given."""

import re
from collections.abc import Iterable, Mapping
from typing import Any

MASK = "***"
CLAUDE_KEYS = frozenset({"ANTHROPIC_API_KEY", "ANTHROPIC_AUTH_TOKEN", "CLAUDE_CODE_OAUTH_TOKEN",
                         "AWS_BEARER_TOKEN_BEDROCK", "ANTHROPIC_FOUNDRY_API_KEY"})  # fmt: skip
_SECRET_NAME = re.compile(
    r"(^|_)(TOKEN|SECRET|PASSWORD|PASSWD|API_?KEY|(ACCESS|PRIVATE|SIGNING)_KEY|CREDENTIALS?|WEBHOOK|PAT)(_|$)"
    r"|^WATCHCLOCK_(NOTIFY|PING)",
    re.IGNORECASE,
)
_NAMES_A_PLACE = ("_FILE", "_PATH", "_DIR", "_SOURCE", "_NAME", "_HELPER")
_SHORTEST = 8
_START = r"(?:\b|(?<=\\[nrt])|(?<=%[0-9A-F]{2})|(?<=[0-9\[]m))"  # Of a word, also in JSON, a URL or a colour.
_SHAPES = re.compile(
    r"sk-ant-[\w-]{16,}"
    rf"|(?=g){_START}(?:"
    r"gh[pousr]_(?:[0-9]{1,20}_eyJ[\w-]*|\w{30}[\w-]*(?=\.eyJ))(?:\.[\w-]+){0,4}"  # With a JWT, or its start.
    r"|gh[pousr]_[A-Za-z0-9_]{30,}|github_pat_\w{30,})"
    r"|\b(?:AKIA|ASIA)(?!\w{9}EXAMPLE)[0-9A-Z]{16}\b"
    r"|\bxox[abprs]-[0-9][\w-]{10,}|\bAIza[\w-]{35}|\bnpm_[A-Za-z0-9]{36}"
    r"|https://hooks\.slack\.com/services/[\w/]{20,}|https://discord(?:app)?\.com/api/webhooks/[\w/-]{20,}"
    r"|-----BEGIN [A-Z ]{0,20}PRIVATE KEY-----[\w+/=\s:,]*(?:-----END [A-Z ]{0,20}PRIVATE KEY-----)?",
    re.ASCII,
)
# Worth hiding in a message, but too common in documentation to stop a publish.
_IN_PASSING = re.compile(
    r"(?<=://)[^/\s:@]{0,200}:[^/\s@$][^/\s@]{0,500}(?=@)"
    r"|(?:(?<=authorization: basic )|(?<=authorization: bearer ))[\w.+/=-]{8,}"
    # An identity token, and the keys of Vertex and Bedrock.
    r"|(?<![\w-])(?-i:eyJ[\w-]{8,}\.eyJ[\w-]+(?:\.[\w-]+)?|ya29\.[\w.-]{30,}|(?:ABSK|bedrock-api-key-)[\w+/=]{60,})",
    re.IGNORECASE,
)


def secret_values(variables: Mapping[str, str]) -> tuple[str, ...]:
    """The values of variables whose names say that they are secret, longest first."""
    values = {
        value.strip()
        for name, value in variables.items()
        if _SECRET_NAME.search(name) and not name.endswith(_NAMES_A_PLACE) and len(value.strip()) >= _SHORTEST
    }
    return tuple(sorted(values, key=len, reverse=True))


def holds_secret(text: str, known: Iterable[str] = ()) -> bool:
    return any(value in text for value in known) or _SHAPES.search(text) is not None


def redact(text: str, known: Iterable[str] = ()) -> str:
    for value in known:
        text = text.replace(value, MASK)
    return _IN_PASSING.sub(MASK, _SHAPES.sub(MASK, text))


def redact_json(value: Any, known: tuple[str, ...]) -> Any:
    if isinstance(value, str):
        return redact(value, known)
    if isinstance(value, Mapping):
        return {key: redact_json(item, known) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [redact_json(item, known) for item in value]
    return value
