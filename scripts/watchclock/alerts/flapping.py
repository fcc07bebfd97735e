"""A problem that comes and goes. Closing and reopening both notify, so its issue is kept open until it is calm."""

from dataclasses import replace
from datetime import datetime, timedelta

from watchclock.alerts.marker import Marker, Phase

QUICK = timedelta(hours=6)  # A failure this soon after a recovery is a flap.
SHORTEST_CALM, LONGEST_CALM = timedelta(hours=1), timedelta(days=1)
_HELD_FROM = 2  # Flaps in a row.


def after_relapse(old: Marker, new: Marker) -> Marker:
    """`new`, with its flaps counted. A pause is somebody's decision, and always follows it at once."""
    if old.phase is not Phase.RECOVERED or old.ended is None or new.cause.startswith(("paused-", "ended")):
        return new
    gap = new.first - old.ended
    if gap > QUICK:
        return new
    calm = min(max(SHORTEST_CALM, 3 * gap, 2 * (old.calm or timedelta())), LONGEST_CALM)
    return replace(new, flaps=old.flaps + 1, calm=calm if old.flaps + 1 >= _HELD_FROM else None)


def is_calm(marker: Marker, now: datetime) -> bool:
    """Whether it has been healthy for long enough to be closed."""
    return marker.calm is not None and marker.healthy_since is not None and now - marker.healthy_since >= marker.calm
