"""The rule for a job that was renamed, and so left its ledger behind."""

from collections.abc import Iterator
from contextlib import suppress
from functools import cached_property

from watchclock.base.errors import WatchclockError
from watchclock.job.config import JOBS_FOLDER, Config
from watchclock.job.job_file import Job
from watchclock.ledger.history import History
from watchclock.ledger.ledger import open_store, readable_histories
from watchclock.ledger.renames import former_name
from watchclock.lint.hazard import Hazard
from watchclock.system.site import Site


class RenamedJobs:
    def __init__(self, site: Site, config: Config) -> None:
        self._site, self._config = site, config

    def hazards(self, job: Job) -> Iterator[Hazard]:
        # A new `name` in an old file says what its author meant, once it has a ledger.
        is_meant = job.keys.name and job.name in self._histories
        if not is_meant and (former := former_name(self._site, self._config, job, self._histories)):
            yield Hazard(job.label, 1, "renamed-job", former.fault, former.remedy)

    @cached_property
    def _histories(self) -> dict[str, History]:
        found: dict[str, History] = {}
        for place in ("local", "origin") if self._site.in_repository else ():
            with suppress(WatchclockError):  # Lint works offline.
                if place == "local" or self._may_have_renamed():
                    found |= readable_histories(open_store(self._site, self._config, place), self._site.now())
        return found

    def _may_have_renamed(self) -> bool:
        """The remote is asked only if a job's file has lately gone or had its `name` edited, or if git cannot tell."""
        git = self._site.git
        # `git diff` would write to the user's index.
        commands = (("diff-index", "HEAD"), ("log", "--max-count=20", "--format="))
        changes = "\n".join(
            git.text(*each, "--patch", "--no-renames", "--no-color", "--no-ext-diff", "--unified=0", "--", JOBS_FOLDER)
            for each in commands
        )
        return git.is_shallow() or any(
            line.startswith(("deleted file", "-name:", "+name:")) for line in changes.splitlines()
        )
