"""The gate's part while a request is open: which one this tick serves, and the branch on which a revision works."""

import itertools
import logging
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any

from watchclock.base.errors import CannotLook
from watchclock.base.item import Item
from watchclock.base.markdown import inline
from watchclock.base.markers import NOTICE
from watchclock.base.outcomes import Reason
from watchclock.ledger.decision import Facts, Go, Need, Skip, is_pending
from watchclock.ledger.gate_records import MAX_ITEM_NAME
from watchclock.ledger.history import Attempt, History, Request
from watchclock.ledger.record_types import Revision
from watchclock.ledger.records import Record
from watchclock.ledger.request_decision import Withdraw, decide_request, wait_of
from watchclock.ledger.requests import withdrawal
from watchclock.ledger.tick import Tick, is_for_one_event
from watchclock.run.replying import say_once
from watchclock.run.session import Session
from watchclock.run.source_notes import new_search
from watchclock.run.stored_bundle import awaiting_checks
from watchclock.sources.base import Search
from watchclock.sources.engine import source_of
from watchclock.system.workspace import Workspace

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Asked:
    decision: Go | Skip
    request: Request | None = None  # None: every request has to wait, and other work may go on.
    revises: Revision | None = None
    finished: Attempt | None = None  # Its work only needs checking again.
    withdrawal: Record | None = None  # The request cannot be served. Decide again with this record.

    def claim_fields(self) -> Any:
        return {"request": self.request and self.request.id} | ({"revises": self.revises} if self.revises else {})

    @property
    def sentence(self) -> str:
        record: Any = self.request.record if self.request else {}
        if self.revises:
            return f"{record['by']} asked for a revision of #{self.revises['pull']}."
        what = "answered the question" if record.get("why") == "answer" else "asked for this work again"
        return f"{record.get('by', 'A person')} {what}."


def what_is_asked(
    session: Session, history: History, tick: Tick, searches: list[Search], *, dry_run: bool
) -> Asked | None:
    """About the oldest request that can start now or, failing that, what one is waiting for."""
    own = [request for request in history.open_requests if _may_serve(session, history, tick, request)]
    waits = [wait_of(session.job, history, tick, request) for request in own]
    request = next((request for request, wait in zip(own, waits, strict=True) if wait is None), None)
    if request is None:
        return next((Asked(wait) for wait in waits if wait), None)
    facts = Facts(session.config.limits)
    while isinstance(decision := decide_request(session.job, history, tick, request, facts), Need):
        if decision is Need.OTHER_JOBS:
            facts = replace(facts, other_jobs=session.ledger.others())
        else:
            facts = replace(facts, items=list(_items(session, history, tick, request, searches)))
    revises = None
    if isinstance(decision, Go) and "revises" in request.record:
        stood = _stand_on_pull(session, request.record["revises"])
        decision, revises = (stood, None) if isinstance(stood, Withdraw) else (decision, stood)
    if isinstance(decision, Withdraw):
        passed_over = (f"{each.summary} {each.remedy}" for search in searches for each in search.warnings)
        reason = next(passed_over, decision.reason)
        return Asked(Skip(Reason.IDLE, reason), withdrawal=_withdrawn(session, request, tick, reason, dry_run=dry_run))
    finished = next((each for each in awaiting_checks(history) if each in request.attempts), None)
    return Asked(decision, request, revises, finished)


def _items(session: Session, history: History, tick: Tick, request: Request, searches: list[Search]) -> Iterator[Item]:
    """The request's items as the source lists them now. For a slot that was missed: what a tick would take."""
    slot, names = request.record["slot"], {item["name"] for item in request.record.get("items", ())}
    job = session.bound_job(slot, tick.now)
    source = source_of(job)
    assert source is not None

    def is_wanted(item: Item) -> bool:
        # Watched files are one item, whose name changes with them.
        takes_any = job.watches_files or not names
        return item.name[:MAX_ITEM_NAME] in names or (takes_any and is_pending(job, history, tick, item))

    session.stand_on_target(job)
    searches.append(replace(new_search(session, job, slot, source, is_wanted), is_asked=bool(names)))
    return itertools.islice(filter(is_wanted, source.items(searches[-1])), len(names) or source.take)


def _may_serve(session: Session, history: History, tick: Tick, request: Request) -> bool:
    job = session.job
    followed = history.attempt(request.record.get("follows", ""))
    if followed and is_for_one_event(job, followed):
        return tick.id == followed.run.get("id")
    # This tick's event is work of its own, which no later tick would do.
    if tick.is_event and not (tick.only_requests or job.schedule or job.has("when")):
        return False
    if "revises" in request.record:
        return session.site.has_github
    return not (tick.event or "").startswith("pull_request")  # Its checkout is the pull request's.


def _stand_on_pull(session: Session, revises: Revision) -> Revision | Withdraw:
    """Moves the workspace to the pull request's branch as it is now, with any commit of a person's."""
    number, branches = revises["pull"], session.branches
    is_open = session.site.github.get(f"pulls/{number}")["state"] == "open"
    tip = branches.tip(revises["branch"]) if branches and is_open else None
    if not (branches and tip and session.job.revisions):
        return Withdraw(f"#{number} is closed, or the job has no `publish.revisions` any more.")
    if not session.owns_workspace:  # A person's clone stays where it is.
        log.warning("A revision needs a work tree of its own. Do this one with `watchclock work --ticket`.")
        session.workspace = Workspace(session.site.git, session.workspace.base, temporary=True)
    if not session.stand_on(revises["branch"], tip):
        raise CannotLook(
            f"The checkout cannot move to the branch of #{number}: an earlier step changed the same files.",
            "Change those files in the job's own work, or not at all.",
        )
    if not (into := branches.tip(revises["into"])):
        return revises
    if not (start := branches.git.optional("merge-base", into, tip)):
        branches.descends(revises["branch"], tip, into)  # It fills in a shallow clone.
        start = branches.git.optional("merge-base", into, tip)
    return {**revises, "start": start} if start else revises


def _withdrawn(session: Session, request: Request, tick: Tick, reason: str, *, dry_run: bool) -> Record:
    name = session.job.name
    log.warning("A person's request for %s is not done. %s", name, reason)
    if not dry_run and "issue" in request.record and "revises" not in request.record:
        text = f"`{name}` will not run this again. {inline(reason)}"
        say_once(session.site, request.record["issue"], text, f"{NOTICE}withdrawn {request.id} -->")
    return withdrawal(request, tick.now, reason)
