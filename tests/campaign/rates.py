"""How often each thing goes wrong. docs/campaign.md lists the same."""

from dataclasses import dataclass, fields

DELAY_HOURS = (3, 19)  # Of every tick.
DOUBLE_SECONDS = (0, 2)
FREEZE_HOURS = (1, 6)
OUTAGE_HOURS = (1, 6)
RERUN_HOURS = (0.1, 6)
CLOCK_ERROR_HOURS = (0.25, 1, 9, 24, 365 * 24)  # One of these, ahead or behind.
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
    # Of machines.
    wrong_clock: float = 0.002
    # Of the agent's runs. The last is only where there are three jobs.
    only_claims: float = 0.02
    asks: float = 0.02
    work_job_dies: float = 0.03
    # Of days.
    outage: float = 0.02
    lost_ledger: float = 0.01
    # What people do: of red and of green runs, and each day of the open questions and of the other open alerts.
    rerun_of_red: float = 0.3
    rerun_of_green: float = 0.005
    answer: float = 1
    retry: float = 0.5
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


CALM = Rates(**{field.name: 0 for field in fields(Rates) if field.name != "answer"})
# Far past anything real, so that faults meet each other and alerts are many. Slots are missed; nothing else may give.
STORM = Rates(
    doubled=0.6, crash=0.03, freeze=0.03, only_claims=0.3, outage=0.6, server_error=0.15, lost_reply=0.15,
    rate_limit=0.05, failed_fetch=0.03, lag=0.5, long_lag=0.2, asks=0.1, work_job_dies=0.2, wrong_clock=0,
    lost_ledger=0,
)  # fmt: skip
