"""`lint`: finds the files, reads each as what it is, and gathers what the rules say."""

import os
import re
from collections.abc import Iterator, Sequence, Set
from contextlib import suppress
from functools import cached_property
from pathlib import Path

from watchclock.agent.settings import typed_settings
from watchclock.base.errors import UsageError
from watchclock.base.finding import Finding
from watchclock.base.words import shown
from watchclock.base.yaml_document import Fragment, load
from watchclock.checks.engine import checks_of, parse_checks
from watchclock.job.config import JOBS_FOLDER, Config, parse_config
from watchclock.job.job_file import Job, parse_job
from watchclock.job.loading import find_job, job_files, label_of, load_config, load_jobs, read_job
from watchclock.lint.claude_step import ClaudeStep
from watchclock.lint.conditions import Route
from watchclock.lint.hazard import Hazard, Ignores, invalid
from watchclock.lint.job_rules import job_hazards, standing_check_hazards
from watchclock.lint.renamed_jobs import RenamedJobs
from watchclock.lint.repository_rules import long_loop, symlinked_claude
from watchclock.lint.ticket_rules import gate_of
from watchclock.lint.workflow_rules import step_hazards
from watchclock.outputs.engine import outputs_of
from watchclock.sources.engine import source_of
from watchclock.system.files import read_text
from watchclock.system.site import Site
from watchclock.workflow.workflow_file import WORKFLOWS_FOLDER, Cron, Step, Workflow, parse_workflow, text_of

MAX_STEPS = 200  # That run Claude or watchclock, in one workflow.

_YAML = {".yml", ".yaml"}
_WORKFLOW_KEY = re.compile(r"""(?im)^["']?(?:on|jobs)["']?:""")
_SETTINGS = ".claude/settings.json"


def lint(site: Site, paths: Sequence[str], ignored: Set[str]) -> tuple[list[Finding], int]:
    """The findings in order of file and line, and how many files were read."""
    files = dict.fromkeys(file for path in paths or [str(site.root)] for file in _files(site, path))
    linter = _Linter(site)
    found = {hazard for file in files for hazard in linter.hazards(file) if hazard.rule not in ignored}
    if named := [path for path in paths if Path(os.path.normpath(site.directory / path)) in linter.not_understood]:
        raise UsageError(
            f"{shown(named[0])} is not a workflow, a job or config.yml, so lint has no rules for it.",
            "A script or a composite action is read with the workflow that calls it: lint that, or give no path.",
        )
    ignores = {label: Ignores(linter.read(label)) for label in {hazard.file for hazard in found}}
    kept = [hazard.to_finding() for hazard in sorted(found) if not ignores[hazard.file].cover(hazard)]
    return kept, sum(map(Path.is_file, files.keys() - linter.not_understood))


def _files(site: Site, typed: str) -> list[Path]:
    path = Path(os.path.normpath(site.directory / typed))
    if not os.path.lexists(path):
        raise UsageError(
            f"There is no file or folder {shown(typed)}.", "Check the path, or give none to lint them all."
        )
    if path.name == ".claude":
        return [path, path / "loop.md"]
    if not path.is_dir():
        return [path]
    if path == site.root or (path / ".github").is_dir():
        folders, more = [path / WORKFLOWS_FOLDER, path / JOBS_FOLDER], [path / ".claude", path / ".claude/loop.md"]
    else:
        folders, more = [path, *(path / name for name in ("workflows", "watchclock", "jobs"))], []
    files = [file for folder in folders for file in sorted(folder.glob("[!.]*")) if file.is_file()]
    return [file for file in files if file.suffix.lower() in _YAML or _is_job(file)] + more


def _is_job(file: Path) -> bool:
    is_markdown = file.suffix.lower() == ".md" and file.stem.partition(".")[0].lower() != "readme"
    return is_markdown and file.parent.name in {"watchclock", "jobs"}


