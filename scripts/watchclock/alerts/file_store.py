"""Alerts that have no issue. A small file remembers them, so that repeats stay quiet."""

import contextlib
import fcntl
import json
import logging
from collections.abc import Iterator
from datetime import datetime
from pathlib import Path

from watchclock.alerts.marker import Alert, Key, Marker, Phase, marker_from_json, marker_to_json
from watchclock.alerts.plan import RELAPSE
from watchclock.system.files import replace_file
from watchclock.system.site import Site

log = logging.getLogger(__name__)


def state_file(site: Site) -> Path:
    if site.in_repository:  # The common folder outlives a temporary worktree.
        folder = site.git.folders.common
    else:
        folder = Path(site.env.get("XDG_STATE_HOME") or Path.home() / ".local/state")
    return folder / "watchclock" / "alerts.jsonl"


@contextlib.contextmanager
def remembered(path: Path, now: datetime) -> Iterator[dict[Key, Alert]]:
    """The alerts in the file, for one process at a time. They are written back as the caller leaves them."""
    path.parent.mkdir(parents=True, exist_ok=True)
    with path.with_suffix(".lock").open("w") as turn:
        fcntl.flock(turn, fcntl.LOCK_EX)
        alerts = {marker.key: Alert(marker, "", open=marker.phase is Phase.FAILING) for marker in _read(path)}
        yield alerts
        kept = [alert.marker for alert in alerts.values() if _matters(alert.marker, now)]
        replace_file(path, "".join(json.dumps(marker_to_json(marker)) + "\n" for marker in kept).encode())


def _read(path: Path) -> Iterator[Marker]:
    for number, line in enumerate(path.read_bytes().splitlines() if path.exists() else (), 1):
        try:
            yield marker_from_json(json.loads(line))
        except ValueError:
            log.warning("Line %d of %s cannot be read, so that alert may be sent once more.", number, path)


def _matters(marker: Marker, now: datetime) -> bool:
    may_relapse = marker.ended is not None and now - marker.ended <= RELAPSE
    return marker.phase is Phase.FAILING or may_relapse or (marker.silent_until or now) > now
