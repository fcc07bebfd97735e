"""What only the machine that does the work knows. It lies beside the ticket, in a folder the agent cannot write."""

import json
import shutil
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import Any

from watchclock.base.errors import CannotLook
from watchclock.ledger.ledger import Ledger, LedgerWrite, open_store
from watchclock.ledger.store import GitStore
from watchclock.outputs.outbox.folder import remove_outbox
from watchclock.run.opening import with_ledger_at
from watchclock.run.session import Session
from watchclock.run.ticket import Ticket
from watchclock.system.branches import Branches
from watchclock.system.files import replace_file
from watchclock.system.git import Git
from watchclock.system.private_clone import private_clone_at
from watchclock.system.remotes import remote_at
from watchclock.system.site import Site
from watchclock.system.workspace import Workspace

SNAPSHOTS = "objects"


@dataclass(frozen=True)
class Workplace:
    folder: Path
    baseline: str  # The workspace's files when the work began: a tree, or a commit.
    heads: tuple[str, ...]  # The commits that had been made in it by then.
    started_epoch: float
    outbox: Path | None = None  # Only a job whose work watchclock delivers has one.

    def discard(self) -> None:
        if (self.folder / "sandbox").exists():
            from watchclock.system.sandbox.sandbox import remove_sandbox

            remove_sandbox(self.folder / "sandbox")
        shutil.rmtree(self.folder, ignore_errors=True)
        if self.outbox:
            remove_outbox(self.outbox)

    def save(self, session: Session, ticket: Ticket) -> None:
        """The remotes' addresses are kept too, since the agent can change the clone's."""
        store = session.ledger.store
        remote = store.remote if isinstance(store, GitStore) else None
        saved = {
            **asdict(self),
            "ticket": ticket.to_json(),
            "workspace": session.workspace.root,
            "repository": session.workspace.repository.root,
            "private": session.workspace.git.is_private,
            "unpushed": session.workspace.unpushed,
            "origin": session.site.origin.url if session.site.origin else None,
            "ledger": (store.remote_name if remote else "local") if isinstance(store, GitStore) else "none",
            "ledger_url": remote.url if remote else None,
            "issues": session.issues,
        }
        replace_file(self.folder / "run.json", json.dumps(saved, default=str).encode())


def _from_release_1(saved: dict[str, Any]) -> dict[str, Any]:
    """watchclock was upgraded between the gate and settle."""
    run, job = saved["run"], saved["job"]
    return {**saved, **run, "ticket": {"v": 1, **run, **job, "job_text": job["text"], "config_text": saved["config"]}}


def reopen(site: Site, folder: Path, *, issues: bool = False) -> tuple[Session, Ticket, Workplace]:
    """The run that was saved in this folder, in a later process: a hook, or settle."""
    try:
        saved = json.loads((folder / "run.json").read_bytes())
    except (OSError, ValueError):
        raise CannotLook(
            f"The gate's copy of this run is gone from {folder}.", "The next gate settles the run when its lease ends."
        ) from None
    if "run" in saved:
        saved = _from_release_1(saved)
    ticket = Ticket.from_json(saved["ticket"])
    site = replace(site, directory=Path(saved["workspace"]))
    site.git = private_clone_at(site.directory, site.env) if saved.get("private") else Git(site.directory, site.env)
    site.origin = remote_at(site.git, saved["origin"]) if saved["origin"] else None
    job, config = ticket.read_job()
    home = replace(site)  # A local ledger is in the clone, and not in a temporary workspace.
    home.git, home.origin = Git(Path(saved.get("repository", site.directory)), site.env), site.origin
    if home.git.root == site.git.root:
        home.git = site.git
    workspace = Workspace(site.git, ticket.claim.get("base"), remote=site.origin)
    workspace.unpushed = tuple(saved.get("unpushed", ()))
    ledger = Ledger(site, open_store(home, config, saved["ledger"], saved["ledger_url"]), job.name)
    if saved["ledger"] == "none":
        ledger.update(lambda _: LedgerWrite([ticket.claim]))
    session = Session(
        site=site,
        job=with_ledger_at(job, saved["ledger"]),
        config=config,
        ledger=ledger,
        workspace=workspace,
        branch=ticket.claim.get("branch"),
        branches=Branches(site.git, site.origin, {workspace.base}) if site.origin else None,
        issues=issues or saved["issues"],
    )
    if (folder / SNAPSHOTS).is_dir():
        site.git = workspace.keep_snapshots_in(folder / SNAPSHOTS)
    outbox = Path(saved["outbox"]) if saved.get("outbox") else None
    return session, ticket, Workplace(folder, saved["baseline"], tuple(saved["heads"]), saved["started_epoch"], outbox)
