"""A job that a person has paused is meant to be silent, so its heartbeat does not count that time."""

import contextlib
from datetime import datetime

from watchclock.base.errors import WatchclockError
from watchclock.job.job_file import name_from
from watchclock.job.loading import load_config
from watchclock.ledger.ledger import history_of, job_pages, open_store
from watchclock.ledger.pauses import pause_spans
from watchclock.ledger.store import ALL_JOBS, job_key
from watchclock.system.site import Site


def paused_until(site: Site, job: str | None) -> datetime | None:
    """The end of the job's latest pause, or the present while it lasts. With no job named, all must have had one."""
    now, key = site.now(), job_key(name_from(job)) if job else ALL_JOBS
    ends: dict[str, list[datetime]] = {}
    for place in ["local", *(["origin"] if site.origin else [])]:
        with contextlib.suppress(WatchclockError):  # A pause that cannot be seen excuses nothing.
            for name, page in job_pages(open_store(site, load_config(site), place).read(key)).items():
                spans = pause_spans(history_of(name, page, now))
                ends.setdefault(name, []).extend(min(end or now, now) for _, end in spans)
    return min(map(max, ends.values()), default=None) if all(ends.values()) else None
