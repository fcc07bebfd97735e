"""Gathers what the watchers look at. Whatever cannot be read is said, and hides nothing else."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from datetime import UTC, datetime

from watchclock.alerts.findings import check_subject
from watchclock.alerts.resuming import resumes
from watchclock.base.errors import CannotLook, UsageError
from watchclock.checks.base import Check, Context
from watchclock.checks.engine import checks_of, parse_named_checks, run_checks
from watchclock.checks.file_versions import commit_at
from watchclock.job.config import Config
from watchclock.ledger.health import subject_of
from watchclock.ledger.proposals import Fate, proposals_of
from watchclock.ledger.record_types import Proposal
from watchclock.ledger.watch_state import SUBJECT, WatchState
from watchclock.outputs.fates import changed_fates
from watchclock.system.github.client import Json
from watchclock.system.site import Site
from watchclock.watch import actions_api as api
from watchclock.watch import standing_checks
from watchclock.watch.definitions import Definitions
from watchclock.watch.facts import DAY, ActionsFacts, OpenPull, WatchedJob, workflow_subject
from watchclock.watch.findings import Said, cannot_read
from watchclock.watch.ledgers import Ledgers
from watchclock.watch.lost_ledgers import with_losses
from watchclock.watch.rejections import could_all_be_rejected
from watchclock.watch.roster import roster
from watchclock.watch.survey import REMEMBERED, WatchFacts
from watchclock.watch.workflows import UNRECORDED_WINDOW, runs_claude_ungated
from watchclock.workflow.workflow_file import Workflow


@dataclass
class Gathering:
    site: Site
    config: Config
    only_reads: bool = False  # For `status` and `report`. No standing check is run, since one may run a command.
    git_only: bool = False  # No request about workflows, and no further fetch.
    everyone: list[WatchedJob] = field(default_factory=list)  # Also those whose ledger cannot be read.
    said: list[Said] = field(default_factory=list)
    left_out: list[str] = field(default_factory=list)
    misconfigured: bool = False  # A standing check cannot be read.
    _complete: bool = True
    _readable: set[str] = field(default_factory=set)

    def facts(self, ledgers: Ledgers, state: WatchState, defined: Definitions) -> WatchFacts:
        self._report_unreadable(defined)
        workflows = defined.workflows
        self.everyone = roster(defined.jobs, ledgers.histories, workflows, self.config)
        watched = self._with_resumes([each for each in self.everyone if ledgers.shows(each.name)])
        watched = with_losses(self.site, ledgers, watched, self.left_out, no_fetch=self.git_only)
        actions, pulls = self._github(workflows, watched)
        if not self.only_reads:
            self._standing_checks()
        elif self.config.watch.value:
            self.left_out.append("Standing checks: `watchclock watch` runs them.")
        return WatchFacts(
            watched=watched,
            histories=ledgers.histories if ledgers.whole and not ledgers.damaged else None,
            workflows=workflows,
            shared=self.config.limits,
            actions=actions,
            pulls=pulls,
            fates=self._fates(watched),
            committed={each.name: self._committed(each) for each in watched if _is_new(each, state)},
            said=[*ledgers.unreadable, *self.said],
            readable=frozenset(self._readable),
            complete=self._complete and ledgers.whole,
            switched_off=self.site.env.flag("WATCHCLOCK_PAUSED"),
        )

    def _fates(self, watched: Sequence[WatchedJob]) -> dict[str, Sequence[Proposal]]:
        """A round asks GitHub only about a job whose last proposals could all be rejected. `status` shows them all."""
        fates: dict[str, Sequence[Proposal]] = {}
        lists: dict[str, list[Json]] = {}
        for each in watched:
            known = proposals_of(each.history)
            must_ask = self.site.has_github and (self.only_reads or could_all_be_rejected(known))
            if self.only_reads and not must_ask and any(proposal["fate"] == Fate.OPEN for proposal in known):
                self.left_out.append(
                    "What people have accepted or rejected since a job's last run: that needs a token."
                )
            try:
                fates[each.name] = (
                    changed_fates(self.site.github, known, lists, thorough=self.only_reads) if must_ask else []
                )
            except CannotLook as error:
                self.left_out.append(f"The state of the proposals of {each.name}: {error.fault}")
        return fates

    def _with_resumes(self, watched: list[WatchedJob]) -> list[WatchedJob]:
        """A job whose pause issue a person has closed runs at its next tick, so it is not paused."""
        try:
            lacking = resumes(self.site, self.config, {each.name: each.history for each in watched})
        except CannotLook as error:
            self.left_out.append(f"Whether a paused job's issue was closed: {error.fault}")
            return watched
        return [
            replace(each, history=each.history.of([*each.history.records, lacking[each.name]]), resuming=True)
            if each.name in lacking
            else each
            for each in watched
        ]

    def _report_unreadable(self, defined: Definitions) -> None:
        for path, fault in defined.broken_workflows.items():
            if path.is_file() and b"watchclock" in path.read_bytes().lower():
                self._invalid(workflow_subject(path.name), fault)
            else:
                self.left_out.append(f"A workflow that cannot be read: {fault.fault}")
        for job in defined.jobs:
            try:
                checks_of(job)
            except UsageError as error:
                self._invalid(subject_of(job.name), error)
        for name, fault in defined.broken_jobs:
            self._invalid(subject_of(name), fault)
        self._readable.update(subject_of(job.name) for job in defined.jobs)

    def _invalid(self, subject: str, error: UsageError) -> None:
        self._complete = False
        self.said += standing_checks.watch_invalid(subject, error, self.site.now())

    def _committed(self, watched: WatchedJob) -> datetime | None:
        """When the files that give its schedule last changed on this branch. It may be too late, never too early."""
        if not (watched.history.records or self.git_only) and self.site.git.is_shallow():
            with suppress(CannotLook):  # This deepens the clone, in which every file seems as new as its last commit.
                commit_at(self.site, self.site.now() - REMEMBERED)
        files = [each.source.label for each in watched.workflows if not watched.job.schedule]
        files += [watched.job.label] if watched.defined else []
        return self._last_change(*files) if files else None

    def _github(
        self, workflows: Sequence[Workflow], watched: Sequence[WatchedJob]
    ) -> tuple[ActionsFacts | None, list[OpenPull] | None]:
        site = self.site
        if self.git_only:
            self.left_out.append("Workflows, their runs and old pull requests: `watchclock watch` looks at those.")
            return None, None
        if not site.has_github:
            missing = "GITHUB_REPOSITORY" if site.env.token else "GITHUB_TOKEN"
            self.left_out.append(f"Workflows, their runs and pull requests: there is no GitHub without {missing}.")
            return None, None
        actions = pulls = None
        try:
            actions = self._actions(workflows)
        except CannotLook as error:
            self.said.append(cannot_read(SUBJECT, "workflows", error))
        if watched:
            try:
                pulls = api.open_pulls(site.github)
            except CannotLook as error:
                self.said.append(cannot_read(SUBJECT, "pull-requests", error))
        return actions, pulls

    def _actions(self, workflows: Sequence[Workflow]) -> ActionsFacts:
        window = UNRECORDED_WINDOW if any(map(runs_claude_ungated, workflows)) else DAY
        actions, no_runs = api.read_actions(self.site.github, self.site.now() - window)
        if no_runs:
            self.said.append(cannot_read(SUBJECT, "runs", no_runs))
        if len(actions.runs) >= api.RECENT_RUNS:
            self.left_out.append(f"Finished workflow runs older than the newest {api.RECENT_RUNS}.")
        if actions.is_public and any(workflow.crons for workflow in workflows):
            return replace(actions, last_commit=self._last_commit())
        return actions

    def _last_commit(self) -> datetime | None:
        """GitHub knows best, since a clone can be behind. Failing that, the clone will do."""
        with suppress(CannotLook):
            if moment := api.last_commit(self.site.github):
                return moment
        return self._last_change()

    def _last_change(self, *files: str) -> datetime | None:
        stamp = self.site.git.optional("log", "-1", "--first-parent", "--format=%ct", "--", *files)
        return datetime.fromtimestamp(int(stamp), UTC) if stamp else None

    def _standing_checks(self) -> None:
        named, now = self._checks(), self.site.now()
        values = {"date": str(now.date()), **({"repository": self.site.repository} if self.site.repository else {})}
        context = Context(self.site, values=values, patient=False)
        findings = iter(run_checks([check for checks in named.values() for check in checks], context))
        for name, checks in named.items():
            self.said += standing_checks.watch_check(name, [next(findings) for _ in checks], checks, now)
            self._readable.add(check_subject(name))

    def _checks(self) -> dict[str, list[Check]]:
        section, named = self.config.watch, dict[str, list[Check]]()
        for name, value in (section.value or {}).items():
            try:
                named |= parse_named_checks(replace(section, value={name: value}))
            except UsageError as error:
                self.misconfigured = True
                self.said += standing_checks.watch_invalid(check_subject(name), error, self.site.now())
        return named


def _is_new(watched: WatchedJob, state: WatchState) -> bool:
    sight = state.sights.get(watched.name)
    return bool(watched.schedules) and (sight is None or sight.schedule != watched.schedule_text)
