"""Gets a claimed run ready: the prompt, the flags, the state files and the workplace."""

import os
import shutil
import time
from typing import TYPE_CHECKING

from watchclock.base.errors import UsageError
from watchclock.base.globs import OUTBOX
from watchclock.ledger.state_files import read_state, restore
from watchclock.outputs import item_comments
from watchclock.outputs.outbox.folder import VARIABLE
from watchclock.outputs.outbox.house_rules import outbox_rules
from watchclock.run.claimed_run import Run
from watchclock.run.opening import cannot_publish
from watchclock.run.outbox_evidence import open_outbox
from watchclock.run.proposal_memory import proposals_section
from watchclock.run.session import Session
from watchclock.run.ticket import Ticket
from watchclock.run.workplace import SNAPSHOTS, Workplace

if TYPE_CHECKING:
    from watchclock.agent.launch import Launch
    from watchclock.run.continuing import Continuation

_WRAP_UP_SHARE = 0.85  # Of `timeout`.


class Starter:
    def __init__(self, session: Session, *, needs_claude: bool, dry_run: bool, delivers: bool = True) -> None:
        self.session = session
        self.needs_claude = needs_claude
        self.dry_run = dry_run
        self.delivers = delivers  # False in a work job, whose token is for reading.
        self.launch: Launch | None = None
        self._saved: dict[str, bytes] = {}
        self._continuation: Continuation | None = None

    def preflight(self, ticket: Ticket) -> None:
        """Finds every reason why the work could not start or could not be published, and writes nothing."""
        session, run, env = self.session, Run(self.session, ticket), self.session.site.env
        if run.job.publishes and not (session.branch and session.workspace.base):
            remedy = "Give actions/checkout a `ref`." if env.on_actions else "Commit to a branch, and push it."
            cannot_publish(run.job, "no branch with a commit is checked out", remedy, dry_run=self.dry_run)
        self._saved = session.ledger.files(run.job.keys.state)
        posts_itself = run.job.is_agent and any(check.finds_posts for check in run.check_leaves)
        if (posts_itself or any(output.needs_github for output in run.outputs)) and self.delivers and not self.dry_run:
            _ = session.site.github  # Raises if there is no token.
        if not run.job.is_agent or "rechecks" in run.claim:
            return
        if self.needs_claude and not self.dry_run and not shutil.which("claude", path=env.get("PATH") or os.defpath):
            raise UsageError("`claude` is not on PATH.", "Install Claude Code; under cron, set PATH in the crontab.")
        self.launch = self._plan(run)

    def _plan(self, run: Run) -> "Launch":
        from watchclock.agent.launch import Brief, plan_launch
        from watchclock.run.already_posted import already_posted
        from watchclock.run.continuing import continuation
        from watchclock.run.sandboxing import holds_nothing_new
        from watchclock.system.own_python import python_command

        session, job, env, timeout = self.session, run.job, self.session.site.env, run.job.limits.timeout
        seeds = read_state(session.workspace, [path for path in job.keys.state if path not in self._saved])
        self._continuation = earlier = continuation(run)
        state = {**seeds, **self._saved, **earlier.state}
        outbox = {VARIABLE: str(session.workspace.root / OUTBOX)} if job.delivers else {}
        brief = Brief(
            job=job,
            workspace=session.workspace.root,
            folder=run.folder,
            variables={**run.executor.variables, **outbox},
            items=run.items,
            work=run.markers,
            outputs=[rule for each in run.outputs for rule in each.house_rules()]
            + [item_comments.HOUSE_RULE] * (job.publishes and any(item.issue for item in run.items))
            + outbox_rules(run.outputs, run.items),
            promises=[check.describe() for check in run.checks],
            state={path: state.get(path, b"").decode("utf-8-sig", errors="replace") for path in job.keys.state},
            discussion=run.ticket.notes,
            notes=[*earlier.notes, *already_posted(run), *proposals_section(session.ledger.history, run.claim)],
            stop_hook=python_command("watchclock.run.stop_hook", str(run.folder)),
            wrap_up_at=time.time() + timeout.total_seconds() * _WRAP_UP_SHARE if timeout else None,
            ledger_branches=session.config.ledger.branch_prefix,
            edits_tables=any(part and part.edits_tables for part in (run.source, *run.check_leaves)),
            extra_args=env.get("WATCHCLOCK_CLAUDE_ARGS") or "",
            extra_settings=env.get("WATCHCLOCK_SETTINGS") or "",
            on_actions=env.on_actions,
            variables_of_user=env.variables,
            sandbox=run.sandbox,
            throw_away=bool(run.sandbox) and (session.owns_workspace or holds_nothing_new(session.workspace.git)),
        )
        return plan_launch(brief)

    def for_action(self) -> dict[str, str]:
        """What claude-code-action is given. Empty where Claude does not run."""
        return {"prompt": self.launch.prompt, "claude_args": self.launch.action_args} if self.launch else {}

    def start(self, ticket: Ticket) -> Run:
        session, workspace, run = self.session, self.session.workspace, Run(self.session, ticket)
        restore(workspace, self._saved, keep_edits=not session.owns_workspace)
        run.folder.mkdir(mode=0o700)
        outbox = open_outbox(run)
        if not workspace.temporary:
            session.site.git = workspace.keep_snapshots_in(run.folder / SNAPSHOTS)
        baseline = workspace.first_snapshot(run.job.keys.state)
        run.workplace = Workplace(run.folder, baseline, tuple(workspace.heads()), time.time(), outbox)
        if self._continuation:
            self._continuation.put_in_place(run)
        _ = run.start_of_pull  # The stop hook has no token to fetch it with.
        if self.launch:
            self.launch.write()
        if run.sandbox and not run.sandbox.start(lay_out_now="rechecks" in run.claim):
            self.launch = None  # The run ends as `sandbox-off`, with no work done.
        run.workplace.save(session, ticket)
        return run
