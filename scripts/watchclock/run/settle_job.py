"""The last of three jobs: settles a ticket's run from its bundle, in any clone, and as often as it is asked."""

from pathlib import Path

from watchclock.base.outcomes import Cause, Outcome
from watchclock.ledger.history import Attempt
from watchclock.run import recovery
from watchclock.run.announce import announced, errors_alert
from watchclock.run.bundle import Bundle
from watchclock.run.bundle_file import BundleRefused, read_bundle
from watchclock.run.bundle_review import reviewed
from watchclock.run.claimed_run import Run
from watchclock.run.delivery import Delivery
from watchclock.run.open_ticket import TicketRequest, fetch_base, open_ticket
from watchclock.run.session import Session
from watchclock.run.settle import settle
from watchclock.run.stored_bundle import takes_a_bundle
from watchclock.run.tick_result import TickResult
from watchclock.run.ticket import Ticket
from watchclock.run.verdict import Verdict
from watchclock.system.site import Site

_LOOK_AT_THE_WORK = "Read the log of the work job. The next tick does the work again."


def settle_ticket(site: Site, request: TicketRequest, bundle_path: Path | None) -> TickResult:
    session, attempt, ticket = open_ticket(site, request, bundle_path)
    if ticket is None:
        return _recorded(session, attempt)
    with errors_alert(session):
        result = _settled(session, attempt, ticket, bundle_path if bundle_path and bundle_path.exists() else None)
    return announced(session, result or _recorded(session, attempt), news=True)


def _settled(session: Session, attempt: Attempt, ticket: Ticket, path: Path | None) -> TickResult | None:
    """None if the ledger's verdict stands."""
    if attempt.prepared and (attempt.is_open or attempt.is_unfinished):
        fetch_base(session)
        return recovery.finish(session, attempt)
    if not takes_a_bundle(session.ledger.history, attempt):
        return None
    if path is None:
        return recovery.finish(session, attempt) if attempt.is_open else None
    fetch_base(session)
    run = Run(session, ticket)
    try:
        bundle = reviewed(run, read_bundle(path))
        if bundle.error:
            return _ended_in_error(run, bundle) if attempt.is_open else None
        return settle(run, bundle, held_by=attempt.last["id"])
    except BundleRefused as refusal:
        if not attempt.is_open:
            raise BundleRefused(f"The bundle is refused. {refusal.fault}", _LOOK_AT_THE_WORK) from None
        summary, remedy = f"The bundle is refused. {refusal.fault}", refusal.remedy or _LOOK_AT_THE_WORK
        verdict = Verdict(Outcome.FAILED, summary, Cause.PUBLISH_FAILED, remedy)
        return Delivery(run, Bundle.without_work(attempt.id), attempt.id).record(verdict, refused=True)


def _ended_in_error(run: Run, bundle: Bundle) -> TickResult:
    """As after a refused bundle, the work job can be run again alone."""
    ending = bundle.work.ending
    cause = Cause.NOT_STARTED if ending.cost_usd == 0 else Cause.LOST
    verdict = Verdict(Outcome.FAILED, f"The work job ended with an error. {ending.summary}", cause, ending.remedy)
    return Delivery(run, bundle, bundle.claim).record(verdict, refused=True)


def _recorded(session: Session, attempt: Attempt) -> TickResult:
    last = (session.ledger.history.attempt(attempt.id) or attempt).last
    # GitHub's "Re-run failed jobs" starts settle alone.
    again = " To do the work again, re-run all jobs." * (last.get("outcome") in {Outcome.FAILED, Outcome.STOPPED})
    return TickResult(
        job=session.job.name,
        slot=attempt.slot,
        summary=f"This run was settled before. {last.get('summary', '')}{again}".strip(),
        items=tuple(attempt.item_names),
        attempt=attempt.claim.get("attempt"),
        outcome=Outcome(last.get("outcome", Outcome.WAITING)),
        cause=last.get("cause"),
        remedy=last.get("remedy", ""),
    )
