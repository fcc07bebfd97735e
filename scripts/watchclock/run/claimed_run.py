"""A claimed run: its ticket, with the job bound to it. Work, the stop hook, settle and recovery all use this."""

import tempfile
from dataclasses import dataclass, replace
from datetime import datetime
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

from watchclock.base.item import Item, issues_among
from watchclock.base.markers import PastAttempt, RunScope
from watchclock.base.result_line import ResultLine
from watchclock.checks.base import Check, Context
from watchclock.checks.engine import checks_of
from watchclock.job.job_file import Job
from watchclock.ledger.record_types import EarlierAttempt
from watchclock.ledger.records import Record, time_of
from watchclock.outputs.base import Output
from watchclock.outputs.engine import outputs_of
from watchclock.outputs.outbox.folder import VARIABLE
from watchclock.run.session import Session
from watchclock.run.tick_result import TickResult
from watchclock.run.ticket import Ticket
from watchclock.run.workplace import Workplace
from watchclock.sources.base import Source
from watchclock.sources.engine import source_of
from watchclock.system.executor import Executor
from watchclock.system.remotes import get_commit

if TYPE_CHECKING:
    from watchclock.system.sandbox.sandbox import Sandbox


@dataclass
class Run:
    session: Session
    ticket: Ticket
    workplace: Workplace | None = None  # None before the work starts, and on a runner that did not do it.

    def __post_init__(self) -> None:
        self.sandbox: Sandbox | None = None
        if self.session.job.keys.sandbox is not None:  # Before any git of ours meets what the agent wrote.
            from watchclock.run.sandboxing import open_sandbox

            self.sandbox = open_sandbox(self.job, self.session.workspace.git, self.folder)

    @property
    def folder(self) -> Path:
        """The run's private folder on this machine. It exists while the work does."""
        if self.workplace:
            return self.workplace.folder
        env = self.session.site.env
        temp = env.get("RUNNER_TEMP") if env.on_actions else None
        return Path(temp or tempfile.gettempdir()).resolve() / f"watchclock-{self.job.name}-{self.claim['id']}"

    @property
    def claim(self) -> Record:
        return self.ticket.claim

    @property
    def items(self) -> tuple[Item, ...]:
        return self.ticket.items

    @property
    def markers(self) -> tuple[str, ...]:
        return tuple(self.claim.get("work", ()))

    @property
    def here(self) -> Workplace:
        """The workplace, for code that only the working runner reaches."""
        assert self.workplace is not None
        return self.workplace

    @cached_property
    def job(self) -> Job:
        if revises := self.claim.get("revises"):
            items = [Item(item["name"]) for item in revises["items"]]
            job = self.session.bound_job(revises["slot"], time_of(revises), items)
            # A review may only ask why, or ask for what a person has since done.
            return replace(job, keys=job.keys.model_copy(update={"allow_empty": True}))
        return self.session.bound_job(self.claim["slot"], time_of(self.claim), self.items)

    @cached_property
    def executor(self) -> Executor:
        executor = self.session.executor(self.job, self.items, self.markers)
        variables = dict(executor.variables)
        if outbox := self.workplace and self.here.outbox:
            variables[VARIABLE] = str(outbox)
        if not self.job.is_agent:  # An agent has these words in its prompt.
            variables["WATCHCLOCK_ANSWER"] = "\n\n".join(self.ticket.notes)[-30_000:].replace("\0", "")
        return replace(executor, variables=variables, sandbox=self.sandbox)

    @cached_property
    def source(self) -> Source | None:
        return None if "revises" in self.claim else source_of(self.job)

    @cached_property
    def outputs(self) -> list[Output]:
        return [each for each in outputs_of(self.job) if each.in_revisions or "revises" not in self.claim]

    @cached_property
    def checks(self) -> list[Check]:
        """What the remote checks look for arrived with the pull request, so a revision does not make it again."""
        return [check for check in checks_of(self.job) if check.is_local or "revises" not in self.claim]

    @cached_property
    def start_of_pull(self) -> str | None:
        """A revision's checks judge the whole pull request, from this commit on."""
        site, start = self.session.site, self.claim["revises"].get("start") if "revises" in self.claim else None
        return start if start and get_commit(site.git, site.origin, start) else None

    @property
    def check_leaves(self) -> list[Check]:
        return [leaf for check in self.checks for leaf in check.leaves]

    @property
    def remote_checks(self) -> list[Check]:
        return [check for check in self.checks if self._runs_late(check)]

    @property
    def local_checks(self) -> list[Check]:
        return [check for check in self.checks if not self._runs_late(check)]

    def _runs_late(self, check: Check) -> bool:
        """Where the agent delivers by itself, its word is held against what the remote shows."""
        if check.is_local and check.is_hearsay and not self.job.delivers:
            return any(other.proves_delivery and not other.is_local for other in self.checks)
        return not check.is_local

    @property
    def is_checked(self) -> bool:
        """Whether a check can prove the work. Where watchclock delivers, it satisfies the remote ones itself."""
        if "revises" in self.claim:
            return False  # The pull request passed them before it was revised.
        return any(check.proves_delivery for check in (self.local_checks if self.job.delivers else self.checks))

    def result(self, summary: str) -> TickResult:
        """With no verdict yet."""
        names = tuple(item.name for item in self.items)
        return TickResult(self.job.name, self.claim["slot"], summary, items=names, attempt=self.claim.get("attempt"))

    def context(self, result: ResultLine | None, *, patient: bool = True) -> Context:
        session, claim, here, started = self.session, self.claim, self.workplace, time_of(self.claim)
        scope = RunScope(
            job=self.job.name,
            work=self.markers,
            started=started,
            started_epoch=here.started_epoch if here else started.timestamp(),
            base=claim.get("base"),
            branch=claim.get("branch"),
            baseline=(self.start_of_pull or here.baseline) if here else None,
            state=self.job.keys.state,
            issues=tuple(issues_among(self.items)),
            run_id=claim.get("run", {}).get("id"),
            variables=self.executor.variables,
            result=result,
            publishes=self.job.publishes,
            ended=None if here else self._latest_end(),
            earlier=tuple(map(_past_attempt, claim.get("earlier", ()))),
        )
        site = session.site_in(session.workspace) if here or self.job.publishes else session.site
        return Context(site, started, scope, self.job.zone, self.job.values, patient, executor=self.executor)

    def _latest_end(self) -> datetime | None:
        """When the lease ran out or, for a run that outlived it, when the run said that its work was done."""
        if "lease_until" not in self.claim:
            return None
        records, own = self.session.ledger.history.records, self.claim["id"]
        prepared = (record for record in records if record["type"] == "prepared" and record.get("claim") == own)
        return max(time_of(self.claim, "lease_until"), time_of(next(prepared, self.claim)))


def _past_attempt(stored: EarlierAttempt) -> PastAttempt:
    times = time_of(stored, "started"), time_of(stored, "ended")
    return PastAttempt(*times, stored["run_id"] or None, stored["shared"], stored["counted"], stored["not_counted"])
