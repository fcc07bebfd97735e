"""Every workflow and job in the work tree, for the watch, `status` and `report`. One broken file hides no other."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path, PurePosixPath

from watchclock.base.errors import UsageError
from watchclock.job.config import Config
from watchclock.job.job_file import Job, name_from
from watchclock.job.loading import find_job, label_of, load_jobs, read_job
from watchclock.outputs.engine import outputs_of
from watchclock.sources.engine import source_of
from watchclock.system.files import read_text
from watchclock.system.site import Site
from watchclock.workflow.job_steps import starts_in
from watchclock.workflow.workflow_file import WORKFLOWS_FOLDER, Workflow, parse_workflow


@dataclass(frozen=True)
class Definitions:
    workflows: list[Workflow]
    jobs: list[Job]
    broken_workflows: dict[Path, UsageError]
    broken_jobs: list[tuple[str, UsageError]]  # Each with the name that its file gives it.


def read_definitions(site: Site, config: Config, also: Sequence[str] = ()) -> Definitions:
    """The jobs are those in the folder, and those elsewhere that a workflow or `also` names."""
    workflows, broken_workflows = _workflows(site)
    jobs, broken = load_jobs(site, config)
    known = {*broken, *(job.label for job in jobs)}
    named = {*also, *(file for start in starts_in(workflows) for file in start.files)}
    labels = {file_of(site, word) for word in named - known if word.lower().endswith(".md")}
    for label in sorted(filter(None, labels - known)):
        try:
            jobs.append(read_job(site, site.root / label, config))
        except UsageError as error:
            broken[label] = error
    for job in list(jobs):
        try:
            source_of(job)
            outputs_of(job)
        except UsageError as error:
            broken[job.label] = error
            jobs.remove(job)
    return Definitions(workflows, jobs, broken_workflows, [(name_by_file(label), broken[label]) for label in broken])


def file_of(site: Site, word: str) -> str | None:
    try:
        return label_of(site, find_job(site, word))
    except UsageError:
        return None


def name_by_file(label: str) -> str:
    return name_from(PurePosixPath(label).stem)


def _workflows(site: Site) -> tuple[list[Workflow], dict[Path, UsageError]]:
    workflows, broken = [], {}
    for path in sorted((site.root / WORKFLOWS_FOLDER).glob("*")):
        if path.suffix in {".yml", ".yaml"}:
            label = f"{WORKFLOWS_FOLDER}/{path.name}"
            try:
                workflows.append(parse_workflow(read_text(path, label), label))
            except UsageError as error:
                broken[path] = error
    return workflows, broken
