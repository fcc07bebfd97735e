"""Before a job's first claim: whether it has worked before, under another name or with a ledger that is gone."""

import logging
from collections.abc import Mapping, Sequence

from watchclock.base.errors import UsageError
from watchclock.base.outcomes import FINAL
from watchclock.ledger.decision import Go
from watchclock.ledger.ledger import Ledger, LedgerWrite, readable_histories
from watchclock.ledger.loss import loss_records
from watchclock.ledger.records import Record, new_record
from watchclock.ledger.renames import former_name
from watchclock.ledger.tick import Tick
from watchclock.run.session import Session
from watchclock.system.marker_search import markers_in_commits, markers_on_github

log = logging.getLogger(__name__)


def earlier_work(session: Session, tick: Tick, slot: str, go: Go) -> list[Record]:
    """The records of a lost ledger, or none for a job that is new."""
    session.stand_on_target(session.bound_job(slot, tick.now, go.items))
    if markers := _markers(session) if session.ledger.store.is_shared else set():
        log.warning("The ledger of %s is missing. Work that is on the remote is not done again.", session.job.name)
        return loss_records(session.job.name, markers, tick.now)
    if session.site.in_repository:
        _check_name(session, tick, slot, go)
    return []


def claim_again(session: Session, records: Sequence[Record], files: Mapping[str, bytes | None]) -> None:
    """Begins a ledger that was deleted during a run, with that run's records, so that the work is still delivered."""
    name = session.job.name
    log.warning("The ledger of %s was deleted during the run.", name)
    lost = loss_records(name, _markers(session) - set(records[0].get("work", ())), session.site.now())
    lost = lost or [new_record("lost", session.site.now(), count=0)]
    session.ledger.update(lambda history: LedgerWrite([] if history.attempts else [*lost, *records], files))


def _markers(session: Session) -> set[str]:
    site, job, branch = session.site, session.job, session.branch
    found: set[str] = set()
    if site.in_repository and site.origin and session.branches and branch:
        tip = session.workspace.base if session.owns_workspace else session.branches.tip(branch)
        found |= markers_in_commits(site.git, site.origin, branch, tip, [job.name]) if tip else set()
    if site.has_github and (job.is_agent or job.delivers or job.has("expect")):
        found |= markers_on_github(site.github, site.env.token or "", [job.name])
    return found


def _check_name(session: Session, tick: Tick, slot: str, go: Go) -> None:
    """It stops only a run that would repeat work."""
    site, ledger = session.site, session.ledger
    if (former := former_name(site, session.config, session.job, readable_histories(ledger.store, tick.now))) is None:
        return
    old = Ledger(site, ledger.store, former.name).history
    repeats = any(old.item(item.id).done for item in go.items) or any(
        each.outcome in FINAL for each in old.in_slot(slot)
    )
    if repeats and not tick.force:
        once = " To start again, run it once with `force`." if session.job.keys.name else ""
        raise UsageError(former.fault, former.remedy + once)
    log.warning("%s %s", former.fault, former.remedy)
