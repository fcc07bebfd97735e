"""The steps that follow this gate in the running workflow."""

from typing import TYPE_CHECKING

from watchclock.base.errors import UsageError
from watchclock.system.files import read_text
from watchclock.system.site import Site

if TYPE_CHECKING:
    from watchclock.workflow.workflow_file import Step


def has_work_job(site: Site) -> bool:
    """Whether the workflow does the work in another job, so that nothing of it is to be set up beside this gate."""
    ours = [step for step in steps_from_here(site) or () if step.watchclock in {"work", "settle"}]
    return bool(ours) and all(step.input("ticket") for step in ours)


def steps_from_here(site: Site) -> "list[Step] | None":
    """Those of this job of the workflow, and of the jobs that wait for it. None if the file is not in the checkout."""
    label = site.env.workflow_path
    if not (site.root / label).is_file():
        return None
    from watchclock.workflow.workflow_file import parse_workflow

    try:
        workflow = parse_workflow(read_text(site.root / label, label), label)
    except UsageError:
        return []
    here = [job for job in workflow.jobs if job.id == site.env.get("GITHUB_JOB")]
    jobs = workflow.reachable(here[0], lambda job, later: job.id in later.needs) if here else []
    return [step for job in jobs for step in job.steps]
