"""Gathers what the watchers look at. Whatever cannot be read is said, and hides nothing else."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from datetime import UTC, datetime
from pathlib import PurePosixPath

from watchclock.adapters.files import read_text
from watchclock.adapters.github import actions as api
from watchclock.adapters.site import Site
from watchclock.errors import CannotLook, UsageError
from watchclock.features.checks.base import Check, Context
from watchclock.features.checks.engine import parse_checks, parse_named_checks, run_checks
from watchclock.flows.loading import job_files, label_of, load_jobs, read_job
from watchclock.flows.watch_ledgers import Ledgers
from watchclock.rules.config import Config
from watchclock.rules.health import subject_of
from watchclock.rules.job import Job, name_from
from watchclock.rules.watch import standing
from watchclock.rules.watch.facts import DAY, Actions, Pull, Watched, workflow_subject
from watchclock.rules.watch.roster import roster, starts_in
from watchclock.rules.watch.said import Said, blind
from watchclock.rules.watch.state import SUBJECT, WatchState
from watchclock.rules.watch.survey import Scene
from watchclock.rules.watch.workflows import UNRECORDED_WINDOW, runs_claude_ungated
from watchclock.rules.workflow import WORKFLOWS_FOLDER, Workflow, parse_workflow


@dataclass
class Gathering:
    site: Site
    config: Config
    said: list[Said] = field(default_factory=list)
    left_out: list[str] = field(default_factory=list)
    misconfigured: bool = False  # A standing check cannot be read.
    _complete: bool = True
    _readable: set[str] = field(default_factory=set)

    def scene(self, ledgers: Ledgers, state: WatchState) -> Scene:
        workflows = self._workflows()
        everyone = roster(self._jobs(workflows), ledgers.histories, workflows, self.config)
        watched = [each for each in everyone if ledgers.shows(each.name)]
        actions, pulls = self._github(workflows, watched)
        self._standing_checks()
        return Scene(
            watched=watched,
            histories=ledgers.histories if ledgers.whole and not ledgers.damaged else None,
            workflows=workflows,
            shared=self.config.limits,
            actions=actions,
            pulls=pulls,
            committed={each.name: self._committed(each) for each in watched if _is_new(each, state)},
            said=[*ledgers.blind, *self.said],
            readable=frozenset(self._readable),
            complete=self._complete and ledgers.whole,
        )

    def _workflows(self) -> list[Workflow]:
        workflows = []
        for path in sorted((self.site.root / WORKFLOWS_FOLDER).glob("*")):
            if path.suffix not in {".yml", ".yaml"}:
                continue
            label = f"{WORKFLOWS_FOLDER}/{path.name}"
            try:
                workflows.append(parse_workflow(read_text(path, label), label))
            except UsageError as error:
                if not path.is_file() or b"watchclock" not in path.read_bytes().lower():
                    self.left_out.append(f"A workflow that cannot be read: {error.fault}")
                    continue
                self._invalid(workflow_subject(path.name), error)
        return workflows

    def _jobs(self, workflows: Sequence[Workflow]) -> list[Job]:
        """Those in the folder, and those that a workflow reads from elsewhere."""
        site = self.site
        jobs, broken = load_jobs(site, self.config)
        in_folder = {label_of(site, path) for path in job_files(site)}
        named = {file for start in starts_in(workflows) for file in start.files if file.lower().endswith(".md")}
        for file in sorted(named - in_folder):
            if not (site.root / file).is_file():
                continue
            try:
                jobs.append(read_job(site, site.root / file, self.config))
            except UsageError as error:
                broken[file] = error
        for job in jobs:
            try:
                parse_checks(job.document.at("expect"))
            except UsageError as error:
                self._invalid(subject_of(job.name), error)
        for label, fault in broken.items():
            self._invalid(subject_of(name_from(PurePosixPath(label).stem)), fault)
        self._readable.update(subject_of(job.name) for job in jobs)
        return jobs

    def _invalid(self, subject: str, error: UsageError) -> None:
        self._complete = False
        self.said += standing.watch_invalid(subject, error, self.site.now())

    def _committed(self, watched: Watched) -> datetime | None:
        """When the files that give its schedule last changed. In a shallow clone that is later, never earlier."""
        files = [each.source.label for each in watched.workflows if not watched.job.schedule]
        files += [watched.job.label] if watched.defined else []
        stamp = self.site.git.optional("log", "-1", "--format=%ct", "--", *files) if files else None
        return datetime.fromtimestamp(int(stamp), UTC) if stamp else None

    def _github(
        self, workflows: Sequence[Workflow], watched: Sequence[Watched]
    ) -> tuple[Actions | None, list[Pull] | None]:
        site = self.site
        if not site.has_github:
            missing = "GITHUB_REPOSITORY" if site.env.token else "GITHUB_TOKEN"
            self.left_out.append(f"Workflows, their runs and pull requests: there is no GitHub without {missing}.")
            return None, None
        actions = pulls = None
        try:
            actions = self._actions(workflows)
        except CannotLook as error:
            self.said.append(blind(SUBJECT, "workflows", error))
        if watched:
            try:
                pulls = api.open_pulls(site.github)
            except CannotLook as error:
                self.said.append(blind(SUBJECT, "pull-requests", error))
        return actions, pulls

    def _actions(self, workflows: Sequence[Workflow]) -> Actions:
        window = UNRECORDED_WINDOW if any(map(runs_claude_ungated, workflows)) else DAY
        actions = api.read_actions(self.site.github, self.site.now() - window)
        if len(actions.runs) >= api.RECENT_RUNS:
            self.left_out.append(f"Finished workflow runs older than the newest {api.RECENT_RUNS}.")
        if actions.is_public and any(workflow.crons for workflow in workflows):
            return replace(actions, last_commit=self._last_commit())
        return actions

    def _last_commit(self) -> datetime | None:
        """GitHub knows best, since a clone can be behind. Failing that, the clone will do."""
        try:
            return api.last_commit(self.site.github)
        except CannotLook:
            stamp = self.site.git.optional("log", "-1", "--format=%ct")
            return datetime.fromtimestamp(int(stamp), UTC) if stamp else None

    def _standing_checks(self) -> None:
        named, now = self._checks(), self.site.now()
        findings = iter(run_checks([c for checks in named.values() for c in checks], Context(self.site, patient=False)))
        for name, checks in named.items():
            followed = {name_from(job) for check in checks if (job := getattr(check, "job", None))}
            self.said += standing.watch_check(name, [next(findings) for _ in checks], followed, now)
            self._readable.add(standing.check_subject(name))

    def _checks(self) -> dict[str, list[Check]]:
        section, named = self.config.watch, dict[str, list[Check]]()
        for name, value in (section.value or {}).items():
            try:
                named |= parse_named_checks(replace(section, value={name: value}))
            except UsageError as error:
                self.misconfigured = True
                self.said += standing.watch_invalid(standing.check_subject(name), error, self.site.now())
        return named


def _is_new(watched: Watched, state: WatchState) -> bool:
    sight = state.sights.get(watched.name)
    return bool(watched.schedules) and (sight is None or sight.schedule != watched.schedule_text)
