"""Finds what doctor looks at: each job with the workflow steps that serve it, and watchclock's other workflows."""

import contextlib
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

from watchclock.base.errors import UsageError
from watchclock.base.finding import Finding, Status
from watchclock.checks.engine import checks_of
from watchclock.job.config import CONFIG_PATHS, JOBS_FOLDER, Config, parse_config
from watchclock.job.job_file import Job, name_from, parse_job
from watchclock.job.loading import find_job, label_of, load_config, load_jobs, read_job
from watchclock.lint.claude_step import ClaudeStep, gh_token, is_job_token
from watchclock.lint.ticket_rules import gate_of
from watchclock.outputs.base import Output
from watchclock.outputs.engine import outputs_of
from watchclock.report.doctor.findings import failed, from_error
from watchclock.run.opening import step_name
from watchclock.sources.base import Source
from watchclock.sources.engine import source_of
from watchclock.system.files import read_text
from watchclock.system.site import Site
from watchclock.workflow.job_steps import JobStep, starts_in
from watchclock.workflow.workflow_file import WORKFLOWS_FOLDER, Step, Workflow, parse_workflow


@dataclass(frozen=True)
class Subject:
    """A job, or a workflow that uses watchclock and starts none."""

    name: str
    job: Job | None
    steps: Sequence[ClaudeStep]  # Empty for a job that no workflow starts: this machine runs it.

    @property
    def workflows(self) -> list[Workflow]:
        return list({use.workflow.source.label: use.workflow for use in self.steps}.values())

    @cached_property
    def outputs(self) -> list[Output]:
        return outputs_of(self.job) if self.job else []

    @cached_property
    def source(self) -> Source | None:
        return source_of(self.job) if self.job else None

    @property
    def permissions(self) -> dict[str, str]:
        """What its source must read and its outputs must write, each with what fails without it."""
        parts = [*([self.source.permissions] if self.source else ()), *(each.permissions for each in self.outputs)]
        return {scope: effect for part in parts for scope, effect in part.items()}

    @property
    def has_job_token(self) -> bool:
        """Whether it delivers with the token that Actions makes for a run."""
        given = (use.input("github_token") or gh_token(use.step) for use in self.steps if use.step.watchclock)
        return bool(self.steps) and all(not token or is_job_token(token) for token in given)

    def runs_here(self, site: Site) -> bool:
        """Whether doctor has the machine and the token that the job will have."""
        return not self.steps or any(is_running(site, use) for use in self.steps)

    def input(self, name: str) -> str:
        return next(filter(None, (use.input(name).strip() for use in self.steps)), "")

    def is_given(self, site: Site, variable: str, name: str = "") -> bool:
        """Whether its runs have this variable, which the input `name` sets."""
        in_workflow = self.input(name) or any(use.step.env.get(variable) for use in self.steps)
        return bool(in_workflow or (self.runs_here(site) and site.env.get(variable)))


def is_running(site: Site, use: ClaudeStep) -> bool:
    """Whether doctor was started inside this step's job."""
    here = site.env.workflow_file, site.env.get("GITHUB_JOB")
    return site.env.on_actions and here == (use.workflow.file_name, use.parent.id)


def _prompt_of(start: JobStep) -> str:
    return "" if start.step.job else start.step.input("prompt")


def _inline_name(start: JobStep) -> str:
    return start.given_name or f"{start.workflow.file_name.rpartition('.')[0]}-{start.within.id}"


