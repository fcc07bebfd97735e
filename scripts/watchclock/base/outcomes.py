"""The words of a verdict."""

from enum import StrEnum
from typing import TypedDict


class Reason(StrEnum):
    """Why a tick was skipped."""

    DONE = "done"
    RUNNING = "running"
    IDLE = "idle"
    WAITING = "waiting"
    PAUSED = "paused"
    GAVE_UP = "gave-up"
    LATE = "late"


class Outcome(StrEnum):
    DELIVERED = "delivered"
    EMPTY = "empty"
    UNVERIFIED = "unverified"
    STOPPED = "stopped"
    WAITING = "waiting"
    FAILED = "failed"


class Cause(StrEnum):
    AUTH = "auth"
    BILLING = "billing"
    USAGE_LIMIT = "usage-limit"
    API_ERROR = "api-error"
    MAX_TURNS = "max-turns"
    BUDGET = "budget"
    INTERRUPTED = "interrupted"
    DENIED = "denied"
    BACKGROUND = "background"
    NOT_STARTED = "not-started"
    MCP_FAILED = "mcp-failed"
    GUARD_OFF = "guard-off"
    SANDBOX_OFF = "sandbox-off"
    COMMAND_FAILED = "command-failed"
    MISSING_ARTIFACT = "missing-artifact"
    PUBLISH_FAILED = "publish-failed"
    LOST = "lost"


class Account(TypedDict):
    """What an agent did and said last."""

    calls: list[str]  # The first few and the last ones.
    call_count: int
    last_words: str


GOOD = frozenset({Outcome.DELIVERED, Outcome.EMPTY, Outcome.UNVERIFIED})
# These end a slot or an item. Only the other two are tried again.
FINAL = GOOD | {Outcome.STOPPED}
# The account's trouble, not the job's: they use up no attempt.
FREE = frozenset({Cause.AUTH, Cause.BILLING, Cause.USAGE_LIMIT})
# Nothing held the agent, so no evidence counts and nothing is published.
UNGUARDED = frozenset({Cause.GUARD_OFF, Cause.SANDBOX_OFF})
# The run did not choose its ending, so its files may be half done.
CUT_OFF = FREE | {Cause.API_ERROR, Cause.MAX_TURNS, Cause.BUDGET, Cause.INTERRUPTED, Cause.BACKGROUND}
