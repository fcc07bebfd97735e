"""The part of settling that any runner can do from the ledger: publish, look at the remote, and record."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

from watchclock.base.errors import PublishError, WatchclockError
from watchclock.base.finding import Finding, Status
from watchclock.base.outcomes import GOOD, Cause, Outcome
from watchclock.base.schema import filled
from watchclock.checks.engine import run_checks
from watchclock.job.keys import Publish
from watchclock.ledger.decision import breaker
from watchclock.ledger.history import History
from watchclock.ledger.ledger import LedgerWrite, patch_file
from watchclock.ledger.records import Record, new_record
from watchclock.outputs.deliver import publish
from watchclock.outputs.parcel import Parcel
from watchclock.run.evidence import check_context, items_of, remote_checks, values_of
from watchclock.run.frozen import Run
from watchclock.run.recheck import recheck
from watchclock.run.session import Session
from watchclock.run.tick_result import TickResult
from watchclock.run.verdict import Verdict, Work, judge
from watchclock.sources.engine import stamp
from watchclock.system.branches import Edits
from watchclock.system.files import replace_file

SUPERSEDED = Verdict(
    Outcome.FAILED,
    "This run outlived its lease and another took the job over, so nothing of it is published.",
    Cause.LOST,
    "Raise `limits.timeout` if the work needs longer.",
)


@dataclass
class Delivery:
    """One attempt on its way to a verdict."""

    session: Session
    claim: Record
    held_by: str  # The id of our last record for it. If another follows that one, the attempt is no longer ours.
    work: Work
    run: Run | None = None  # None on a runner that did not do the work.
    patch: bytes = b""
    state: Mapping[str, bytes | None] = field(default_factory=dict)  # What the ledger gets on delivery.
    findings: list[Finding] = field(default_factory=list)
    facts: dict[str, Any] = field(default_factory=dict)  # More fields for the record: the cost, the links.

    def is_ours(self, history: History) -> bool:
        attempt = history.attempt(self.claim["id"])
        return attempt is not None and attempt.last["id"] == self.held_by

    def hold(self, prepared: Record, files: Mapping[str, bytes | None]) -> bool:
        """Renews the lease by recording `prepared`, unless the attempt has passed to another runner."""

        def plan(history: History) -> LedgerWrite:
            live = history.live(self.session.site.now())
            free = self.is_ours(history) and (live is None or live.id == self.claim["id"])
            return LedgerWrite([prepared] if free else [], files)

        if not self.session.ledger.update(plan).records:
            return False
        self.held_by = prepared["id"]
        return True

    def finish(self) -> Verdict:
        """Publishes, runs the remote checks and stamps the table. Any of it can be repeated."""
        session, job = self.session, self.session.job
        try:
            if job.keys.publish and self.patch:
                self._publish(filled(job.keys.publish, values_of(session, self.claim, self.run)), self.patch)
        except PublishError as error:
            return self._unpublished(error)
        context = check_context(session, self.claim, self.run, self.work.ending.result)
        self.findings += run_checks(remote_checks(session), context)
        verdict = judge(job, self.work, self.findings, can_look_again=True)
        if not self.patch:
            return self.stamped(verdict)
        # What has been published stays published: doing the work again would only add a second copy.
        return replace(verdict, unfinished=True) if verdict.outcome is Outcome.FAILED else verdict

    def stamped(self, verdict: Verdict) -> Verdict:
        """Marks delivered rows in the table, where there are no other changes for the stamp to travel with."""
        try:
            if verdict.outcome is Outcome.DELIVERED and self.stamps():
                self._stamp()
        except PublishError as error:
            return self._unpublished(error)
        return verdict

    def _unpublished(self, error: PublishError) -> Verdict:
        self.findings.append(Finding("publish", Status.FAILED, error.fault, remedy=error.remedy))
        return Verdict(Outcome.FAILED, error.fault, Cause.PUBLISH_FAILED, error.remedy, unfinished=not error.final)

    def stamps(self) -> Edits:
        job = self.session.job
        table = filled(job.keys.when.table, values_of(self.session, self.claim, self.run)) if job.keys.when else None
        if table is None or table.done is None or table.recurring:
            return {}
        ids = [item["id"] for item in self.claim.get("items", ())]
        if self.work.ending.leaves_undone(len(ids)):
            return {}
        return {table.path: stamp(table, ids, self.session.site.now(), job.zone)}

    def _stamp(self) -> None:
        session, options = self.session, self.session.job.keys.publish
        if options or session.site.env.on_actions:
            options = options or Publish.model_validate({"as": "push"})
            self._publish(filled(options, values_of(session, self.claim, self.run)), b"")
            return
        try:
            for path, edit in self.stamps().items():
                place = (self.session.workspace.root / path).resolve()
                replace_file(place, edit(place.read_bytes()))
        except (OSError, WatchclockError) as error:
            raise PublishError(
                f"The table could not be stamped: {error}", "Mend it; a later tick tries again."
            ) from None

    def _publish(self, options: Publish, patch: bytes) -> None:
        session, claim = self.session, self.claim
        if session.branches is None or "base" not in claim or "branch" not in claim:
            raise PublishError("There is no remote branch to publish to.", "Check out a branch that `origin` has.")
        parcel = Parcel(
            job=session.job.name,
            slot=claim["slot"],
            options=options,
            work=claim["work"],
            items=items_of(claim, self.run),
            base=claim["base"],
            branch=claim["branch"],
            by_agent=session.job.is_agent,
            patch=patch,
            complete=not self.work.ending.leaves_undone(len(claim.get("items", ()))),
            edits=self.stamps(),
            last_words=self.work.ending.last_words if session.job.is_agent else "",
            run_url=claim.get("run", {}).get("url", ""),
        )
        link = publish(session.site, session.branches, parcel, recheck(session, claim, self.run, parcel, self.work))
        self.facts["links"] = [link]
        self.findings.append(Finding("publish", Status.OK, f"Published {link}", {"url": link}))

    def record(self, verdict: Verdict) -> TickResult:
        session, now = self.session, self.session.site.now()
        ending, good = self.work.ending, verdict.outcome in GOOD
        files = dict(self.state) if good else {}
        if self.patch and not good and not self.facts.get("links") and (place := self._saved_at()):
            files[patch_file(self.claim["id"])] = self.patch
            self.facts["saved"] = f"The changes are saved: `{place} | git apply --3way`."
        about = {"claim": self.claim["id"], "slot": self.claim["slot"], **self.facts}

        def plan(history: History) -> LedgerWrite:
            if not self.is_ours(history):
                late: dict[str, Any] = {
                    "outcome": Outcome.FAILED,
                    "cause": Cause.LOST,
                    "superseded": True,
                    "saved": None,
                }
                return LedgerWrite([new_record("settle", now, **about | late)] if self.run else [])
            settle = new_record(
                "settle", now, **about, outcome=verdict.outcome, cause=verdict.cause, summary=verdict.summary,
                remedy=verdict.remedy, retry_at=ending.retry_at, detail=ending.result.reason if ending.result else None,
                uses_attempt=verdict.uses_attempt or None, unfinished=verdict.unfinished or None,
                not_counted=self._not_counted(),
            )  # fmt: skip
            return LedgerWrite([settle, *self._tripped(History([*history.records, settle]))], files)

        written = session.ledger.update(plan).records
        return self.result(verdict if written and not written[0].get("superseded") else SUPERSEDED)

    def _not_counted(self) -> list[str]:
        """The links of what a failed check saw and turned down."""
        failed = (finding for finding in self.findings if finding.status is Status.FAILED)
        return [miss["url"] for finding in failed for miss in finding.evidence.get("near_misses", ()) if "url" in miss]

    def _saved_at(self) -> str:
        return self.session.ledger.show_command(patch_file(self.claim["id"]))

    def _tripped(self, history: History) -> Sequence[Record]:
        skip = None if "breaker" in history.pauses else breaker(self.session.job, history, self.claim["slot"])
        return [new_record("pause", self.session.site.now(), why=skip.why, note=skip.sentence)] if skip else []

    def result(self, verdict: Verdict) -> TickResult:
        said = self.work.ending.result
        reason = f" Its reason: {said.reason}" if said and said.reason and verdict.outcome is Outcome.STOPPED else ""
        saved = self.facts.get("saved", "") if verdict is not SUPERSEDED else ""
        return TickResult(
            job=self.session.job.name,
            slot=self.claim["slot"],
            summary=verdict.summary + reason,
            items=tuple(item.name for item in items_of(self.claim, self.run)),
            attempt=self.claim.get("attempt"),
            outcome=verdict.outcome,
            cause=verdict.cause,
            cost_usd=self.facts.get("cost_usd"),
            findings=tuple(self.findings),
            remedy=f"{verdict.remedy} {saved}".strip(),
        )
