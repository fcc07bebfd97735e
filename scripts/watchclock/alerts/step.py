"""One thing that a plan does to one alert."""

from dataclasses import dataclass
from enum import StrEnum

from watchclock.alerts.marker import Alert, Key
from watchclock.base.problem import Problem


class Action(StrEnum):
    OPENED = "opened"
    REOPENED = "reopened"
    REMINDED = "reminded"
    RESOLVED = "resolved"
    LAPSED = "lapsed"  # Closed because the jobs that reported it are no longer heard from.
    SUPERSEDED = "superseded"  # Closed because another issue gives the cause.
    DUPLICATE = "duplicate"
    UPDATED = "updated"
    ACKNOWLEDGED = "acknowledged"
    SILENCED = "silenced"
    MUTED = "muted"  # Not opened because another issue gives the cause.
    NONE = "none"


_NEWS = frozenset({Action.OPENED, Action.REOPENED, Action.REMINDED, Action.RESOLVED, Action.LAPSED})


@dataclass(frozen=True)
class AlertStep:
    key: Key
    action: Action
    before: Alert | None
    after: Alert | None  # The same as `before` when there is nothing to write.
    problem: Problem | None = None
    see: Key | None = None  # The alert that stands for this one.

    @property
    def is_news(self) -> bool:
        """Whether people are notified. The end of an alert that they have acknowledged is no news."""
        return self.action in _NEWS and any(alert and alert.open for alert in (self.before, self.after))
