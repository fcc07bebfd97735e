"""The part of settling that any runner can do from a ticket and a bundle: deliver, look at the remote, and record."""

import logging
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from datetime import datetime, timedelta
from typing import Any

from watchclock.base.account import account_of, one_line
from watchclock.base.errors import CannotLook, PublishError, WatchclockError
from watchclock.base.finding import Finding, Status, leaves_of
from watchclock.base.item import Item
from watchclock.base.outcomes import GOOD, Cause, Outcome
from watchclock.base.words import counted
from watchclock.checks.base import Check
from watchclock.checks.counting import found_in
from watchclock.checks.engine import run_checks
from watchclock.ledger.decision import breaker
from watchclock.ledger.gate_records import PUBLISH_LEASE
from watchclock.ledger.history import History
from watchclock.ledger.ledger import LedgerWrite, patch_file
from watchclock.ledger.record_types import RecordedFinding
from watchclock.ledger.records import Record, new_record, time_of
from watchclock.ledger.saved_work import is_half_done
from watchclock.ledger.state_files import unfinished_path, waiting_path
from watchclock.outputs.base import RunOutput
from watchclock.outputs.outbox.house_rules import answers_items
from watchclock.outputs.outbox.kind import Sent
from watchclock.run import stored_bundle
from watchclock.run.bundle import Bundle
from watchclock.run.claimed_run import Run
from watchclock.run.finished_work import cost_of, finished_work
from watchclock.run.outbox_delivery import OutboxDelivery, sent_so_far
from watchclock.run.outbox_evidence import outbox_of
from watchclock.run.own_changes import with_left_out
from watchclock.run.recheck import NeedsChecks
from watchclock.run.source_notes import notes_after
from watchclock.run.tick_result import TickResult
from watchclock.run.verdict import Verdict, judge

log = logging.getLogger(__name__)

_NEWS = frozenset({"sent", "remember", "proposals"})  # What only one `prepared` record of an attempt needs to say.
_RECORDED_FINDINGS = 8
SUPERSEDED = Verdict(
    Outcome.FAILED,
    "This run took too long and another run has claimed the job, so its work is not published.",
    Cause.LOST,
    "Raise `limits.timeout` if the work needs longer.",
)


class _LedgerGone(CannotLook):
    """The ledger was deleted during the run, and no other run has claimed the job since."""


class _TakenOver(Exception):
    """Another runner holds the attempt now, and sends what is left."""


