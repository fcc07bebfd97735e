"""The gate: finish what was left, ask `decide`, and claim the slot or skip at no cost."""

import logging
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from functools import partial
from typing import TYPE_CHECKING, NamedTuple

from watchclock.base.outcomes import GOOD, Cause, Outcome, Reason
from watchclock.job.limits import Limits
from watchclock.ledger.decision import Facts, Go, Need, Skip, decide, held, is_pending, over_budget
from watchclock.ledger.earlier_attempts import earlier_attempts
from watchclock.ledger.gate_records import claim_record, records_before_claim, skip_records
from watchclock.ledger.history import HELD, Attempt, History
from watchclock.ledger.item_trouble import has_undelivered_items
from watchclock.ledger.ledger import LedgerWrite
from watchclock.ledger.listing import until_enough
from watchclock.ledger.loss import is_blank
from watchclock.ledger.records import Record, new_record
from watchclock.ledger.source_warnings import warning_records
from watchclock.ledger.tick import ANSWER_EVENTS, Tick, moved_slot, slot_for
from watchclock.ledger.tick_errors import ended_error
from watchclock.run.announce import announce
from watchclock.run.clock_check import check_clock, confirm_clock
from watchclock.run.session import Session
from watchclock.run.source_notes import changed_notes, new_search
from watchclock.run.tick_result import TickResult
from watchclock.run.ticket import Ticket
from watchclock.sources.base import Search
from watchclock.sources.engine import source_of

if TYPE_CHECKING:
    from watchclock.run.serving_requests import Asked

log = logging.getLogger(__name__)

_NOTHING_ASKED = Skip(Reason.IDLE, "This event has no request for the job.")

_FEW_ITEMS = 100  # With more, listing them has used up the few requests that an idle tick may make.

# Called before a claim is written. It raises if the work could not start, so that nothing is spent.
# It answers with a sentence if this tick may not start the work, though another may.
Preflight = Callable[[Ticket], str | None]


@dataclass
class GateResult:
    """How a tick came through the gate."""

    result: TickResult
    ticket: Ticket | None = None
    news: bool = False  # Something ended that an open alert may be about.
    files: Mapping[str, bytes | None] = field(default_factory=dict)  # For the ledger, with the tick's records.


class _Choice(NamedTuple):
    """The slot that a tick serves, and whether its work can start."""

    slot: str
    decision: Go | Skip
    finished: Attempt | None = None  # Its work only needs checking again.
    asked: "Asked | None" = None  # The person's request that it serves.


def gate(
    session: Session, tick: Tick, preflight: Preflight, *, dry_run: bool = False, hands_over: bool = False
) -> GateResult:
    tick = tick if dry_run else confirm_clock(session, tick)
    check_clock(session.ledger, tick, dry_run=dry_run)
    unwritten = _resume_if_over(session, tick, dry_run=dry_run)
    if _may_be_asked(session, tick):
        from watchclock.run.answers import take_requests

        tick, requests = take_requests(session, tick, dry_run=dry_run)
        unwritten += requests
    finished = [] if dry_run or tick.switched_off else _finish_leftovers(session, tick)
    results: list[GateResult] = []

    def plan(history: History) -> LedgerWrite:
        # Leftovers and lost races take time. The retry delay and the lease count from the present.
        present = replace(tick, now=max(tick.now, session.site.now()))
        history = history.of([*history.records, *unwritten]) if unwritten else history
        passed, records = _pass(session, history, present, preflight, dry_run=dry_run)
        results.append(passed)
        if passed.ticket and hands_over:
            from watchclock.run.stored_bundle import ticket_files

            passed.ticket.claim["ticket"] = True
            return LedgerWrite(records, {**passed.files, **ticket_files(passed.ticket, session.site.env.secrets)})
        return LedgerWrite([] if dry_run else records, passed.files)

    session.ledger.update(plan)
    passed = results[-1]  # The earlier ones lost a race.
    if passed.ticket and not dry_run and (skip := _lost_shared_budget(session, tick, passed.ticket.claim)):
        passed = GateResult(_skipped(session, passed.result.slot, skip))
    if finished and passed.ticket is None:
        passed.result = _with_finished(passed.result, finished)
    passed.news |= bool(finished)
    return passed


