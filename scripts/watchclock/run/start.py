"""Gets a claimed run ready: the prompt, the flags, the state files and the frozen copy."""

import os
import shutil
import tempfile
import time
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING

from watchclock.base.errors import UsageError
from watchclock.base.item import Item
from watchclock.ledger.records import Record, time_of
from watchclock.ledger.state_files import read_state, restore
from watchclock.run.frozen import Run, freeze
from watchclock.run.session import Session

if TYPE_CHECKING:
    from watchclock.agent.launch import Launch

_WRAP_UP_SHARE = 0.85  # Of `timeout`.


@dataclass
class Starter:
    session: Session
    extra_args: str = ""  # The root action's own `claude_args` and `settings`.
    extra_settings: str = ""
    needs_claude: bool = False
    dry_run: bool = False
    launch: "Launch | None" = None
    _state: tuple[str, ...] = ()
    _saved: dict[str, bytes] = field(default_factory=dict)
    _folder: Path = Path()

    def reservation(self) -> float | None:
        job = self.session.job
        if job.is_agent and (self.extra_args or job.keys.claude_args):
            from watchclock.agent.launch import budget_of

            return budget_of(job, self.extra_args)
        return job.limits.usd_per_run if job.is_agent else 0.0

    def preflight(self, claim: Record, items: tuple[Item, ...]) -> None:
        """Finds every reason why the work could not start or could not be published, and writes nothing."""
        session, job, env = self.session, self.session.job, self.session.site.env
        temp = env.get("RUNNER_TEMP") if env.on_actions else None
        self._folder = Path(temp or tempfile.gettempdir()).resolve() / f"watchclock-{job.name}-{claim['id']}"
        self._state = session.state_paths(session.values(claim["slot"], time_of(claim), items))
        self._saved = session.ledger.files(self._state)
        opens_pull_request = job.keys.publish is not None and job.keys.publish.how == "pr"
        asks_github = job.is_agent and any(check.kind in {"pr", "comment", "issue"} for check in session.checks)
        if (opens_pull_request or asks_github) and not self.dry_run:
            _ = session.site.github  # Raises if there is no token.
        if not job.is_agent:
            return
        if self.needs_claude and not self.dry_run and not shutil.which("claude", path=env.get("PATH") or os.defpath):
            raise UsageError("`claude` is not on PATH.", "Install Claude Code; under cron, set PATH in the crontab.")
        self.launch = self._plan(claim, items)

    def _plan(self, claim: Record, items: tuple[Item, ...]) -> "Launch":
        from watchclock.agent.launch import Brief, plan_launch, python_command

        session, job = self.session, self.session.job
        slot, started, timeout = claim["slot"], time_of(claim), job.limits.timeout
        seeds = read_state(session.workspace, [path for path in self._state if path not in self._saved])
        state = seeds | self._saved
        brief = Brief(
            job=job,
            workspace=session.workspace.root,
            folder=self._folder,
            values=session.values(slot, started, items),
            variables=session.variables(slot, started, items, claim["work"]),
            items=items,
            work=claim["work"],
            promises=[check.describe() for check in session.checks],
            state={path: state.get(path, b"").decode("utf-8-sig", errors="replace") for path in self._state},
            stop_hook=python_command("watchclock.run.stop_hook", str(self._folder)),
            wrap_up_at=time.time() + timeout.total_seconds() * _WRAP_UP_SHARE if timeout else None,
            ledger_branches=session.config.ledger.branch_prefix,
            edits_tables=bool(job.keys.when and job.keys.when.table) or any(c.kind == "table" for c in session.checks),
            extra_args=self.extra_args,
            extra_settings=self.extra_settings,
            on_actions=session.site.env.on_actions,
            variables_of_user=session.site.env.variables,
        )
        return plan_launch(brief)

    def start(self, claim: Record, items: tuple[Item, ...]) -> Run:
        session, workspace = self.session, self.session.workspace
        restore(workspace, self._saved, keep_edits=not (workspace.temporary or session.site.env.on_actions))
        self._folder.mkdir(mode=0o700)
        baseline = workspace.snapshot(self._state)
        run = Run(claim, items, self._folder, baseline, tuple(workspace.heads()), time.time())
        if self.launch:
            self.launch.write()
        freeze(session, run)
        return run