class _Linter:
    def __init__(self, site: Site) -> None:
        self.site = site
        self.not_understood: set[Path] = set()

    def read(self, label: str) -> str:
        """A file that a rule only consults. One that cannot be read says nothing."""
        try:
            return read_text(self.site.root / label, label) if (self.site.root / label).is_file() else ""
        except (UsageError, OSError):
            return ""

    @cached_property
    def config(self) -> Config:
        try:
            return load_config(self.site)
        except UsageError:  # It is reported when its own turn comes.
            return parse_config()

    @cached_property
    def workflows(self) -> list[Workflow]:
        found = []
        for path in sorted((self.site.root / WORKFLOWS_FOLDER).glob("*.y*ml")):
            with suppress(UsageError):
                found.append(parse_workflow(self.read(str(path)), label_of(self.site, path)))
        return found

    def hazards(self, path: Path) -> Iterator[Hazard]:
        label = label_of(self.site, path)
        try:
            if path.name == ".claude":
                yield from symlinked_claude(path, label)
            elif path.name == "loop.md" and not _is_job(path):
                yield from long_loop(path, label)
            elif path.suffix.lower() == ".md":
                yield from self._job_file(path)
            else:
                yield from self._yaml(read_text(path, label), label, path)
        except UsageError as error:
            yield invalid(error, label)

    def _job_file(self, path: Path) -> Iterator[Hazard]:
        job = read_job(self.site, path, self.config)
        starters = [each for each in self.workflows if each.starts(job.name, job.label)]
        steps = [step for each in starters for step in each.steps if step.starts(job.name, job.label)]
        yield from job_hazards(job, starters, steps, self.read(_SETTINGS))
        self._validate(job)
        yield from self._renamed.hazards(job)
        if path in job_files(self.site) and job.label in self._namesakes:
            raise self._namesakes[job.label]

    def _validate(self, job: Job) -> None:
        """The parts of a job that are otherwise first read when it runs."""
        checks_of(job)
        source_of(job)
        outputs_of(job)
        if isinstance((settings := job.document.at("settings")).value, dict):
            typed_settings(settings)

    @cached_property
    def _renamed(self) -> RenamedJobs:
        return RenamedJobs(self.site, self.config)

    @cached_property
    def _namesakes(self) -> dict[str, UsageError]:
        return load_jobs(self.site, self.config)[1]

    def _yaml(self, text: str, label: str, path: Path) -> Iterator[Hazard]:
        if path.stem == "config" and path.parent.name != "workflows":
            yield from standing_check_hazards(parse_config(text, label).watch)
        elif path.parent.name in {"watchclock", "jobs"} and isinstance((checks := load(text, label)).value, list):
            parse_checks(checks)
        elif (path.parent.name == "workflows" and path.suffix.lower() in _YAML) or _WORKFLOW_KEY.search(text):
            yield from self._workflow(parse_workflow(text, label, self.read), text.split("\n"))
        else:
            self.not_understood.add(path)

    def _workflow(self, workflow: Workflow, lines: list[str]) -> Iterator[Hazard]:
        places = [(parent, index, step) for parent in workflow.jobs for index, step in enumerate(parent.steps)]
        places = [(parent, index, step) for parent, index, step in places if step.runs_claude or step.watchclock]
        if len(places) > MAX_STEPS:
            raise workflow.source.error(f"more steps that run Claude than the limit of {MAX_STEPS}.", "Split the file.")
        others = [each for each in self.workflows if each.source.label != workflow.source.label]
        for parent, index, step in places:
            job = None
            try:
                gate = gate_of(workflow, parent, step)
                job = self._job_of(gate or step)
                if job and not (gate or step.job):
                    yield from job_hazards(job, [workflow], [step], self.read(_SETTINGS))
                    self._validate(job)
                if step.watchclock == "audit" and re.match(r"\s*[-\[{]", step.input("expect")):
                    parse_checks(load(_in_place(step.inputs["expect"]), workflow.source.label))
            except UsageError as error:
                if "${{" not in step.input("prompt") + step.input("expect"):  # Else the runner has yet to fill it in.
                    yield invalid(error, workflow.source.label, step.source.line)
            own_lines = self.read(step.source.label).split("\n") if step.caller else lines
            use = ClaudeStep(workflow, others, own_lines, parent, index, job)
            yield from step_hazards(use, [*use.route.crons, *self._other_crons(use)], self.site.now())

    def _other_crons(self, use: ClaudeStep) -> Iterator[Cron]:
        """Those that reach the same job file through another step, here or in another workflow."""
        if not (use.job and use.step.job):
            return
        for workflow in (use.workflow, *use.others):
            for route in (Route(workflow, parent, step) for parent in workflow.jobs for step in parent.steps):
                if route.step is not use.step and route.step.starts(use.job.name, use.job.label):
                    yield from route.crons

    def _job_of(self, step: Step) -> Job | None:
        """The job that a step starts. A job file's own faults are reported with that file."""
        if not step.starts_job or "${{" in step.job:
            return None
        if not step.job:
            prompt = step.inputs.get("prompt")
            name = step.input("name") or "the prompt"
            return parse_job(_in_place(prompt), prompt.label, name, self.config) if prompt else None
        try:
            path = find_job(self.site, step.job)
        except UsageError:
            if step.source.label.startswith(WORKFLOWS_FOLDER) and (self.site.root / JOBS_FOLDER).is_dir():
                raise
            return None  # A copy of a workflow, whose job has yet to be put in place.
        with suppress(UsageError):
            return read_job(self.site, path, self.config)
        return None


def _in_place(value: Fragment) -> str:
    """An input's text, moved down so that its lines have their numbers in the workflow."""
    text = text_of(value)
    return "\n" * (value.line if "\n" in text else value.line - 1) + text