def _pass(
    session: Session, history: History, tick: Tick, preflight: Preflight, *, dry_run: bool
) -> tuple[GateResult, list[Record]]:
    """The gate's answer for this history, and the records that it would write."""

    def again_with(records: list[Record]) -> tuple[GateResult, list[Record]]:
        passed, later = _pass(session, history.of([*history.records, *records]), tick, preflight, dry_run=dry_run)
        return passed, [*records, *later]

    job = session.job
    searches: list[Search] = []
    asked = _asked(session, history, tick, searches, dry_run=dry_run)
    if asked and asked.withdrawal:
        return again_with([asked.withdrawal])
    if tick.only_requests and not (asked and asked.request):
        skip = (asked and asked.decision) or held(job, history, tick) or _NOTHING_ASKED
        assert isinstance(skip, Skip)
        return GateResult(_skipped(session, slot_for(job, history, tick), skip)), []

    choice = _choose(session, history, tick, asked, searches, dry_run=dry_run)
    slot, decision = choice.slot, choice.decision
    if isinstance(decision, Go) and not dry_run and any(attempt.is_open for attempt in history.attempts):
        decision = Skip(Reason.RUNNING, "Another run's lease has only just ended. The next tick looks for its work.")
    if isinstance(decision, Go) and is_blank(history):
        from watchclock.run.first_claim import earlier_work

        if lost := earlier_work(session, tick, slot, decision):
            return again_with(lost)

    warnings = tuple(warning for search in searches for warning in search.warnings)
    notes = changed_notes(searches)
    is_read = any(not search.is_asked for search in searches)  # A request reads only its own items.
    noted = warning_records(history, next(iter(warnings), None), tick.now) if is_read else []
    if isinstance(decision, Skip):
        records = skip_records(job, history, tick, slot, decision, learned=bool(notes))
        if records and records[-1]["type"] == "idle" and all(len(each.notes) <= _FEW_ITEMS for each in searches):
            _note_fates(session, history, records[-1])
        recovered, news = _ended_by_skip(session, history, tick, decision, records)
        result = replace(_skipped(session, slot, decision), findings=warnings)
        return GateResult(result, news=news or bool(noted), files=notes), [*noted, *recovered, *records]

    ticket = _issue_ticket(session, history, tick, choice, decision)
    if refusal := preflight(ticket):
        return GateResult(_skipped(session, slot, Skip(Reason.IDLE, refusal))), []
    names = tuple(item.name for item in decision.items)
    sentence = choice.asked.sentence if choice.asked else "The slot has work to do."
    result = TickResult(job.name, slot, sentence, items=names, attempt=decision.attempt, findings=warnings)
    before = records_before_claim(job, history, tick, slot, is_asked=bool(choice.asked))
    return GateResult(result, ticket, files=notes), [*noted, *before, ticket.claim]


def _choose(
    session: Session, history: History, tick: Tick, asked: "Asked | None", searches: list[Search], *, dry_run: bool
) -> _Choice:
    """A person's request comes first, then finished work that needs checking again, then the tick's own slot."""
    if asked and asked.request:
        return _Choice(asked.request.record["slot"], asked.decision, asked.finished, asked)
    finished, again = _work_to_check_again(session, history, tick)
    slot = finished.slot if finished else slot_for(session.job, history, tick)
    decision = again or _decision(session, history, tick, slot, searches, dry_run=dry_run)
    if asked and isinstance(decision, Skip) and decision.reason in {Reason.DONE, Reason.GAVE_UP}:
        decision = asked.decision  # It says what the request is waiting for.
    return _Choice(slot, decision, finished)


