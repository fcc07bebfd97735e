"""Spend against the budgets for a calendar day and month."""

from collections.abc import Iterable
from datetime import datetime, tzinfo
from typing import NamedTuple

from watchclock.job.limits import Limits
from watchclock.ledger.history import History


class Budget(NamedTuple):
    period: str  # "day" or "month"
    cap: float
    spent: float  # With the reservations of runs whose cost is not known.

    @property
    def is_spent(self) -> bool:
        return self.spent >= self.cap

    def __str__(self) -> str:
        return f"${self.spent:.2f} of ${self.cap:.2f} for the {self.period} (usd_per_{self.period})"


def period_start(period: str, now: datetime, zone: tzinfo) -> datetime:
    midnight = now.astimezone(zone).replace(hour=0, minute=0, second=0, microsecond=0, fold=0)
    return midnight.replace(day=1) if period == "month" else midnight


def budgets(limits: Limits, histories: Iterable[History], now: datetime, zone: tzinfo) -> list[Budget]:
    """The budgets that are set. A job's follow its zone; the repository's cover every job, in UTC."""
    counted = list(histories)
    return [
        Budget(period, cap, round(sum(history.spent_since(period_start(period, now, zone)) for history in counted), 6))
        for period, cap in (("month", limits.usd_per_month), ("day", limits.usd_per_day))
        if cap is not None
    ]
