"""Notices a job that had another name. A ledger belongs to a name, so a renamed job starts with none."""

import difflib
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime, timedelta
from pathlib import PurePosixPath

from watchclock.base.errors import UsageError
from watchclock.base.yaml_document import decode
from watchclock.job.config import JOBS_FOLDER, Config
from watchclock.job.job_file import Job, parse_job
from watchclock.job.loading import load_jobs
from watchclock.ledger.history import History
from watchclock.ledger.records import time_of
from watchclock.system.remotes import get_commit
from watchclock.system.site import Site

_IN_USE = timedelta(days=35)
_ALIKE = 0.6


@dataclass(frozen=True)
class FormerName:
    name: str
    job: Job

    @property
    def fault(self) -> str:
        return (
            f"This job was named {self.name}, and its ledger still has that name. "
            f"As {self.job.name} it does delivered work again, and its budgets start from nothing."
        )

    @property
    def remedy(self) -> str:
        keep = f"To keep the history, put `name: {self.name}` in {self.job.label}."
        return keep if self.job.keys.name else f"{keep} To start again, put `name: {self.job.name}`."


def former_name(site: Site, config: Config, job: Job, histories: Mapping[str, History]) -> FormerName | None:
    """A ledger with no job, whose job at its last run had this file, or one that is gone and was much like it."""
    orphans = {name: each for name, each in histories.items() if name != job.name and _ran_lately(each, site.now())}
    if not (orphans and job.label.endswith(".md")):
        return None
    for name in orphans.keys() & {each.name for each in load_jobs(site, config)[0]}:
        del orphans[name]
    for name, history in sorted(orphans.items(), key=lambda each: each[1].attempts[-1].started, reverse=True):
        then = _jobs_at(site, config, history.attempts[-1].claim.get("base"), PurePosixPath(job.label).parent)
        if (old := then.get(name)) and job.name not in then and _became(site, old, job):
            return FormerName(name, job)
    return None


def _ran_lately(history: History, now: datetime) -> bool:
    return bool(history.attempts) and now - time_of(history.records[-1]) < _IN_USE


def _became(site: Site, old: Job, job: Job) -> bool:
    if old.label == job.label:
        return True
    # A `name` of its own in a new file is how a person says that the job is a new one.
    alike = difflib.SequenceMatcher(None, old.text.splitlines(), job.text.splitlines())
    same_task = bool(old.prompt) and old.prompt == job.prompt and old.keys.run == job.keys.run
    return not job.keys.name and not (site.root / old.label).exists() and (same_task or alike.ratio() > _ALIKE)


def _jobs_at(site: Site, config: Config, commit: str | None, folder: PurePosixPath) -> dict[str, Job]:
    git = site.git
    if not (commit and get_commit(git, site.origin if git.is_shallow() else None, commit, "--depth=1")):
        return {}
    folders = {JOBS_FOLDER, *([] if folder.is_absolute() else [str(folder)])}
    listing = git.tree(commit, *folders)
    files = {
        path: blob
        for path, blob in listing.items()
        if path.endswith(".md") and str(PurePosixPath(path).parent) in folders
    }
    jobs = {}
    for path, data in zip(files, git.blobs(list(files.values())), strict=True):
        with suppress(UsageError):
            job = parse_job(decode(data or b"", path), path, PurePosixPath(path).stem, config)
            jobs[job.name] = job
    return jobs
