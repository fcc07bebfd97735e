"""Alerts that were last written by a clock that was ahead. As they stand, no later news could change them."""

from dataclasses import replace
from datetime import UTC, datetime

from watchclock.alerts.marker import Alert
from watchclock.base.times import CLOCK_SKEW

_LONG_AGO = datetime(2000, 1, 1, tzinfo=UTC)


def as_of(alert: Alert, now: datetime) -> Alert:
    """Evidence from the future becomes older than any other. A silence is meant to end in the future, and stays."""
    marker, limit = alert.marker, now + CLOCK_SKEW

    def present(at: datetime) -> datetime:
        return now if at > limit else at

    def past(at: datetime) -> datetime:
        return _LONG_AGO if at > limit else at

    marker = replace(
        marker,
        first=present(marker.first),
        last=present(marker.last),
        told=present(marker.told),
        affected={
            subject: replace(seen, at=past(seen.at), heard=present(seen.heard))
            for subject, seen in marker.affected.items()
        },
        ended=marker.ended and past(marker.ended),
        healthy_since=marker.healthy_since and present(marker.healthy_since),
    )
    return replace(alert, marker=marker)
