"""What commands hand to the alerts: things that are wrong, and things that are right again."""

from dataclasses import dataclass
from datetime import datetime
from typing import NamedTuple


@dataclass(frozen=True)
class Problem:
    subject: str  # `job:<name>`, `check:<name>`, `workflow:<file>`, `key:<the user's key>` or `watch`.
    cause: str  # A verdict's cause, or a watcher's word such as `overdue`. One issue stands for subject and cause.
    title: str
    summary: str  # Our own sentences, as plain text.
    remedy: str
    at: datetime  # When the evidence was seen.
    detail: str = ""  # Somebody else's words: the agent's, a command's. Always quoted.
    link: str = ""  # The run, or the evidence.
    runs: int = 0
    cost_usd: float | None = None
    remind: bool = True  # False for what is said once: a pause that somebody asked for, a job that has ended.
    related: frozenset[str] = frozenset()  # Subjects whose trouble explains this one: its workflow, a heartbeat's job.
    zone: str = "UTC"  # Its job's time zone, in which its sentences give times.
    issue_remedy: str = ""  # The remedy as its own issue words it, where that differs: "Close this issue".
    unless_told_since: datetime | None = None  # It is past, so it is news only if no alert has spoken of that time.


class Recovery(NamedTuple):
    """A problem with the same subject and cause, in the same report, outweighs it."""

    subject: str
    at: datetime  # When the good evidence was seen. It closes nothing that failed later.
    causes: frozenset[str] | None = None  # None: every cause.
    link: str = ""
    keep: frozenset[str] = frozenset()  # Causes that stay open when `causes` is None.

    def covers(self, cause: str) -> bool:
        return cause not in self.keep if self.causes is None else cause in self.causes
