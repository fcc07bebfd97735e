"""The steps of a workflow that start a job."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import PurePosixPath

from watchclock.job.job_file import Job, name_from
from watchclock.workflow.workflow_file import Step, Workflow, WorkflowJob, items, text_of

_MATRIX = re.compile(r"\$\{\{\s*matrix\.([\w-]+)\s*\}\}")


@dataclass(frozen=True)
class JobStep:
    """A step that starts a job."""

    workflow: Workflow
    within: WorkflowJob
    step: Step

    @property
    def given_name(self) -> str:
        return self.step.input("name").strip()

    @property
    def varies(self) -> bool:
        """Whether it can stand for many jobs."""
        return "${{" in self.step.job + self.given_name or self.within.source.at("strategy", "matrix").value is not None

    @property
    def condition(self) -> str:
        return text_of(self.within.source.at("if")) + text_of(self.step.source.at("if"))

    @property
    def keeps_ledger(self) -> bool:
        return self.step.input("ledger").strip().lower() not in {"none", "local"}

    @cached_property
    def files(self) -> list[str]:
        """The paths or names of the jobs that it reads, with the values of a plain matrix filled in."""
        wanted = self.step.job.removeprefix("./")
        if (variable := _MATRIX.search(wanted)) is None:
            return [wanted] if wanted else []
        matrix = self.within.source.at("strategy", "matrix")
        values = [*items(matrix.at(variable[1])), *(leg.at(variable[1]) for leg in items(matrix.at("include")))]
        return [wanted.replace(variable[0], text_of(value)).removeprefix("./") for value in values if text_of(value)]

    @cached_property
    def _names(self) -> set[str]:
        return {name_from(re.sub(r"(?i)\.md$", "", file)) for file in self.files}

    def reads(self, job: Job) -> bool:
        return job.label in self.files or bool(self._names & {job.name, name_from(PurePosixPath(job.label).stem)})


def starts_in(workflows: Sequence[Workflow]) -> list[JobStep]:
    return [
        JobStep(workflow, within, step)
        for workflow in workflows
        for within in workflow.jobs
        for step in within.steps
        if step.starts_job
    ]
