"""Settles a run where it worked: local checks, then `prepared`, then the delivery that any runner could finish."""

from dataclasses import replace
from typing import Any

from watchclock.base.ending import Ending
from watchclock.base.finding import Status, worst
from watchclock.base.outcomes import GOOD, Cause, Outcome
from watchclock.checks.engine import run_checks
from watchclock.ledger.gate_records import PUBLISH_LEASE
from watchclock.ledger.ledger import patch_file
from watchclock.ledger.records import new_record
from watchclock.ledger.state_files import waiting_path
from watchclock.outputs.changes import collect
from watchclock.run.delivery import SUPERSEDED, Delivery
from watchclock.run.evidence import Evidence, check_context, gather, remote_checks, sieve_for
from watchclock.run.frozen import Run
from watchclock.run.session import Session
from watchclock.run.tick_result import TickResult
from watchclock.run.verdict import Verdict, judge
from watchclock.sources.engine import tree_item


def settle(session: Session, run: Run, ending: Ending, *, watched: bool = True) -> TickResult:
    session.ledger.refresh()
    evidence = gather(session, run, ending, watched=watched)
    delivery = Delivery(
        session,
        run.claim,
        held_by=run.claim["id"],
        work=evidence.work,
        run=run,
        patch=evidence.changes.patch if session.job.keys.publish else b"",
        state=evidence.state,
        findings=list(evidence.findings),
        facts=_cost(session, run, ending) | _own_changes(session, evidence),
    )
    verdict = _decide(delivery, run, evidence)
    if verdict.outcome not in GOOD and not delivery.patch and not verdict.unfinished:
        delivery.patch = _work_to_save(session, run, evidence)
    return delivery.record(verdict)


def _decide(delivery: Delivery, run: Run, evidence: Evidence) -> Verdict:
    session, job, work = delivery.session, delivery.session.job, evidence.work
    verdict = judge(job, work, evidence.findings)
    if job.keys.publish:
        if evidence.changes.refusal and verdict.cause in {Cause.MISSING_ARTIFACT, Cause.DENIED}:
            return replace(verdict, cause=Cause.PUBLISH_FAILED)
        if verdict.outcome is not Outcome.DELIVERED:
            return verdict
    elif worst(evidence.findings) is not Status.OK or work.ending.cause is Cause.GUARD_OFF:
        context = replace(check_context(session, run.claim, run, work.ending.result), patient=False)
        delivery.findings += run_checks(remote_checks(session), context)
        return judge(job, work, delivery.findings)
    elif not remote_checks(session) and not (verdict.outcome is Outcome.DELIVERED and delivery.stamps()):
        return verdict
    return delivery.finish() if _prepare(delivery, evidence) else SUPERSEDED


def _prepare(delivery: Delivery, evidence: Evidence) -> bool:
    """Puts into the ledger all that another runner needs to finish the delivery."""
    now, claim, ending = delivery.session.site.now(), delivery.claim, evidence.work.ending
    prepared = new_record(
        "prepared", now, claim=claim["id"], slot=claim["slot"], lease_until=now + PUBLISH_LEASE, **delivery.facts,
        cause=ending.cause, summary=ending.summary, remedy=ending.remedy, retry_at=ending.retry_at,
        result=str(ending.result or ""), changed=evidence.work.changed, state=list(evidence.state),
    )  # fmt: skip
    waiting = {waiting_path(path): data for path, data in evidence.state.items()}
    delivery.state = {**evidence.state, **dict.fromkeys(waiting)}
    return delivery.hold(prepared, waiting | ({patch_file(claim["id"]): delivery.patch} if delivery.patch else {}))


def _cost(session: Session, run: Run, ending: Ending) -> dict[str, Any]:
    if not session.job.is_agent:
        return {"cost_usd": 0.0, "cost_source": "reported"}
    if ending.cost_usd is not None:
        return {"cost_usd": ending.cost_usd, "cost_source": "reported", "session": ending.session_id}
    reserved = run.claim.get("reserved_usd")
    return {"cost_usd": reserved, "cost_source": "unknown" if reserved is None else "reserved"}


def _own_changes(session: Session, evidence: Evidence) -> dict[str, Any]:
    """A job that watches files may change them too. The tree that it leaves is no new work."""
    when = session.job.keys.when
    item = tree_item(session.workspace, evidence.tree, when.changed) if when and when.changed else None
    return {"also_done": [item.id]} if item else {}


def _work_to_save(session: Session, run: Run, evidence: Evidence) -> bytes:
    """The changed files or, if the agent left the tree clean, what it committed on some other branch."""
    if not session.job.is_agent:
        return b""
    if evidence.changes.any:
        return evidence.changes.patch
    commit, base = session.workspace.newest_commit_since(run.heads), session.workspace.base
    return collect(session.workspace, base, commit, sieve_for(session, run)).patch if commit and base else b""
