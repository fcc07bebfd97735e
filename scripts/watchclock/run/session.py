"""One job with everything that its gate and its settle work through."""

import copy
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime

from watchclock.base.item import Item
from watchclock.job.config import Config
from watchclock.job.job_file import Job
from watchclock.job.slots import due_time
from watchclock.ledger.ledger import Ledger
from watchclock.system.branches import Branches
from watchclock.system.executor import Executor
from watchclock.system.site import Site
from watchclock.system.workspace import Workspace


def bind(job: Job, site: Site, slot: str, started: datetime, items: Sequence[Item] = ()) -> Job:
    values = {
        "job": job.name,
        "slot": slot,
        "date": (due_time(slot) or started).astimezone(job.zone).date().isoformat(),
        "item": ", ".join(item.name for item in items),
        "repository": site.repository or "",
    }
    return job.bound(values)


@dataclass
class Session:
    site: Site
    job: Job  # With its placeholders as they were typed.
    config: Config
    ledger: Ledger
    workspace: Workspace
    branch: str | None  # The branch that the workspace stands on.
    branches: Branches | None  # None where there is no remote.
    issues: bool  # Whether alerts go to Issues.
    _home: tuple[str | None, str | None] | None = None  # The branch and commit from before `stand_on`.

    @property
    def owns_workspace(self) -> bool:
        """Whether no person edits it."""
        return self.workspace.temporary or self.workspace.repository.is_private or self.site.env.on_actions

    def site_in(self, workspace: Workspace) -> Site:
        if not workspace.temporary:
            return self.site
        site = copy.copy(self.site)
        site.directory, site.git, site.origin = workspace.root, workspace.git, self.site.origin
        return site

    def bound_job(self, slot: str, started: datetime, items: Sequence[Item] = ()) -> Job:
        return bind(self.job, self.site, slot, started, items)

    def executor(self, bound: Job, items: Sequence[Item] = (), markers: Sequence[str] = ()) -> Executor:
        values = {
            **bound.values,
            "items": "\n".join(item.name for item in items),
            "item_text": "\n\n".join(item.text for item in items)[:30_000].replace("\0", ""),
            "work": " ".join(markers),
            "timezone": bound.keys.timezone,
        }
        return Executor(self.site.env, {f"WATCHCLOCK_{name.upper()}": value for name, value in values.items()})

    def stand_on_target(self, bound: Job) -> None:
        """A job that pushes to another branch goes on from what it pushed there before."""
        if not (bound.publishes and self.branches and self.owns_workspace):
            return
        from watchclock.outputs.engine import outputs_of

        target = next(filter(None, (output.continues_branch() for output in outputs_of(bound))), None)
        if target is None or target == self.branch:
            return
        if tip := self.branches.tip(target):
            self.stand_on(target, tip)
        else:
            self.stand_at_home()

    def stand_on(self, branch: str | None, commit: str) -> bool:
        self._home = self._home or (self.branch, self.workspace.base)
        if moved := self.workspace.move_to(commit, detach=True):
            self.branch = branch
        return moved

    def stand_at_home(self) -> None:
        if self._home and self._home[1]:
            self.stand_on(self._home[0], self._home[1])
