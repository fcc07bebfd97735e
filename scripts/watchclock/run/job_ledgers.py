"""Finds the ledgers of a job that a person names: this clone's, the remote's, or both."""

import logging
from dataclasses import replace
from datetime import timedelta
from pathlib import PurePosixPath

from watchclock.base.errors import CannotLook, UsageError
from watchclock.job.job_file import Job, name_from, parse_job
from watchclock.job.loading import load_config, load_job, load_jobs
from watchclock.ledger.ledger import Ledger, history_of, job_pages, open_store
from watchclock.ledger.records import time_of
from watchclock.ledger.store import ALL_JOBS
from watchclock.run.opening import ledger_place
from watchclock.run.session import Session
from watchclock.system.site import Site
from watchclock.system.workspace import Workspace

log = logging.getLogger(__name__)

_IN_USE = timedelta(days=35)  # A ledger with no file and no record for longer is a deleted job's.


def open_ledgers(
    site: Site, wanted: str, asked: str | None, *, issues: bool = False, new: bool = False
) -> list[Session]:
    """A session for each ledger that the job uses, even if it is inline. With `new`, any name will do."""
    config, no_file = load_config(site), None
    try:
        job = load_job(site, wanted)
    except UsageError as error:
        job, no_file = replace(parse_job(wanted, "prompt", "job", config), name=name_from(wanted)), error
    usual = ledger_place(site, job, asked)
    # A person at a terminal means the job wherever it runs: from this clone, on Actions, or both.
    places = ["local", "origin"] if asked is None and site.origin and not site.env.on_actions else [usual]
    ledgers = {place: Ledger(site, open_store(site, config, place), job.name) for place in places}
    used = [place for place, ledger in ledgers.items() if _has_records(ledger, must_know=_in_a_workflow(site, job))]
    if no_file and not (new or used):
        raise no_file
    if "origin" in places and (usual == "origin" or _in_a_workflow(site, job)):
        used = [*(used or [usual]), "origin"]
    workspace = Workspace(site.git, None)
    return [
        Session(site, job, config, ledgers[at], workspace, None, None, issues) for at in dict.fromkeys(used or [usual])
    ]


def _has_records(ledger: Ledger, *, must_know: bool) -> bool:
    try:
        return bool(ledger.history.records)
    except CannotLook as error:
        if must_know:
            raise CannotLook(error.fault, f"{error.remedy} For this clone's own ledger, give --ledger local.") from None
        log.warning("%s", error.fault)
        return False


def _in_a_workflow(site: Site, job: Job) -> bool:
    texts = (path.read_bytes() for path in (site.root / ".github" / "workflows").glob("*.y*ml"))
    return any(job.name.encode() in text or job.label.encode() in text for text in texts)


def open_all_ledgers(site: Site, asked: str | None, *, issues: bool) -> list[list[Session]]:
    """`open_ledgers` for every job that has a file, even a broken one, or a ledger that is in use."""
    config = load_config(site)
    jobs, broken = load_jobs(site, config)
    names = [*(job.name for job in jobs), *(name_from(PurePosixPath(label).stem) for label in broken)]
    for place in [asked] if asked else ["local", *(["origin"] if site.origin else [])]:
        for name, page in job_pages(open_store(site, config, place).read(ALL_JOBS)).items():
            records = history_of(name, page).records
            names += [name] if records and site.now() - time_of(records[-1]) < _IN_USE else []
    if not names:
        raise UsageError("This repository has no job.", "Write one with `watchclock init`.")
    return [open_ledgers(site, name, asked, issues=issues, new=True) for name in sorted(set(names))]


def last_used(sessions: list[Session]) -> Session:
    """Of a job's ledgers, the one with the latest run."""
    return max(reversed(sessions), key=lambda each: [last.started for last in each.ledger.history.attempts[-1:]])
