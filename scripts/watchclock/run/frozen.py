"""A claimed run, frozen outside the workspace. Hooks and settle read this copy, which the agent cannot change."""

import json
import shutil
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import Any

from watchclock.base.errors import CannotLook
from watchclock.base.item import Item
from watchclock.checks.engine import parse_checks
from watchclock.job.config import parse_config
from watchclock.job.job_file import parse_job
from watchclock.ledger.ledger import Ledger, LedgerWrite, open_store
from watchclock.ledger.records import Record
from watchclock.ledger.store import GitStore
from watchclock.run.session import Session
from watchclock.system.branches import Branches
from watchclock.system.files import replace_file
from watchclock.system.git import Git
from watchclock.system.remotes import remote_at
from watchclock.system.site import Site
from watchclock.system.workspace import Workspace


@dataclass(frozen=True)
class Run:
    claim: Record
    items: tuple[Item, ...]
    folder: Path
    baseline: str  # The workspace's tree when the work began.
    heads: tuple[str, ...]  # The commits that had been made in it by then.
    started_epoch: float

    def discard(self) -> None:
        shutil.rmtree(self.folder, ignore_errors=True)


def freeze(session: Session, run: Run) -> None:
    job, store = session.job, session.ledger.store
    remote = store.remote if isinstance(store, GitStore) else None
    frozen = {
        "run": {**asdict(run), "folder": str(run.folder)},
        "job": {"name": job.name, "label": job.label, "text": job.text, "attempts": job.limits.attempts},
        "config": session.config.text,
        "workspace": str(session.workspace.root),
        "origin": session.site.origin.url if session.site.origin else None,
        "ledger": (store.remote_name if remote else "local") if isinstance(store, GitStore) else "none",
        "ledger_url": remote.url if remote else None,
        "issues": session.issues,
    }
    replace_file(run.folder / "run.json", json.dumps(frozen).encode())


def thaw(site: Site, folder: Path, *, issues: bool = False) -> tuple[Session, Run]:
    try:
        frozen: dict[str, Any] = json.loads((folder / "run.json").read_bytes())
    except (OSError, ValueError):
        raise CannotLook(
            f"The gate's copy of this run is gone from {folder}.", "The next gate settles the run when its lease ends."
        ) from None
    saved = frozen["run"]
    items = tuple(Item(**item) for item in saved["items"])
    run = Run(saved["claim"], items, folder, saved["baseline"], tuple(saved["heads"]), saved["started_epoch"])
    site = replace(site, directory=Path(frozen["workspace"]))
    site.git = Git(site.directory, site.env)
    site.origin = remote_at(site.git, frozen["origin"]) if frozen["origin"] else None
    config, about = parse_config(frozen["config"]), frozen["job"]
    job = parse_job(about["text"], about["label"], about["name"], config)
    job = replace(job, name=about["name"], limits=job.limits.model_copy(update={"attempts": about["attempts"]}))
    ledger = Ledger(site, open_store(site, config, frozen["ledger"], frozen["ledger_url"]), job.name)
    if frozen["ledger"] == "none":
        ledger.update(lambda _: LedgerWrite([run.claim]))
    session = Session(
        site=site,
        job=job,
        config=config,
        checks=parse_checks(job.document.at("expect")),
        ledger=ledger,
        workspace=Workspace(site.git, run.claim.get("base")),
        branch=run.claim.get("branch"),
        branches=Branches(site.git, site.origin) if site.origin else None,
        issues=issues or frozen["issues"],
    )
    return session, run
