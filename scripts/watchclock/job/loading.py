"""Finds and reads jobs and config.yml in the work tree."""

import os
from pathlib import Path

from watchclock.base.errors import UsageError
from watchclock.base.schema import nearest
from watchclock.job.config import CONFIG_PATHS, JOBS_FOLDER, Config, parse_config
from watchclock.job.job_file import Job, name_from, parse_job
from watchclock.system.files import read_text
from watchclock.system.site import Site


def load_config(site: Site) -> Config:
    for path in CONFIG_PATHS:
        if (site.root / path).exists():
            return parse_config(read_text(site.root / path, path), path)
    return parse_config()


def job_files(site: Site) -> list[Path]:
    files = sorted((site.root / JOBS_FOLDER).glob("*.[mM][dD]"))
    return [path for path in files if not path.name.lower().startswith(("readme.", "."))]


def label_of(site: Site, path: Path) -> str:
    """A path from the top of the repository, or the whole path of a file outside it."""
    whole = path.parent.resolve() / path.name
    return whole.relative_to(site.root).as_posix() if whole.is_relative_to(site.root) else str(whole)


def read_job(site: Site, path: Path, config: Config) -> Job:
    label = label_of(site, path)
    return parse_job(read_text(path, label), label, path.stem, config)


def load_jobs(site: Site, config: Config) -> tuple[list[Job], dict[str, UsageError]]:
    """Every job in the folder, and the error of each file that is broken. One broken file hides no other."""
    jobs: dict[str, Job] = {}
    broken: dict[str, UsageError] = {}
    for path in job_files(site):
        try:
            job = read_job(site, path, config)
            if job.name in jobs:
                fault = f"{job.label} and {jobs[job.name].label} are both named {job.name!r}."
                raise UsageError(fault, "They would share one ledger: give one another `name`.")
            jobs[job.name] = job
        except UsageError as error:
            broken[label_of(site, path)] = error
    return list(jobs.values()), broken


def find_job(site: Site, wanted: str) -> Path:
    """A job's file, from its path, its file's name, or the `name` in its front matter."""
    folder = site.root / JOBS_FOLDER
    typed = [site.directory / wanted, site.root / wanted] if "/" in wanted or "." in wanted else []
    for path in (*typed, folder / f"{wanted}.md", folder / wanted, site.directory / wanted):
        if os.path.isfile(path):  # noqa: PTH113 - Path.is_file raises for a name that is too long.
            return path
    by_file = {name_from(path.stem): path for path in job_files(site)}
    by_name = {job.name: site.root / job.label for job in load_jobs(site, parse_config())[0]}
    if found := (by_file | by_name).get(name_from(wanted)):
        return found
    remedy = nearest(wanted, by_file | by_name) if by_file else "Write one with `watchclock init`."
    if site.env.on_actions:
        remedy = f"{remedy if by_file else ''} If you removed the job, remove the workflow that starts it.".lstrip()
    raise UsageError(f"There is no job {wanted[:200]!r}, as a file or in {JOBS_FOLDER}/.", remedy)


def load_job(site: Site, wanted: str) -> Job:
    return read_job(site, find_job(site, wanted), load_config(site))
