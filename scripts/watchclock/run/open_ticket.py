"""Opens a claimed run from its ticket line, in any clone. The gate says what the run is; the clone says nothing."""

import contextlib
import re
from dataclasses import dataclass, replace
from pathlib import Path, PurePosixPath

from watchclock.base.errors import CannotLook, UsageError
from watchclock.base.secrets import MASK, redact
from watchclock.base.words import shown
from watchclock.base.yaml_document import decode
from watchclock.job.config import CONFIG_PATHS, LedgerSettings, parse_config
from watchclock.job.job_file import name_from
from watchclock.ledger.history import Attempt
from watchclock.ledger.ledger import Ledger, open_store
from watchclock.ledger.store import GitStore
from watchclock.run import stored_bundle
from watchclock.run.bundle_file import BundleRefused, read_bundle
from watchclock.run.session import Session
from watchclock.run.ticket import Ticket
from watchclock.run.ticket_line import TicketLine, digest_of, parse_ticket_line
from watchclock.system.branches import Branches
from watchclock.system.remotes import get_commit
from watchclock.system.site import Site
from watchclock.system.workspace import Workspace


@dataclass(frozen=True)
class TicketRequest:
    line: str
    job: str | None  # What the caller takes the job to be: a name or a path.
    ledger: str | None
    issues: bool = False


def line_for(session: Session, ticket: Ticket) -> str | None:
    """None with no ledger, where no other runner could find the run."""
    store = session.ledger.store
    if not isinstance(store, GitStore):
        return None
    place = store.remote_name if store.remote else "local"
    plain = place if re.fullmatch(r"\w[\w.-]*", place) else ""
    digest = digest_of(stored_bundle.as_stored(ticket, session.site.env.secrets))
    return str(TicketLine(ticket.name, ticket.claim["id"], plain, store.branch_prefix or "", digest))


def open_ticket(
    site: Site, request: TicketRequest, bundle: Path | None = None
) -> tuple[Session, Attempt, Ticket | None]:
    """The ticket is None once the run has ended for good."""
    line = parse_ticket_line(request.line)
    if not (place := request.ledger or line.ledger):
        raise UsageError("The ticket does not say where its ledger is.", "Give the same --ledger as to the gate.")
    config = parse_config()._replace(ledger=LedgerSettings(branch_prefix=line.branch_prefix or None))
    ledger = Ledger(site, open_store(site, config, place), line.job)
    attempt, stored = ledger.history.attempt(line.claim), stored_bundle.stored_ticket(ledger, line.claim)
    if bundle and place != "local" and not ledger.history.attempts:
        attempt, stored = _without_a_ledger(site, line, bundle)
    if attempt is None:
        remedy = "Give the gate `--ledger origin`, so that every clone can read it." if place == "local" else ""
        raise UsageError(f"The ledger of {line.job} has no claim {line.claim}.", remedy or "Start again at the gate.")
    ticket = stored_bundle.issued_ticket(stored, attempt)
    names = {line.job, name_from(PurePosixPath(ticket.label).stem)} if ticket else None
    if request.job and names and name_from(re.sub(r"(?i)\.md$", "", PurePosixPath(request.job).name)) not in names:
        raise UsageError(f"The ticket is for the job {line.job}, not {shown(request.job)}.", "Pass that job's ticket.")
    ticket = ticket and _as_typed(site, ticket)
    job, config = (ticket or Ticket(attempt.claim, (), line.job, "", "Not known.")).read_job()
    branches = Branches(site.git, site.origin) if site.origin else None
    workspace, branch = Workspace(site.git, attempt.claim.get("base"), remote=site.origin), attempt.claim.get("branch")
    return Session(site, job, config, ledger, workspace, branch, branches, request.issues), attempt, ticket


def _without_a_ledger(site: Site, line: TicketLine, bundle: Path) -> tuple[Attempt | None, bytes]:
    """The ledger was deleted during the work. Until the lease ends, the bundle's copy of the ticket serves."""
    with contextlib.suppress(BundleRefused):
        copy = read_bundle(bundle).ticket
        if digest_of(copy) == line.digest and (attempt := stored_bundle.attempt_in(copy)).is_live(site.now()):
            return attempt, copy
    return None, b""


def _as_typed(site: Site, ticket: Ticket) -> Ticket:
    """The ledger masks a secret in the job's file, such as a webhook's URL. The gate's commit still has it."""
    base = ticket.claim.get("base")
    if not (base and MASK in ticket.job_text + ticket.config_text):
        return ticket
    _fetch(site, base)

    def typed(stored: str, *paths: str) -> str:
        texts = (
            decode(data, path)
            for path, data in zip(paths, site.git.blobs([f"{base}:{path}" for path in paths]), strict=True)
            if data
        )
        return next((text for text in texts if redact(text, site.env.secrets) == stored), stored)

    job_text, config_text = typed(ticket.job_text, ticket.label), typed(ticket.config_text, *CONFIG_PATHS)
    return replace(ticket, job_text=job_text, config_text=config_text)


def fetch_base(session: Session) -> None:
    _fetch(session.site, session.workspace.base)


def _fetch(site: Site, base: str | None) -> None:
    if base and not get_commit(site.git, site.origin, base):
        raise CannotLook(
            f"This clone cannot get the commit {base[:12]}, at which the run was claimed.",
            "Run the gate on a commit that is pushed, and give this job a token that may read the repository.",
        )
