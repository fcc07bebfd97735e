"""Before a tick decides anything: whether its clock and its ledger agree on what time it is."""

import logging

from watchclock.ledger.clock import ahead, clock_error, clock_records
from watchclock.ledger.ledger import Ledger, LedgerWrite
from watchclock.ledger.tick import Tick

log = logging.getLogger(__name__)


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
