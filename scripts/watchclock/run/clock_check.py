"""Before a tick decides anything: whether its clock and its ledger agree on what time it is."""

import logging
from dataclasses import replace

from watchclock.base.errors import CannotLook
from watchclock.ledger.clock import ahead, clock_error, clock_records
from watchclock.ledger.ledger import Ledger, LedgerWrite
from watchclock.ledger.tick import ANSWER_EVENTS, Tick
from watchclock.run.session import Session

log = logging.getLogger(__name__)


def confirm_clock(session: Session, tick: Tick) -> Tick:
    """Ends the error if a person has commented `/retry` on its alert. That comment is then an ordinary tick."""
    job, ledger = session.job, session.ledger
    if tick.switched_off or not clock_error(job.name, ledger.history):
        return tick
    from watchclock.run.comment_requests import CommentRequests
    from watchclock.run.replying import acknowledge
    from watchclock.system.github.writers import Writers

    try:
        heard = CommentRequests(session, tick, Writers(session.site)).about_the_clock()
    except CannotLook as error:
        log.warning("The comments for %s could not be read. %s", job.name, error)
        return tick
    if not (heard and (record := heard.record)):
        return tick
    if ledger.update(lambda history: LedgerWrite([record] if ahead(history) else [])).records:
        acknowledge(session, heard)
    return replace(tick, event=None) if (job.schedule or job.has("when")) and tick.event in ANSWER_EVENTS else tick


def check_clock(ledger: Ledger, tick: Tick, *, dry_run: bool) -> None:
    if tick.switched_off or not (future := ahead(ledger.history)):
        return
    if not tick.force and (error := clock_error(ledger.name, ledger.history)):
        raise error
    log.warning(
        "The ledger of %s has a record dated %s, ahead of the clock. It counts as written now.",
        ledger.name, future[-1]["dated"],
    )  # fmt: skip
    if not dry_run:
        ledger.update(lambda history: LedgerWrite(clock_records(history, tick.now)))
