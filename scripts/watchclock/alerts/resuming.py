"""A pause ends at its time, or when a person closes its issue. The gate records that; the rest only need to agree."""

from collections.abc import Mapping
from datetime import datetime

from watchclock.alerts.issue_store import IssueStore
from watchclock.job.config import Config
from watchclock.ledger.health import pause_cause, subject_of
from watchclock.ledger.history import HELD, History
from watchclock.ledger.pauses import timed_resume
from watchclock.ledger.records import Record, new_record, time_of
from watchclock.system.github.alert_token import has_issues
from watchclock.system.site import Site


def resumes(site: Site, config: Config, histories: Mapping[str, History]) -> dict[str, Record]:
    """The `resume` record that each such job's ledger lacks. With no paused job, no request is made."""
    timed = {name: record for name, history in histories.items() if (record := timed_resume(history, site.now()))}
    held = [
        (name, why, time_of(history.pauses[why]))
        for name, history in histories.items()
        for why in HELD & history.pauses.keys()
        if name not in timed
    ]
    if not (held and has_issues(site)):
        return timed
    store = IssueStore(site, config.alerts)
    failing = [alert for alert in store.load(thorough=False) if alert.failing]

    def closed(name: str, why: str, since: datetime) -> datetime | None:
        own = [alert for alert in failing if alert.marker.key == (subject_of(name), pause_cause(why))]
        if any(alert.open for alert in own):
            return None
        return next(filter(None, (store.closed_by_person(alert) for alert in own if alert.marker.first >= since)), None)

    return timed | {
        name: new_record("resume", min(max(at, since), site.now()), note="Its issue was closed.")
        for name, why, since in held
        if (at := closed(name, why, since))
    }
