"""What an agent did and said last. It may be public, so it has the calls and no result of any."""

from collections.abc import Iterable

from watchclock.base.ending import Ending
from watchclock.base.markdown import block
from watchclock.base.outcomes import Account
from watchclock.base.secrets import redact

FIRST_CALLS = 5
LAST_CALLS = 15
MAX_CALL = 120
_LAST_WORDS = 600


def one_line(text: str, limit: int, secrets: Iterable[str] = ()) -> str:
    """It masks before it cuts, so that no part of a secret is left."""
    line, more, _ = redact(text, secrets).strip().partition("\n")
    return f"{line[: limit - 1]}…" if more or len(line) > limit else line


def account_of(ending: Ending, secrets: tuple[str, ...]) -> Account | None:
    """The limits are applied again here, because the ending may come from another runner."""
    if not (ending.calls or ending.last_words.strip()):
        return None
    calls = [one_line(call, MAX_CALL, secrets) for call in ending.calls[: FIRST_CALLS + LAST_CALLS]]
    said = redact(ending.last_words, secrets).strip()
    return Account(
        calls=calls,
        call_count=min(max(ending.call_count, len(calls)), 10**6),
        last_words=said if len(said) <= _LAST_WORDS else f"…{said[1 - _LAST_WORDS :]}",
    )


def call_lines(account: Account) -> list[str]:
    calls, left_out = account["calls"], account["call_count"] - len(account["calls"])
    return [*calls[:FIRST_CALLS], *([f"… {left_out} more"] if left_out > 0 else []), *calls[FIRST_CALLS:]]


def as_markdown(account: Account) -> str:
    parts = {"What the agent did": "\n".join(call_lines(account)), "What it said last": account["last_words"]}
    return "\n\n".join(f"**{heading}**\n\n{block(text)}" for heading, text in parts.items() if text)