def _ended_by_skip(
    session: Session, history: History, tick: Tick, skip: Skip, records: list[Record]
) -> tuple[list[Record], bool]:
    """The record that ends a standing error, if this skip does, and whether an alert may be due to close."""
    written = {record["type"] for record in records}
    looked = "idle" in written or (skip.reason is Reason.IDLE and not tick.own_doing)
    recovered = ended_error(history, tick.now, looked_for_work=looked)
    # After missed slots, a launcher that could not start may have left an alert that no record shows.
    news = bool(recovered or written & {"resume", "missed"})
    return recovered, news or ("idle" in written and has_undelivered_items(session.job, history))


def _issue_ticket(session: Session, history: History, tick: Tick, choice: _Choice, go: Go) -> Ticket:
    """The claim, on the branch that the work goes on from, with what people have said about that work."""
    job, slot = session.job, choice.slot
    session.stand_on_target(session.bound_job(slot, tick.now, go.items))
    if moved := moved_slot(job, history, slot):
        log.warning("%s", moved)
    claim = claim_record(job, tick, slot, go, base=session.workspace.base, branch=session.branch)
    if choice.asked:
        claim |= choice.asked.claim_fields()
    if earlier := earlier_attempts(history, claim["work"]):
        claim["earlier"] = earlier
    if choice.finished:
        claim |= {"rechecks": choice.finished.id, "reserved_usd": 0.0}
    _note_fates(session, history, claim)
    ticket = Ticket.issue(job, session.config, claim, go.items)
    request = choice.asked.request if choice.asked else None
    if not choice.finished and (request or (job.is_agent and any(item.issue for item in go.items))):
        from watchclock.run.briefing import briefing

        ticket = replace(ticket, notes=briefing(session, claim, request))
    return ticket


def _note_fates(session: Session, history: History, record: Record) -> None:
    if session.job.delivers:
        from watchclock.run.proposal_memory import note_fates

        note_fates(session, history, record)


def _may_be_asked(session: Session, tick: Tick) -> bool:
    """A healthy job pays for no look at comments, and for none of that code."""
    job, history = session.job, session.ledger.history
    latest = history.attempts if job.has("when") or history.requests else history.attempts[-1:]
    is_late = history.latest_served is not None and history.latest_served.get("why") == "late"
    has_missed = b'"missed"' in session.ledger.watch.data
    is_undelivered = any(each.outcome not in GOOD or "left_open" in each.last for each in latest)
    return tick.event in ANSWER_EVENTS or bool(job.revisions) or is_late or has_missed or is_undelivered


def _asked(session: Session, history: History, tick: Tick, searches: list[Search], *, dry_run: bool) -> "Asked | None":
    if history.requests:
        session.stand_at_home()  # An earlier pass may have stood on a pull request.
    if tick.force or tick.own_doing or not history.open_requests:
        return None
    from watchclock.run.serving_requests import what_is_asked

    return what_is_asked(session, history, tick, searches, dry_run=dry_run)


def _work_to_check_again(session: Session, history: History, tick: Tick) -> tuple[Attempt | None, Go | Skip | None]:
    """Finished work comes before new work, even that of a later slot."""
    if tick.force or not any(attempt.last.get("recheck") for attempt in history.attempts[-10:]):
        return None, None
    from watchclock.run import stored_bundle

    for attempt in stored_bundle.awaiting_checks(history):
        items = stored_bundle.load(session.ledger, attempt)[0].items
        facts = Facts(Limits(), open_prs=0, items=items, take=len(items))  # It costs nothing, and opens nothing.
        decision = decide(session.job, history, tick, attempt.slot, facts)
        if isinstance(decision, Go) and len(decision.items) == len(items):
            return attempt, decision
    return None, None


