"""Ledger entries that people make by hand: a pause, a resume, the cost of a run that went round the gate."""

import logging
from dataclasses import replace
from datetime import datetime, timedelta
from pathlib import PurePosixPath

from watchclock.base.ending import Ending
from watchclock.base.errors import CannotLook, UsageError
from watchclock.base.outcomes import Cause, Outcome
from watchclock.base.times import spoken_time
from watchclock.job.job_file import Job, name_from, parse_job
from watchclock.job.loading import load_config, load_job, load_jobs
from watchclock.ledger.clock import clock_error
from watchclock.ledger.history import HELD, History
from watchclock.ledger.ledger import Ledger, LedgerWrite, history_of, job_pages, open_store
from watchclock.ledger.pauses import timed_resume
from watchclock.ledger.records import new_record, time_of
from watchclock.ledger.store import ALL_JOBS
from watchclock.run.opening import ledger_place
from watchclock.run.session import Session
from watchclock.system.site import Site
from watchclock.system.workspace import Workspace

log = logging.getLogger(__name__)

_IN_USE = timedelta(days=35)  # A ledger with no file and no record for longer is a deleted job's.


def open_books(site: Site, wanted: str, asked: str | None, *, issues: bool = False, new: bool = False) -> list[Session]:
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


def all_books(site: Site, asked: str | None, *, issues: bool) -> list[list[Session]]:
    """`open_books` for every job that has a file, even a broken one, or a ledger that is in use."""
    config = load_config(site)
    jobs, broken = load_jobs(site, config)
    names = [*(job.name for job in jobs), *(name_from(PurePosixPath(label).stem) for label in broken)]
    for place in [asked] if asked else ["local", *(["origin"] if site.origin else [])]:
        for name, page in job_pages(open_store(site, config, place).read(ALL_JOBS)).items():
            records = history_of(name, page).records
            names += [name] if records and site.now() - time_of(records[-1]) < _IN_USE else []
    if not names:
        raise UsageError("This repository has no job.", "Write one with `watchclock init`.")
    return [open_books(site, name, asked, issues=issues, new=True) for name in sorted(set(names))]


def last_used(sessions: list[Session]) -> Session:
    """Of a job's ledgers, the one with the latest run."""
    return max(reversed(sessions), key=lambda each: [last.started for last in each.ledger.history.attempts[-1:]])


def pause(session: Session, note: str, until: datetime | None = None) -> bool:
    """A job that is paused already takes the new end."""
    now, end = session.site.now(), f" until {spoken_time(until, session.job.zone)}" if until else ""
    words = f"The job was paused by hand{end}. {note[:500]}".strip()

    def plan(history: History) -> LedgerWrite:
        over = timed_resume(history, now)
        before = None if over else history.pauses.get("manual")
        record = new_record("pause", time_of(before) if before else now, why="manual", note=words, until=until)
        if before and before.get("until") == record.get("until"):
            return LedgerWrite()
        return LedgerWrite([*filter(None, [over]), record])

    return bool(session.ledger.update(plan).records)


def resume(session: Session) -> bool:
    record = new_record("resume", session.site.now(), note="The job was resumed by hand.")

    def plan(history: History) -> LedgerWrite:
        is_stopped = HELD & history.pauses.keys() or clock_error(session.job.name, history)
        return LedgerWrite([record] if is_stopped else [])

    return bool(session.ledger.update(plan).records)


def record_outside_run(site: Site, job_name: str, ending: Ending, ledger_option: str | None) -> bool:
    """Books a run's cost towards the job's budgets, once for each session. Gives False if it was booked before."""
    session = open_books(site, job_name, ledger_option, new=True)[-1]
    known, key = ending.cost_usd is not None, f"session {ending.session_id}"
    record = new_record(
        "settle",
        site.now(),
        outcome=Outcome.UNVERIFIED if ending.cause in {None, Cause.DENIED} else Outcome.FAILED,
        cause=ending.cause,
        cost_usd=ending.cost_usd if known else session.job.limits.usd_per_run,
        cost_source="reported" if known else "reserved",
        session=ending.session_id,
        remember={key: "booked"} if ending.session_id else {},
        run={"id": site.env.run_id, "url": site.env.run_url} if site.env.run_id else None,
    )

    def plan(history: History) -> LedgerWrite:
        booked = ending.session_id and any(old.get("session") == ending.session_id for old in history.records)
        return LedgerWrite([] if booked or history.recall(key) else [record])

    return bool(session.ledger.update(plan).records)
