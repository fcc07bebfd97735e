"""How often each thing goes wrong. docs/campaign.md lists the same."""

from dataclasses import dataclass, fields

DELAY_HOURS = (3, 19)  # Of every tick.
DOUBLE_SECONDS = (0, 2)
FREEZE_HOURS = (1, 6)
OUTAGE_HOURS = (1, 6)
LAG_SECONDS = (3, 10)
LONG_LAG_SECONDS = (60, 300)
RETRY_AFTER_SECONDS = (1, 90)


@dataclass(frozen=True)
class Rates:
    # Of ticks.
    dropped: float = 0.10
    doubled: float = 0.10
    # Of steps: before and after each write, and the agent's work.
    crash: float = 0.005
    freeze: float = 0.002
    # Of the agent's runs, and of days.
    only_claims: float = 0.02
    outage: float = 0.02
    # Of requests to the API, and of pushes.
    server_error: float = 0.02
    lost_reply: float = 0.01
    # Of requests to the API.
    rate_limit: float = 0.01
    # Of fetches, after the adapter's own retries.
    failed_fetch: float = 0.005
    # Of new issues, pull requests and comments.
    lag: float = 0.20
    long_lag: float = 0.01


CALM = Rates(**{field.name: 0 for field in fields(Rates)})
# Far past anything real, so that faults meet each other and alerts are many. Slots are missed; nothing else may give.
STORM = Rates(
    doubled=0.6, crash=0.03, freeze=0.03, only_claims=0.3, outage=0.6, server_error=0.15, lost_reply=0.15,
    rate_limit=0.05, failed_fetch=0.03, lag=0.5, long_lag=0.2,
)  # fmt: skip
