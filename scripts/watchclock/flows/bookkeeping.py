"""Ledger entries that people make by hand: a pause, a resume, the cost of a run that went round the gate."""

from dataclasses import replace

from watchclock.adapters.ledger_store import job_key
from watchclock.adapters.site import Site
from watchclock.adapters.workspace import Workspace
from watchclock.errors import CannotLook, UsageError
from watchclock.features.ledger import Entry, Ledger, open_store
from watchclock.flows.loading import load_config, load_job
from watchclock.flows.opening import ledger_place
from watchclock.flows.session import Session
from watchclock.rules.ending import Ending
from watchclock.rules.history import HELD, History
from watchclock.rules.job import name_from, parse_job
from watchclock.rules.outcomes import Cause, Outcome
from watchclock.rules.records import new_record


def open_books(site: Site, wanted: str, asked: str | None, *, issues: bool = False, new: bool = False) -> Session:
    """A job's ledger, even if the job is inline and has no file. With `new`, the ledger need not exist yet."""
    config, no_file = load_config(site), None
    try:
        job = load_job(site, wanted)
    except UsageError as error:
        job, no_file = replace(parse_job(wanted, "prompt", "job", config), name=name_from(wanted)), error
    where = ledger_place(site, job, asked)
    # A job that runs on Actions keeps its ledger on origin, and that is the one a person at a terminal means.
    if asked is None and where == "local" and site.origin and not _exists(site, job.name, "local"):
        where = "origin" if _exists(site, job.name, "origin") else where
    if no_file and not (new or _exists(site, job.name, where)):
        raise no_file
    ledger = Ledger(site, open_store(site, config, where), job.name)
    return Session(site, job, config, (), ledger, Workspace(site.git, None), None, None, issues)


def _exists(site: Site, name: str, where: str) -> bool:
    try:
        return bool(open_store(site, load_config(site), where).read(job_key(name)))
    except CannotLook as error:
        raise CannotLook(error.fault, f"{error.remedy} For this clone's own ledger, give --ledger local.") from None


def pause(session: Session, note: str) -> bool:
    record = new_record(
        "pause", session.site.now(), why="manual", note=f"The job was paused by hand. {note[:500]}".strip()
    )
    return bool(session.ledger.update(lambda history: Entry([] if "manual" in history.pauses else [record])).records)


def resume(session: Session) -> bool:
    record = new_record("resume", session.site.now(), note="The job was resumed by hand.")
    return bool(session.ledger.update(lambda history: Entry([record] if HELD & history.pauses.keys() else [])).records)


def record_outside_run(site: Site, job_name: str, ending: Ending, ledger_option: str | None) -> bool:
    """Books a run's cost towards the job's budgets, once for each session. Gives False if it was booked before."""
    session = open_books(site, job_name, ledger_option, new=True)
    known = ending.cost_usd is not None
    record = new_record(
        "settle",
        site.now(),
        outcome=Outcome.UNVERIFIED if ending.cause in {None, Cause.DENIED} else Outcome.FAILED,
        cause=ending.cause,
        cost_usd=ending.cost_usd if known else session.job.limits.usd_per_run,
        cost_source="reported" if known else "reserved",
        session=ending.session_id,
        run={"id": site.env.run_id, "url": site.env.run_url} if site.env.run_id else None,
    )

    def plan(history: History) -> Entry:
        booked = ending.session_id and any(old.get("session") == ending.session_id for old in history.records)
        return Entry([] if booked else [record])

    return bool(session.ledger.update(plan).records)
