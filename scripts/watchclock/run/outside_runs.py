"""`explain --record`: the cost of a run that did not go through the gate."""

from watchclock.base.ending import Ending
from watchclock.base.outcomes import Cause, Outcome
from watchclock.ledger.history import History
from watchclock.ledger.ledger import LedgerWrite
from watchclock.ledger.records import new_record
from watchclock.run.job_ledgers import open_ledgers
from watchclock.system.site import Site


def record_outside_run(site: Site, job_name: str, ending: Ending, ledger_option: str | None) -> bool:
    """Books a run's cost towards the job's budgets, once for each session. Gives False if it was booked before."""
    session = open_ledgers(site, job_name, ledger_option, new=True)[-1]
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