def _decision(
    session: Session, history: History, tick: Tick, slot: str, searches: list[Search], *, dry_run: bool
) -> Go | Skip:
    facts = Facts(session.config.limits)
    while isinstance(answer := decide(session.job, history, tick, slot, facts), Need):
        if answer is Need.OTHER_JOBS:
            facts = replace(facts, other_jobs=session.ledger.others())
        elif answer is Need.OPEN_PRS and dry_run and not session.site.has_github:
            log.warning("With no GitHub token and repository, this dry run leaves out `limits.open_prs`.")
            facts = replace(facts, open_prs=0)
        elif answer is Need.OPEN_PRS:
            from watchclock.outputs.open_pulls import count_open_pulls

            count = count_open_pulls(session.site.github, session.job.name, marked_only=session.job.publishes)
            facts = replace(facts, open_prs=count)
        else:
            facts = _with_items(facts, session, history, tick, slot, searches)
    return answer


def _with_items(
    facts: Facts, session: Session, history: History, tick: Tick, slot: str, searches: list[Search]
) -> Facts:
    """The source's items are read only until one run has enough."""
    job = session.bound_job(slot, tick.now)
    source = source_of(job)
    assert source is not None
    session.stand_on_target(job)
    searches.append(new_search(session, job, slot, source, partial(is_pending, job, history, tick)))
    listed = source.items(searches[-1])
    return replace(facts, items=until_enough(job, history, tick, listed, source.take), take=source.take)


def _skipped(session: Session, slot: str, skip: Skip) -> TickResult:
    return TickResult(session.job.name, slot, skip.sentence, skip.reason)


def _finish_leftovers(session: Session, tick: Tick) -> list[TickResult]:
    history = session.ledger.history
    if not (history.just_failed or any(attempt.is_open or attempt.is_unfinished for attempt in history.attempts)):
        return []
    from watchclock.run.recovery import finish_leftovers

    finished = finish_leftovers(session, tick)
    branches, branch = session.branches, session.branch
    if finished and session.owns_workspace and branches and branch and (tip := branches.tip(branch)):
        session.workspace.move_to(tip)  # It may now hold what was just published.
    return finished


def _with_finished(skipped: TickResult, finished: list[TickResult]) -> TickResult:
    """A tick that starts no work of its own answers for the work that it finished."""
    told = max(finished, key=lambda result: result.exit_code)
    return replace(
        told,
        slot=skipped.slot,
        reason=skipped.reason,
        findings=(*told.findings, *skipped.findings),
        summary=f"{told.summary} {skipped.summary}",
    )


def _resume_if_over(session: Session, tick: Tick, *, dry_run: bool) -> list[Record]:
    """Closing a paused job's issue is the way to resume it from a phone. Gives the record that a dry run left out."""
    if not HELD & session.ledger.history.pauses.keys():
        return []
    from watchclock.alerts.resuming import resumes

    name = session.job.name
    if not (resume := resumes(session.site, session.config, {name: session.ledger.history}).get(name)):
        return []
    if "why" not in resume:
        resume = new_record("resume", tick.now, note="Its issue was closed.")
    if dry_run:
        return [resume]
    session.ledger.update(lambda history: LedgerWrite([resume] if HELD & history.pauses.keys() else []))
    # Until the closed issue hears of this, it counts as acknowledged, and the next pause would be silent.
    announce(session, news=True)
    return []


def _lost_shared_budget(session: Session, tick: Tick, claim: Record) -> Skip | None:
    """Jobs claim in separate refs, so several can pass a shared budget at once. Each looks again after claiming."""
    job, ledger = session.job, session.ledger
    before = History([record for record in ledger.history.records if record["id"] != claim["id"]])
    if over_budget(job, before, tick.now, Facts(session.config.limits)) is not Need.OTHER_JOBS:
        return None
    skip = over_budget(job, before, tick.now, Facts(session.config.limits, ledger.others()))
    if not isinstance(skip, Skip):
        return None
    released = new_record(
        "settle", tick.now, claim=claim["id"], slot=claim["slot"], outcome=Outcome.WAITING, cause=Cause.BUDGET,
        summary=skip.sentence, cost_usd=0.0, cost_source="reported",
    )  # fmt: skip
    ledger.update(lambda _: LedgerWrite([released, new_record("pause", tick.now, why=skip.why, note=skip.sentence)]))
    return skip