class Subjects:
    """One file that does not load hides no other."""

    def __init__(self, site: Site, wanted: Sequence[str]) -> None:
        self._site = site
        self.faults: list[Finding] = []
        self.config = self._config()
        self._workflows = self._read_workflows(wanted)
        self._starts = starts_in(self._workflows)
        if wanted:
            found = self._named(wanted)
        elif prompt := site.env.variables.get("WATCHCLOCK_PROMPT", "").strip("\n"):
            here = [start for start in self._starts if not start.step.job and is_running(site, self._uses(start)[0])]
            found = self._inline(prompt, site.env.get("WATCHCLOCK_NAME") or step_name(site), here)
        else:
            found = self._everything()
        self.all = [subject for subject in found if self._is_valid(subject)]
        if not (self.all or self.faults):
            raise UsageError(
                f"There is no job in {JOBS_FOLDER}/, and no workflow uses watchclock.",
                "Write one with `watchclock init`.",
            )

    def read(self, label: str) -> str:
        with contextlib.suppress(UsageError, OSError):
            return read_text(self._site.root / label, label)
        return ""

    def _config(self) -> Config:
        try:
            return load_config(self._site)
        except UsageError as error:
            self.faults.append(from_error("config", error, Status.FAILED, file=CONFIG_PATHS[0]))
            return parse_config()

    def _read_workflows(self, wanted: Sequence[str]) -> list[Workflow]:
        found = []
        for path in sorted((self._site.root / WORKFLOWS_FOLDER).glob("*.y*ml")):
            text = self.read(label := label_of(self._site, path))
            try:
                found.append(parse_workflow(text, label, self.read))
            except UsageError as error:
                if any(word in text for word in wanted or ["watchclock"]):
                    self.faults.append(from_error("workflow", error, Status.FAILED, file=label))
        return found

    def _named(self, wanted: Sequence[str]) -> Iterator[Subject]:
        namesakes = load_jobs(self._site, self.config)[1]
        inline = {name_from(_inline_name(start)): start for start in self._starts if _prompt_of(start)}
        paths = []
        for each in dict.fromkeys(wanted):
            try:
                paths.append(find_job(self._site, each))
            except UsageError:
                if (start := inline.get(name_from(each))) is None:
                    raise
                yield from self._inline(_prompt_of(start), _inline_name(start), [start])
        for path in dict.fromkeys(paths):
            label = label_of(self._site, path)
            with self._loading(label):
                if label in namesakes:
                    raise namesakes[label]
                yield self._of_file(read_job(self._site, path, self.config))

    def _everything(self) -> Iterator[Subject]:
        jobs, broken = load_jobs(self._site, self.config)
        self.faults += [from_error("job", error, Status.FAILED, file=label) for label, error in broken.items()]
        yield from map(self._of_file, jobs)
        seen = {*broken, *(job.label for job in jobs)}
        for start in self._starts:
            if prompt := _prompt_of(start):
                yield from self._inline(prompt, _inline_name(start), [start])
            for file in (file for file in start.files if "${{" not in file):  # It may lie in any folder.
                with self._loading(start.workflow.source.label):
                    path = find_job(self._site, file)
                    if (label := label_of(self._site, path)) not in seen:
                        seen.add(label)
                        yield self._of_file(read_job(self._site, path, self.config))
        for workflow in self._workflows:
            ours = [step for step in workflow.steps if step.watchclock]
            if ours and not starts_in([workflow]):
                yield Subject(workflow.file_name, None, self._in(workflow, ours, None))

    def _of_file(self, job: Job) -> Subject:
        starts = [start for start in self._starts if start.reads(job) or start.step.starts(job.name, job.label)]
        # Only the runner knows which job such a step starts. It may be any that no other step names.
        starts = starts or [
            start
            for start in self._starts
            if not start.step.input("prompt") and all("${{" in file for file in start.files)
        ]
        return Subject(job.name, job, [use for start in starts for use in self._uses(start, job)])

    def _inline(self, prompt: str, name: str, starts: Sequence[JobStep]) -> Iterator[Subject]:
        try:
            job = parse_job(prompt, "prompt", name_from(name), self.config)
        except UsageError as error:
            if "${{" in prompt:
                summary = f"The prompt of {name} holds an expression, so only the runner can read it."
                self.faults.append(Finding("job", Status.UNKNOWN, summary, remedy="Set `doctor: true` on its step."))
            else:
                self.faults.append(failed("job", f"{name}: {error.fault}", error.remedy))
            return
        yield Subject(job.name, job, [use for start in starts for use in self._uses(start, job)])

    def _uses(self, start: JobStep, job: Job | None = None) -> list[ClaudeStep]:
        """The step, those that finish what a gate began, and those that get its ticket."""
        workflow, own = start.workflow, list(start.within.steps)
        later = own[[step is start.step for step in own].index(True) + 1 :] if start.step.watchclock == "gate" else []
        steps = [start.step, *(step for step in later if step.runs_claude or step.watchclock == "settle")]
        steps += [step for each in workflow.jobs for step in each.steps if gate_of(workflow, each, step) is start.step]
        # As for lint, a step that runs Claude by itself starts no job.
        return [use if use.step.watchclock else replace(use, job=None) for use in self._in(workflow, steps, job)]

    def _in(self, workflow: Workflow, steps: Sequence[Step], job: Job | None) -> list[ClaudeStep]:
        others = [each for each in self._workflows if each is not workflow]
        return [
            ClaudeStep(workflow, others, self.read(step.source.label).split("\n"), parent, index, job)
            for parent in workflow.jobs
            for index, step in enumerate(parent.steps)
            if any(step is each for each in steps)
        ]

    def _is_valid(self, subject: Subject) -> bool:
        if subject.job is None:
            return True
        with self._loading(subject.job.label):
            _ = checks_of(subject.job), subject.outputs, subject.source
            return True
        return False

    @contextlib.contextmanager
    def _loading(self, label: str) -> Iterator[None]:
        try:
            yield
        except UsageError as error:
            self.faults.append(from_error("job", error, Status.FAILED, file=label))
