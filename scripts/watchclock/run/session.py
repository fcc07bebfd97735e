"""One job with everything that its gate and its settle work through."""

import copy
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime

from watchclock.base.item import Item
from watchclock.base.schema import fill
from watchclock.checks.base import Check
from watchclock.job.config import Config
from watchclock.job.job_file import Job
from watchclock.job.slots import due_time
from watchclock.ledger.ledger import Ledger
from watchclock.system.branches import Branches
from watchclock.system.site import Site
from watchclock.system.workspace import Workspace


@dataclass
class Session:
    site: Site
    job: Job
    config: Config
    checks: Sequence[Check]
    ledger: Ledger
    workspace: Workspace
    branch: str | None  # The branch that the workspace stands on.
    branches: Branches | None  # None where there is no remote.
    issues: bool  # Whether alerts go to Issues.

    def __post_init__(self) -> None:
        proofs = sum(check.proves_delivery for check in self.checks)
        self.checks = [check.within(self.job, alone=proofs == check.proves_delivery) for check in self.checks]

    def site_in(self, workspace: Workspace) -> Site:
        if not workspace.temporary:
            return self.site
        site = copy.copy(self.site)
        site.directory, site.git, site.origin = workspace.root, workspace.git, self.site.origin
        return site

    def values(self, slot: str, started: datetime, items: Sequence[Item] = ()) -> dict[str, str]:
        """What the placeholders become."""
        return {
            "job": self.job.name,
            "slot": slot,
            "date": (due_time(slot) or started).astimezone(self.job.zone).date().isoformat(),
            "item": ", ".join(item.name for item in items),
            "repository": self.site.repository or "",
        }

    def state_paths(self, values: Mapping[str, str]) -> tuple[str, ...]:
        """The `state` files. What fills a placeholder stays inside one name."""
        return tuple(fill(path, values, lambda text: re.sub(r"[^\w-]+", "-", text)) for path in self.job.keys.state)

    def variables(
        self, slot: str, started: datetime, items: Sequence[Item] = (), work: Sequence[str] = ()
    ) -> dict[str, str]:
        """The same for commands, which get them through the environment so that no shell ever reads them as code."""
        values = self.values(slot, started, items) | {
            "items": "\n".join(item.name for item in items),
            "item_text": "\n\n".join(item.text for item in items)[:30_000].replace("\0", ""),
            "work": " ".join(work),
            "timezone": self.job.keys.timezone,
        }
        return {f"WATCHCLOCK_{name.upper()}": value for name, value in values.items()}
