"""Finishes what earlier runs left, from the evidence. Work that was done is not done again."""

from dataclasses import replace

from watchclock.base.errors import CannotLook
from watchclock.base.finding import Status, leaves_of, worst
from watchclock.base.outcomes import Cause, Outcome
from watchclock.checks.engine import programs_in, run_checks
from watchclock.job.job_file import Job
from watchclock.ledger.decision import next_try, out_of_attempts
from watchclock.ledger.history import Attempt, History
from watchclock.ledger.records import Record, time_of
from watchclock.ledger.store import job_key
from watchclock.ledger.tick import Tick
from watchclock.run import stored_bundle
from watchclock.run.claimed_run import Run
from watchclock.run.delivery import SUPERSEDED, Delivery
from watchclock.run.session import Session
from watchclock.run.tick_result import TickResult
from watchclock.run.verdict import Verdict, judge

_LOST = Verdict(
    Outcome.FAILED,
    "It never reported back, and left no evidence of its work.",
    Cause.LOST,
    "Open the run to see whether it hung, or lost its runner. Give the workflow's job a `timeout-minutes`.",
)


def leftovers(job: Job, history: History, tick: Tick) -> list[Attempt]:
    def is_due(attempt: Attempt) -> bool:
        if not attempt.is_unfinished:
            return attempt.is_open
        if attempt.outcome == Outcome.WAITING or (tick.force and attempt.items):
            return True
        return not out_of_attempts(job, history.own_failures(attempt)) and next_try(job, attempt) <= tick.now

    return [] if history.live(tick.now) else [attempt for attempt in history.attempts if is_due(attempt)]


def finish_leftovers(session: Session, tick: Tick) -> list[TickResult]:
    job, history = session.job, session.ledger.history
    results = [finish(session, attempt) for attempt in leftovers(job, history, tick)]
    failed = history.just_failed
    if failed and not out_of_attempts(job, history.failures(failed)) and next_try(job, failed) <= tick.now:
        results.append(_look_before_retry(session, failed))
    return [result for result in results if result]


def _look_before_retry(session: Session, attempt: Attempt) -> TickResult | None:
    """GitHub's lists can lag by minutes. What the agent posted may show by now, and a retry would post it twice."""
    delivery = _take_up(session, attempt)
    checks = delivery.run.remote_checks
    only_posts = all(leaf.finds_posts or leaf.is_hearsay for check in checks for leaf in check.leaves)
    if delivery.run.job.delivers or not checks or not only_posts:
        return None
    delivery.look(checks, patient=False)
    if unknown := next((finding for finding in delivery.findings if finding.status is Status.UNKNOWN), None):
        raise CannotLook(f"It is not known whether the last run delivered. {unknown.summary}", unknown.remedy)
    # The run's own look knew its workspace, so what it turned down stays turned down.
    ended, turned_down = time_of(attempt.last), attempt.last.get("not_counted", ())
    found = [post for finding in leaves_of(delivery.findings) for post in finding.evidence.get("found", ())]
    if not found or any(time_of(post) > ended or post["url"] in turned_down for post in found):
        return None
    verdict = judge(delivery.run.job, delivery.bundle.work, delivery.findings)
    return _recorded(delivery, delivery.confirmed(verdict)) if verdict.outcome is Outcome.DELIVERED else None


def finish(session: Session, attempt: Attempt) -> TickResult | None:
    delivery = _take_up(session, attempt)
    was_waiting = attempt.outcome == Outcome.WAITING
    # Only a write to the remote needs the lease. Looking again at what is already published does not.
    if attempt.prepared and not was_waiting and not delivery.hold(attempt.prepared, {}):
        return None
    verdict = delivery.finish() if attempt.prepared else _from_evidence_alone(delivery)
    if verdict.outcome is Outcome.WAITING and verdict.unfinished and was_waiting:
        max_wait = session.job.limits.max_wait
        if max_wait is None or session.site.now() - time_of(attempt.last) <= max_wait:
            return delivery.result(verdict)
        verdict = replace(
            verdict, outcome=Outcome.FAILED, cause=Cause.MISSING_ARTIFACT, unfinished=delivery.has_arrived
        )
    return _recorded(delivery, verdict)


def _recorded(delivery: Delivery, verdict: Verdict) -> TickResult | None:
    result = delivery.record(verdict)
    return None if result.summary == SUPERSEDED.summary else result


def _take_up(session: Session, attempt: Attempt) -> Delivery:
    ticket, bundle = stored_bundle.load(session.ledger, attempt)
    run = Run(session, ticket)
    bundle = replace(bundle, work=replace(bundle.work, checked=run.is_checked))
    return Delivery(run, bundle, attempt.last["id"], cost_is_booked=bool(attempt.settles))


def _from_evidence_alone(delivery: Delivery) -> Verdict:
    """The run died before it could say anything. An agent that posts by itself may still have delivered."""
    run = delivery.run
    proofs = [check for check in run.remote_checks if check.proves_delivery]
    if run.job.delivers or not proofs:
        return _LOST
    # A command in a group would judge another workspace than the run's, and here it would run beside a write token.
    programs = programs_in(proofs)
    not_run = {leaf.describe(): leaf.finding(Status.FAILED, "The run's workspace is gone.") for leaf in programs}
    context = replace(run.context(None, patient=False), commands=not_run)
    if context.scope and (written := _machine_time_of(run.session, run.claim)):
        context = replace(context, scope=replace(context.scope, started_epoch=written))
    delivery.findings += run_checks(proofs, context)
    if worst(delivery.findings) is Status.FAILED:
        return _LOST
    if worst(delivery.findings) is not Status.OK:
        summary = "The run never reported back, and it is not known yet whether it delivered."
        return Verdict(Outcome.WAITING, summary, remedy=delivery.findings[0].remedy, unfinished=True)
    return delivery.confirmed(Verdict(Outcome.DELIVERED, "The run never reported back, but its work is there."))


def _machine_time_of(session: Session, claim: Record) -> int | None:
    """Under --now, only the ledger's own commit says when a claim was really made, and only until the next write."""
    site, ledger, key = session.site, session.ledger, job_key(session.job.name)
    if not site.in_repository or ledger.history.records[-1]["id"] != claim["id"]:
        return None
    version = ledger.store.read_one(key).version
    seconds = version and site.git.optional("log", "-1", "--format=%ct", version, "--")
    return int(seconds) if seconds else None
