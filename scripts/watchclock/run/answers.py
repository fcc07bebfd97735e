"""Looks for what people have asked of a job, records it, and acknowledges it. A healthy job does not come here."""

import contextlib
import logging
from collections.abc import Iterator, Sequence
from dataclasses import replace

from watchclock.base.errors import CannotLook
from watchclock.base.markers import NOTICE
from watchclock.ledger.history import History
from watchclock.ledger.ledger import LedgerWrite
from watchclock.ledger.records import Record, new_record
from watchclock.ledger.requests import breaker_lifted
from watchclock.ledger.tick import ANSWER_EVENTS, Tick
from watchclock.run.buttons import pressed
from watchclock.run.comment_requests import CommentRequests
from watchclock.run.replying import REPLIED, Heard, acknowledge, unconfirmed_replies
from watchclock.run.reviews import heard_reviews
from watchclock.run.session import Session
from watchclock.system.github.accounts import login_of
from watchclock.system.github.writers import Writers

log = logging.getLogger(__name__)


def take_requests(session: Session, tick: Tick, *, dry_run: bool) -> tuple[Tick, list[Record]]:
    """Gives the tick as its event is to be understood, and the records that a dry run left out."""
    site, ledger = session.site, session.ledger
    writers = Writers(site)
    if tick.force or tick.own_doing:
        return tick, []
    tick = replace(tick, only_requests=_is_only_for_answers(session, tick, writers))
    if tick.switched_off:
        return tick, []
    comments = CommentRequests(session, tick, writers)
    heard: list[Heard] = []
    with _or_later(session):
        heard += comments.heard()
    with _or_later(session):
        is_asked = any(each.record and each.places for each in heard)
        heard += [] if is_asked else map(Heard, pressed(session, tick, writers))
    with _or_later(session):
        heard += heard_reviews(session, tick, writers)
    if comments.asks_for_a_tick:
        tick = replace(tick, event=None, only_requests=False)
    records = list(filter(None, map(Heard.recorded, heard)))
    if dry_run:
        return tick, _news(ledger.history, records, tick)
    if unconfirmed := unconfirmed_replies(ledger.history):
        for each in unconfirmed:
            acknowledge(session, each, again=True)
        records.insert(0, new_record("reviews", tick.now, why=REPLIED))
    written = ledger.update(lambda history: LedgerWrite(_news(history, records, tick))).records if records else ()
    for each in heard:
        if each.record is None or each.recorded() in written:
            acknowledge(session, each)
    return tick, []


@contextlib.contextmanager
def _or_later(session: Session) -> Iterator[None]:
    """A request that cannot be read now is still there later, and is no reason to stop other work."""
    try:
        yield
    except CannotLook as error:
        log.warning("The comments and reviews for %s could not be read. %s", session.job.name, error)


def _news(history: History, records: Sequence[Record], tick: Tick) -> list[Record]:
    """Another tick may have taken the same comment a moment ago."""
    asked = {key for record in records for key in record.get("remember", {}) if key.startswith("asked ")}
    taken = {key for key in asked if history.recall(key)}
    new = [record for record in records if not taken & record.get("remember", {}).keys()]
    return [*breaker_lifted(history, new, tick.now), *new]


def _is_only_for_answers(session: Session, tick: Tick, writers: Writers) -> bool:
    """A job with work of its own listens for comments and reviews only to hear its answers."""
    job, event = session.job, session.site.env.event
    if tick.event not in ANSWER_EVENTS:
        return False
    if job.schedule or f"{NOTICE}alert " in ((event.get("issue") or {}).get("body") or ""):
        return True
    if tick.event != "issue_comment" and job.revisions:
        return True
    sender = login_of(event, "sender") or session.site.env.get("GITHUB_ACTOR") or ""
    return job.has("when") and session.site.has_github and sender not in writers