class Delivery:
    """One attempt on its way to a verdict."""

    def __init__(self, run: Run, bundle: Bundle, held_by: str, *, cost_is_booked: bool = False) -> None:
        self.run = run
        self.bundle = bundle
        self.held_by = held_by  # Our last record for it. If another follows that one, the attempt is no longer ours.
        self.findings = list(bundle.findings)
        self.links: list[str] = []
        attempt = run.session.ledger.history.attempt(bundle.claim)
        outbox, work = outbox_of(run, bundle), finished_work(run, bundle, self._warn)
        self.work = replace(work, description=outbox.description, is_resumed=bool(attempt and attempt.prepared))
        self.outputs = [each for each in run.outputs if isinstance(each, RunOutput) and each.has_work(self.work)]
        sent = sent_so_far(run.session.ledger.history, bundle.claim)
        self.outbox = OutboxDelivery(outbox, self.work, sent, self.findings)
        self._lease_until: datetime | None = None
        self._cost = {} if cost_is_booked else cost_of(run, bundle)  # It stands in one settle record only.
        self._saved = ""
        self._account = account_of(bundle.work.ending, run.session.site.env.secrets) if run.job.is_agent else None
        self._needs_checks = False

    @property
    def has_arrived(self) -> bool:
        return bool(self.links or self.outbox.sent)

    def name_unsent(self) -> None:
        if names := [file.name for _, file in self.outbox.outbox.to_send]:
            self._warn(f"{counted(len(names), 'file')} of the outbox could not be sent: {', '.join(names[:20])}.")

    def _warn(self, sentence: str) -> None:
        log.warning("%s", sentence)
        self.findings.append(Finding("warning", Status.OK, sentence))

    def prepare(self) -> bool:
        """Puts into the ledger all that another runner needs to finish the delivery."""
        bundle, ending = self.bundle, self.bundle.work.ending
        prepared = new_record(
            "prepared", self.run.session.site.now(), **self._about(), cause=ending.cause, summary=ending.summary,
            remedy=ending.remedy, retry_at=ending.retry_at, result=str(ending.result or ""),
            changed=bundle.work.changed, state=list(bundle.state),
        )  # fmt: skip
        return self.hold(prepared, stored_bundle.files_for(self.run.ticket, bundle, self.run.session.site.env.secrets))

    def hold(self, prepared: Record, files: Mapping[str, bytes | None], **news: Any) -> bool:
        """Records `prepared` with a new lease, unless the attempt has passed to another runner."""
        site = self.run.session.site
        lasting: Any = {name: value for name, value in prepared.items() if name not in _NEWS}
        renewed = lasting | new_record("prepared", site.now(), lease_until=site.now() + PUBLISH_LEASE, **news)

        def plan(history: History) -> LedgerWrite:
            live = history.live(site.now())
            free = self._is_ours(history) and (live is None or live.id == self.bundle.claim)
            return LedgerWrite([renewed] if free else [], files)

        if not self._write(plan):
            return False
        self.held_by, self._lease_until = renewed["id"], time_of(renewed, "lease_until")
        return True

    def _write(self, plan: Callable[[History], LedgerWrite]) -> Sequence[Record]:
        run, session = self.run, self.run.session
        own = [run.claim, *(each for each in session.ledger.history.records if each.get("claim") == run.claim["id"])]
        try:
            return session.ledger.update(plan).records
        except _LedgerGone:
            from watchclock.run.first_claim import claim_again

            is_prepared = any(record["type"] == "prepared" for record in own)
            files = stored_bundle.files_for(run.ticket, self.bundle, session.site.env.secrets) if is_prepared else {}
            claim_again(session, own, files)
            return session.ledger.update(plan).records

    def _keep_lease(self) -> None:
        """A runner that has stalled finds out here that it must send no more."""
        if self._lease_until and self._lease_until - self.run.session.site.now() < PUBLISH_LEASE / 2:
            self._progress()

    def _record_sent(self, name: str, sent: Sent) -> None:
        self._progress(sent={name: sent.link})

    def _progress(self, **news: Any) -> None:
        attempt = self.run.session.ledger.history.attempt(self.bundle.claim)
        if not (attempt and attempt.prepared and self.hold(attempt.prepared, {}, **news, **self.work.memory.news())):
            raise _TakenOver
        self.work.memory.recorded()

    def repeated(self) -> Verdict | None:
        """The verdict for work that people have been given before. Nothing of it goes out."""
        why = None if self.outbox.sent else next(filter(None, (each.repeats(self.work) for each in self.outputs)), None)
        if not why:
            return None
        self.name_unsent()
        return Verdict(Outcome.EMPTY, why)

    def finish(self) -> Verdict:
        """Delivers the outputs and runs the remote checks. Any of it can be repeated."""
        if failure := self._deliver(after_checks=False):
            return failure
        if self.outbox.repeats and not self.has_arrived:
            return Verdict(Outcome.EMPTY, " ".join(self.outbox.repeats.values())[:1500])
        self.look(self.run.remote_checks)
        verdict = judge(self.run.job, self.bundle.work, self.findings, can_look_again=True)
        # What has arrived stays there: doing the work again would only add a second copy.
        if self.has_arrived and verdict.outcome is Outcome.FAILED:
            return replace(verdict, unfinished=True)
        return self.confirmed(verdict)

    def look(self, checks: Sequence[Check], *, patient: bool = True) -> None:
        context = self.run.context(self.bundle.work.ending.result, patient=patient)
        self.findings += run_checks(checks, replace(context, commands=self.bundle.commands))

    def confirmed(self, verdict: Verdict) -> Verdict:
        """Delivers the outputs that wait for the checks, if those held."""
        return (verdict.outcome is Outcome.DELIVERED and self._deliver(after_checks=True)) or verdict

    def _deliver(self, *, after_checks: bool) -> Verdict | None:
        """Gives a verdict if the delivery ends here."""
        try:
            if not after_checks:
                self.outbox.confirm()
                if repeated := self.repeated():
                    return repeated
            for output in self.outputs:
                if output.waits_for_checks == after_checks and (link := output.deliver(self.work)):
                    self.links.append(link)
                    self.findings.append(Finding("publish", Status.OK, f"Published {link}", {"url": link}))
            if not after_checks:
                self.outbox.send(self._keep_lease, self._record_sent, published=bool(self.links))
        except _TakenOver:
            return SUPERSEDED
        except NeedsChecks as waiting:
            self._needs_checks = True
            return Verdict(Outcome.WAITING, waiting.fault, remedy=waiting.remedy)
        except WatchclockError as error:
            final = isinstance(error, PublishError) and error.final and not self.has_arrived
            self.findings.append(Finding("publish", Status.FAILED, error.fault, remedy=error.remedy))
            return Verdict(Outcome.FAILED, error.fault, Cause.PUBLISH_FAILED, error.remedy, unfinished=not final)
        return None

    def record(self, verdict: Verdict, *, refused: bool = False) -> TickResult:
        session, now, ending = self.run.session, self.run.session.site.now(), self.bundle.work.ending
        state = self._unfinished_state(verdict)
        files = self._files_to_keep(verdict) | {unfinished_path(path): data for path, data in state.items()}
        verdict = verdict if verdict is SUPERSEDED else with_left_out(verdict, self.findings)
        about: dict[str, Any] = self._about() | {"links": [*self.links, *filter(None, self.outbox.sent.values())]}
        about |= {"sent": self.outbox.sent if verdict.unfinished else {}, **self.work.memory.news()}
        if verdict.outcome in GOOD:
            verdict, about["left_open"] = self.with_left_open(verdict), [item.id for item in self._left_open()]
        if verdict.outcome in GOOD and (source := self.run.source) and source.keeps_notes:
            files |= notes_after(session, self.run.job, self.run.claim["slot"], source, self.run.items)

        # The first wait for checks costs no attempt and no delay. One on a branch that never rests must end.
        is_free = self._needs_checks and "rechecks" not in self.run.claim
        retry_at = now + timedelta(seconds=1) if self._needs_checks else ending.retry_at

        def plan(history: History) -> LedgerWrite:
            if not self._is_ours(history):
                late = new_record("settle", now, **about, outcome=Outcome.FAILED, cause=Cause.LOST, superseded=True)
                return LedgerWrite([late] if self.run.workplace else [])
            settle = new_record(
                "settle", now, **about, outcome=verdict.outcome, cause=verdict.cause, summary=verdict.summary,
                remedy=verdict.remedy, detail=ending.result.reason if ending.result else None,
                retry_at=retry_at, saved=self._saved, refused=refused or None, recheck=self._needs_checks or None,
                uses_attempt=(verdict.uses_attempt and not is_free) or None, unfinished=verdict.unfinished or None,
                state=list(state), findings=self._recorded_findings(), account=self._account if self._cost else None,
                not_counted=self._not_counted(), counted=self._counted(verdict),
            )  # fmt: skip
            after = History([*history.records, settle])
            stale = stored_bundle.no_longer_needed(after, self.bundle.claim)
            return LedgerWrite([settle, *self._breaker_pause(after)], files | stale)

        written = self._write(plan)
        if verdict.outcome is not Outcome.DELIVERED:
            from watchclock.run.replying import tell_ending

            tell_ending(session, self.bundle.claim)
        return self.result(verdict if written and not written[0].get("superseded") else SUPERSEDED)

    def _left_open(self) -> list[Item]:
        return self.outbox.unanswered(self.run.items) if answers_items(self.run.outputs) else []

    def with_left_open(self, verdict: Verdict) -> Verdict:
        if not (names := ", ".join(f"#{item.issue}" for item in self._left_open())):
            return verdict
        self._warn(f"{names} got nothing, which uses an attempt.")
        remedy = "Say in the task that each item must get a comment or an edit."
        done = "Some items got a comment or an edit." if self.outbox.sent else verdict.summary
        return replace(verdict, summary=f"{done} But {names} got nothing.", remedy=remedy)

    def _files_to_keep(self, verdict: Verdict) -> dict[str, bytes | None]:
        """The state of a good run, or the changes of one that did not deliver them."""
        bundle, name = self.bundle, patch_file(self.bundle.claim)
        if verdict.outcome in GOOD:
            return {
                **bundle.state,
                **dict.fromkeys([*map(waiting_path, bundle.state), *map(unfinished_path, bundle.state)]),
            }
        patch = bundle.patch or (b"" if verdict.unfinished else bundle.unpublished)
        if self.links or not patch or not (command := self.run.session.ledger.show_command(name)):
            return {}
        self._saved = f"The changes are saved: `{command} | git apply --3way`."
        return {name: patch}

    def _unfinished_state(self, verdict: Verdict) -> Mapping[str, bytes]:
        return self.bundle.state if self.run.job.is_agent and is_half_done(verdict.outcome, verdict.cause) else {}

    def _recorded_findings(self) -> list[RecordedFinding]:
        """A few, for `show`. Those that failed come first."""
        secrets = self.run.session.site.env.secrets
        findings = sorted(self.findings, key=lambda each: each.status is Status.OK)
        return [
            RecordedFinding(
                check=each.check[:40], status=each.status.value, summary=one_line(each.summary, 200, secrets)
            )
            for each in findings[:_RECORDED_FINDINGS]
        ]

    def _about(self) -> dict[str, Any]:
        own = {"claim": self.bundle.claim, "slot": self.run.claim["slot"], "also_done": list(self.bundle.also_done)}
        return own | self._cost

    def _is_ours(self, history: History) -> bool:
        attempt = history.attempt(self.bundle.claim)
        if not history.attempts:
            raise _LedgerGone(f"The ledger of {self.run.job.name} was deleted during the run.", "Find what deletes it.")
        if attempt is None or attempt.last["id"] != self.held_by:
            return False
        return bool(attempt.prepared) or attempt.is_unfinished or stored_bundle.takes_a_bundle(history, attempt)

    def _counted(self, verdict: Verdict) -> list[str]:
        """The links and commits that the checks took for this run's. A retry answers for them too."""
        found = (each for finding in leaves_of(self.findings) for each in found_in(finding))
        names = list(dict.fromkeys(each.get("url") or each["sha"] for each in found))
        # After a good run only the report reads them, and it has the published links already.
        return [name for name in names if name not in self.links][:5] if verdict.outcome in GOOD else names

    def _not_counted(self) -> list[str]:
        """The links of what a failed check saw and turned down."""
        failed = (finding for finding in leaves_of(self.findings) if finding.status is Status.FAILED)
        return [miss["url"] for finding in failed for miss in finding.evidence.get("near_misses", ()) if "url" in miss]

    def _breaker_pause(self, history: History) -> Sequence[Record]:
        run = self.run
        skip = None if "breaker" in history.pauses else breaker(run.job, history, run.claim["slot"])
        return [new_record("pause", run.session.site.now(), why=skip.why, note=skip.sentence)] if skip else []

    def result(self, verdict: Verdict) -> TickResult:
        run, said = self.run, self.bundle.work.ending.result
        reason = f" Its reason: {said.reason}" if said and said.reason and verdict.outcome is Outcome.STOPPED else ""
        return replace(
            run.result(verdict.summary + reason),
            outcome=verdict.outcome,
            cause=verdict.cause,
            cost_usd=self._cost.get("cost_usd"),
            findings=tuple(self.findings),
            account=self._account,
            remedy=f"{verdict.remedy} {'' if verdict is SUPERSEDED else self._saved}".strip(),
        )
