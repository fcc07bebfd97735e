"""What watchclock writes under an issue or a pull request, for the person who asked or is asked."""

import itertools
import logging
from collections.abc import Mapping
from dataclasses import dataclass, field

from watchclock.base.errors import CannotLook
from watchclock.base.markdown import block, inline
from watchclock.base.markers import NOTICE
from watchclock.base.outcomes import GOOD, Outcome
from watchclock.base.secrets import redact
from watchclock.base.words import counted
from watchclock.ledger.history import Attempt, History
from watchclock.ledger.next_step import on_the_page
from watchclock.ledger.records import Record
from watchclock.ledger.replies import question_tag
from watchclock.ledger.requests import is_stuck, pauses_in_the_way
from watchclock.run.session import Session
from watchclock.system.github.alert_token import alert_client, has_issues
from watchclock.system.github.issues import Issues
from watchclock.system.site import Site

log = logging.getLogger(__name__)

REPLIED = "replied"  # The `why` of a record that ends the second look for replies.


def say_once(site: Site, number: int, text: str, tag: str, *, again: bool = False) -> None:
    """A comment that cannot be written stops no work."""
    if not has_issues(site):
        return
    try:
        account = Issues(alert_client(site), site.env.token or "")
        account.comment_once(number, redact(text, site.env.secrets), tag, again=again)
    except CannotLook as error:
        log.warning("#%d did not get its comment. %s", number, error)


@dataclass(frozen=True)
class Heard:
    """What a person said, with its record and its reply. Of two runners, only the one that records it replies."""

    record: Record | None
    reply: str = ""  # A sentence about the job, less its name.
    places: Mapping[int, str] = field(default_factory=dict)  # By issue: what the reply is to, for its tag.

    def recorded(self) -> Record | None:
        """The record with the reply, which the next tick can post if this one dies."""
        if not (self.record and self.places):
            return self.record
        return {**self.record, "reply": self.reply, "reply_to": {str(n): about for n, about in self.places.items()}}


def unconfirmed_replies(history: History) -> list[Heard]:
    """A tick replies before it starts work, so any work that follows shows that it got that far."""
    latest = itertools.takewhile(
        lambda each: each["type"] not in {"claim", "prepared"} and each.get("why") != REPLIED, reversed(history.records)
    )
    return [
        Heard(each, each["reply"], {int(number): about for number, about in each["reply_to"].items()})
        for each in latest
        if each.keys() >= {"reply", "reply_to"}
    ][::-1]


def acknowledge(session: Session, heard: Heard, *, again: bool = False) -> None:
    name, record = session.job.name, heard.record
    # The kill switch is off by now, whatever the ledger says.
    holds = pauses_in_the_way(session.ledger.history, session.site.now(), but_for="switch")
    later = f" It starts when this pause ends: {inline(holds[0])}" if holds and record and "why" in record else ""
    for number, about in heard.places.items():
        text, tag = f"`{name}` {heard.reply}{later}", f"{NOTICE}heard {name} {about} -->"
        say_once(session.site, number, text, tag, again=again)


def tell_ending(session: Session, claim_id: str) -> None:
    """Puts a question on its item's issue, and answers a request that came to nothing where it was made."""
    job, history = session.job, session.ledger.history
    attempt = history.attempt(claim_id)
    if attempt is None or attempt.is_open:
        return
    asked_at = [attempt.request.record.get("issue")] if attempt.request else []
    pull = attempt.claim["revises"]["pull"] if "revises" in attempt.claim else None
    if pull and attempt.outcome in GOOD - {Outcome.DELIVERED}:
        said = attempt.last["account"]["last_words"] if "account" in attempt.last else ""
        text = f"`{job.name}` read the review, and changed nothing.\n\n{block(said) if said else ''}"
        say_once(session.site, pull, text.strip(), question_tag(attempt.id))
    if not is_stuck(job, history, attempt):
        return
    items = [item.get("issue") for item in attempt.items if attempt.outcome == Outcome.STOPPED]
    # Publishing can be asked for again, and then the same attempt ends a second time.
    name = attempt.id if attempt.outcome == Outcome.STOPPED else attempt.last["id"]
    for number in dict.fromkeys(filter(None, (*items, pull, *asked_at))):
        say_once(session.site, number, _ending(session, attempt), question_tag(name))


def _ending(session: Session, attempt: Attempt) -> str:
    job, last = session.job, attempt.last
    if attempt.outcome == Outcome.STOPPED:
        opening = f"`{job.name}` stopped, and needs a person:"
    else:
        tries = counted(session.ledger.history.failures(attempt), "attempt")
        opening = f"`{job.name}` did not deliver in {tries}. {inline(last.get('summary', ''))}"
    run = f" ([run]({attempt.run['url']}))" if "url" in attempt.run else ""
    parts = (
        opening,
        last.get("detail") and block(last["detail"]),
        f"**Next:** {inline(on_the_page(job, attempt))}{run}",
    )
    return "\n\n".join(filter(None, parts))
