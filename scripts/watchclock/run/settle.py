"""Settles a bundle: judges it, stores it as `prepared`, and starts the delivery that any runner could finish."""

from dataclasses import replace

from watchclock.base.finding import Status, worst
from watchclock.base.outcomes import UNGUARDED, Cause, Outcome
from watchclock.ledger.source_warnings import standing_warning
from watchclock.run.bundle import Bundle
from watchclock.run.claimed_run import Run
from watchclock.run.delivery import SUPERSEDED, Delivery
from watchclock.run.outbox_evidence import with_outbox_judged
from watchclock.run.tick_result import TickResult
from watchclock.run.verdict import Verdict, judge


def settle(run: Run, bundle: Bundle, held_by: str | None = None) -> TickResult:
    delivery = Delivery(run, with_outbox_judged(run, bundle), held_by or run.claim["id"])
    result = delivery.record(_decide(delivery))
    warning = standing_warning(run.session.ledger.history) if run.source else None
    return replace(result, findings=(*result.findings, warning)) if warning else result


def _decide(delivery: Delivery) -> Verdict:
    run, bundle = delivery.run, delivery.bundle
    verdict = judge(run.job, bundle.work, bundle.findings)
    if run.job.delivers:
        if bundle.refusal and verdict.cause in {Cause.MISSING_ARTIFACT, Cause.DENIED}:
            return replace(verdict, cause=Cause.PUBLISH_FAILED)
        if verdict.outcome is not Outcome.DELIVERED:
            delivery.name_unsent()
            return verdict
    elif worst(bundle.findings) is not Status.OK or bundle.work.ending.cause in UNGUARDED:
        delivery.look(run.remote_checks, patient=False)
        return judge(run.job, bundle.work, delivery.findings)
    elif not run.remote_checks and not (verdict.outcome is Outcome.DELIVERED and delivery.outputs):
        return verdict
    return delivery.finish() if delivery.prepare() else SUPERSEDED
