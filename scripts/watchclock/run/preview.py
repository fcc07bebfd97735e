"""`run --preview`: the real work and its checks, and what would go out. It sends nothing, and books only the cost."""

from dataclasses import replace
from typing import Any

from watchclock.base.errors import PublishError
from watchclock.base.finding import Finding, Status
from watchclock.base.outcomes import GOOD, Cause, Outcome, Reason
from watchclock.ledger.ledger import LedgerWrite
from watchclock.ledger.records import new_record
from watchclock.ledger.tick import Tick
from watchclock.run.bundle import Bundle
from watchclock.run.claimed_run import Run
from watchclock.run.delivery import Delivery
from watchclock.run.finished_work import cost_of
from watchclock.run.gate import GateResult, Preflight, gate
from watchclock.run.outbox_evidence import with_outbox_judged
from watchclock.run.session import Session
from watchclock.run.tick_result import TickResult
from watchclock.run.verdict import Verdict, judge

_WOULD_GO = Verdict(Outcome.UNVERIFIED, "The work passed its checks. This is a preview, so nothing was sent.")


def preview_gate(session: Session, tick: Tick, preflight: Preflight) -> GateResult:
    """Claims nothing. It goes where a forced run would: budgets and the kill switch hold, and a done slot does not."""
    passed = gate(session, tick, preflight, dry_run=True)
    if passed.result.reason not in {None, Reason.IDLE, Reason.RUNNING}:
        passed = gate(session, replace(tick, force=True), preflight, dry_run=True)
    if passed.ticket:
        passed.ticket.claim["preview"] = True
    return passed


def _refused(delivery: Delivery) -> Verdict | None:
    """The look that a real run takes before it sends, where GitHub can be asked."""
    try:
        if delivery.run.session.site.has_github:
            delivery.outbox.confirm()
    except PublishError as error:
        return Verdict(Outcome.FAILED, error.fault, Cause.PUBLISH_FAILED, error.remedy)
    return None


def _would_go(delivery: Delivery) -> Verdict:
    """Also says which files a real run would leave out."""
    outbox = delivery.outbox
    for kind, file in outbox.outbox.to_send:
        if link := kind.sent_before(file, delivery.work):
            outbox.repeats[file.name] = f"{file.name} would not be sent, because it repeats {link}."
        else:
            outbox.sent[file.name] = ""
    if outbox.repeats and not (outbox.sent or delivery.outputs):
        return Verdict(Outcome.EMPTY, " ".join(outbox.repeats.values())[:1500])
    delivery.findings += [Finding("preview", Status.OK, sentence) for sentence in outbox.repeats.values()]
    return _WOULD_GO


def settle_preview(run: Run, bundle: Bundle) -> tuple[TickResult, dict[str, Any]]:
    """The verdict, with the patch and the outbox."""
    if run.job.is_agent:
        booked = new_record(
            "settle",
            run.session.site.now(),
            preview=True,
            outcome=Outcome.UNVERIFIED,
            summary="A preview.",
            run=run.claim.get("run"),
            **cost_of(run, bundle),
        )
        run.session.ledger.update(lambda _: LedgerWrite([booked]))
    delivery = Delivery(run, bundle := with_outbox_judged(run, bundle), run.claim["id"])
    verdict = judge(run.job, bundle.work, bundle.findings)
    if verdict.outcome is Outcome.DELIVERED:
        verdict = _refused(delivery) or delivery.repeated() or _would_go(delivery)
    if verdict.outcome in GOOD:
        verdict = delivery.with_left_open(verdict)
    if left := [check.kind for check in run.remote_checks]:
        summary = f"These checks look at what was delivered, so they did not run: {', '.join(left)}."
        delivery.findings.append(Finding("preview", Status.OK, summary))
    patch = (bundle.patch or bundle.unpublished).decode(errors="replace")
    return delivery.result(verdict), {
        "patch": patch,
        "outbox": [file.to_json() for file in delivery.outbox.outbox.files],
    }
