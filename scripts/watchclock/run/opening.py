"""Gets from "this job, now" to a session on the branch's live tip, and to its tick."""

import json
import logging
import os
from dataclasses import dataclass, replace

from watchclock.base.errors import UsageError
from watchclock.base.markers import is_by_job
from watchclock.base.times import parse_zone
from watchclock.base.yaml_document import decode
from watchclock.checks.engine import checks_of
from watchclock.job.config import CONFIG_PATHS, Config, parse_config
from watchclock.job.job_file import Job, name_from, parse_job
from watchclock.job.loading import find_job, load_config, read_job
from watchclock.job.slots import Schedule, parse_cron
from watchclock.ledger.ledger import Ledger, open_store
from watchclock.ledger.store import GitStore, job_key
from watchclock.ledger.tick import Tick
from watchclock.run.last_gate import has_gated
from watchclock.run.session import Session
from watchclock.sources.engine import source_of
from watchclock.system.branches import Branches
from watchclock.system.files import read_text
from watchclock.system.held_folders import sweep
from watchclock.system.old_worktrees import sweep_release_1
from watchclock.system.remotes import sweep_fetches
from watchclock.system.site import Site
from watchclock.system.workspace import Workspace

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class TickRequest:
    job: str | None  # A path or a name. None for an inline job.
    inline: str | None = None
    name: str | None = None
    ledger: str | None = None
    issues: bool = False
    force: bool = False
    dry_run: bool = False
    preview: bool = False
    hands_over: bool = False  # The work may happen on another runner, so the ticket is stored with the claim.
    own_worktree: bool = False  # The work is ours to start, so it can be kept away from a person's edits.

    def __post_init__(self) -> None:
        if self.preview and self.dry_run:
            raise UsageError("--preview does the work, and --dry-run does not.", "Give one of them.")


def ledger_place(site: Site, job: Job | None, asked: str | None, *, hands_over: bool = False) -> str:
    """A ticket is of use in another clone only with a shared ledger. But a job stays with the ledger that it has."""
    if asked or site.env.on_actions or (job and job.publishes):
        return asked or "origin"
    if job and job.delivers and site.in_repository and site.origin and (hands_over or has_gated(site, job.name)):
        return "local" if site.git.commit_of(GitStore(site.git, None).ref(job_key(job.name))) else "origin"
    return "local"


def open_session(site: Site, request: TickRequest) -> Session:
    if bool(request.job) == bool(request.inline):
        found = "Both a job and a prompt were" if request.job else "No job was"
        raise UsageError(f"{found} given.", "Give one: a job's name or path or, in a workflow, an inline `prompt`.")
    sweep()
    if not request.dry_run:
        sweep_release_1(site)
        sweep_fetches(site.git)
    head, branch = site.git.head()
    workspace = Workspace(site.git, head, remote=site.origin)
    branches = Branches(site.git, site.origin, {workspace.base}) if site.origin else None
    if site.env.on_actions and not request.dry_run:
        branch = _catch_up(site, branches, workspace, branch)
    config = load_config(site)
    job = _read(site, request, config)
    where = ledger_place(site, job, request.ledger, hands_over=request.hands_over)
    if job.publishes and site.origin is None:
        remedy = "Add one with `git remote add origin URL`."
        cannot_publish(job, "this repository has no remote `origin`", remedy, dry_run=request.dry_run)
        where = request.ledger or "local"
    if branches and (request.dry_run or not site.env.on_actions) and (job.publishes or where not in {"local", "none"}):
        home, tip = _home_branch(site, branches, branch)
        if tip:
            job, config = _as_of(site, request, job, config, workspace.base, tip)
        if tip and request.own_worktree and (job.publishes or site.env.on_actions):
            workspace, branch = Workspace(site.git, tip, temporary=True, branch=home, remote=site.origin), home
        elif job.publishes and not tip and request.own_worktree:
            remedy = "Push a branch, and make it the remote's default."
            cannot_publish(job, "`origin` has no default branch", remedy, dry_run=request.dry_run)
        elif job.publishes and not (branch and (branch == home or branches.tip(branch))):
            branch = home
    checks_of(job)  # A mistake in these is told on any tick, not only on one that has work.
    source_of(job)
    ledger = Ledger(site, open_store(site, config, where), job.name)
    return Session(site, with_ledger_at(job, where), config, ledger, workspace, branch, branches, request.issues)


def with_ledger_at(job: Job, where: str) -> Job:
    """With no ledger, nothing remembers a first attempt, so it is also the last."""
    limits = job.limits.model_copy(update={"attempts": 1})
    return replace(job, limits=limits, has_ledger=False) if where == "none" else job


def cannot_publish(job: Job, why: str, remedy: str, *, dry_run: bool) -> None:
    """A dry run only warns, so that a job can be tried in a repository that was never pushed."""
    fault = f"{job.label} publishes, and {why}."
    if not dry_run:
        raise UsageError(fault, remedy)
    log.warning("%s %s Until then, only a dry run works.", fault, remedy)


def _catch_up(site: Site, branches: Branches | None, workspace: Workspace, branch: str | None) -> str | None:
    """A queued run checks out the commit of its event, which may be hours old."""
    git, ref, base = site.git, site.env.get("GITHUB_REF") or "", workspace.base
    at_event = base == site.env.get("GITHUB_SHA")
    if branch is None and at_event and ref.startswith("refs/heads/"):
        branch = ref.removeprefix("refs/heads/")
    tip = branches.tip(branch) if branches and branch else None
    if tip and base and tip != base:
        shared = base if at_event else git.optional("merge-base", base, tip)
        if not (shared == base and workspace.move_to(tip)):
            workspace.unpushed = tuple(git.changed_paths(shared, base)) if shared else ()
            log.warning(
                "The checkout differs from the tip of %s and has changes of its own, so it stays as it is.", branch
            )
    return branch


def _home_branch(site: Site, branches: Branches, current: str | None) -> tuple[str | None, str | None]:
    """Off Actions a job belongs to the remote's default branch, whichever one a person has checked out."""
    if site.env.on_actions and current and (tip := branches.tip(current)):
        return current, tip
    return branches.default() or (current, None)


def _read(site: Site, request: TickRequest, config: Config) -> Job:
    if request.job:
        job = read_job(site, find_job(site, request.job), config)
    else:
        text = decode(os.fsencode(request.inline or ""), "prompt")
        job = parse_job(text, "prompt", step_name(site), config)
    return replace(job, name=name_from(request.name)) if request.name else job


def _as_of(
    site: Site, request: TickRequest, job: Job, config: Config, head: str | None, tip: str
) -> tuple[Job, Config]:
    """The tip's job and config, for a clone that is behind or on another branch. An edited file is taken as it is."""
    if head is None or head == tip:
        return job, config
    here = {CONFIG_PATHS[0]: config.text}
    if request.job and not job.label.startswith("/"):
        here[job.label] = job.text

    def texts_at(commit: str) -> dict[str, str]:
        blobs = site.git.blobs([f"{commit}:{path}" for path in here])
        return {path: decode(blob or b"", path) for path, blob in zip(here, blobs, strict=True)}

    shared = None if (new := texts_at(tip)) == here else site.git.optional("merge-base", head, tip)
    if shared is None or shared == tip:
        return job, config
    newest = {path: new[path] if old == here[path] else here[path] for path, old in texts_at(shared).items()}
    config, text = parse_config(newest[CONFIG_PATHS[0]]), newest.get(job.label, job.text)
    if not text:
        raise UsageError(f"{job.label} has been removed on the remote.", "Stop starting it, or restore the file.")
    stem = job.label.rpartition("/")[2].rpartition(".")[0]
    latest = parse_job(text, job.label, stem if request.job else job.name, config)
    return replace(latest, name=job.name) if request.name else latest, config


def step_name(site: Site) -> str:
    """An inline job is named after where it stands: workflow, job, step and matrix leg."""
    env = site.env
    step, _, matrix_json = env.variables.get("WATCHCLOCK_STEP", "").partition(" ")
    try:
        matrix = json.loads(matrix_json)
    except ValueError:
        matrix = None
    leg = [str(value) for _, value in sorted(matrix.items())] if isinstance(matrix, dict) else []
    return "-".join(filter(None, (env.workflow_name, env.get("GITHUB_JOB"), step.strip("_"), *leg))) or "prompt"


def read_tick(session: Session, request: TickRequest) -> Tick:
    site, env = session.site, session.site.env
    run = {
        "id": env.run_id,
        "attempt": env.get("GITHUB_RUN_ATTEMPT"),
        "url": env.run_url,
        "workflow": env.workflow_file,
        "event": env.event_name,
    }
    return Tick(
        now=site.now(),
        id=env.run_id or f"{site.now():%Y%m%dT%H%M%S}-{os.urandom(3).hex()}",
        event=env.event_name,
        fired=_fired_cron(site) if session.job.schedule is None else None,
        force=request.force,
        switched_off=env.flag("WATCHCLOCK_PAUSED"),
        own_doing=_is_own_doing(site, session.job),
        reserve_usd=_reservation(site, session.job),
        run={name: value for name, value in run.items() if value} if env.run_id else {},
    )


def _reservation(site: Site, job: Job) -> float | None:
    flags = site.env.get("WATCHCLOCK_CLAUDE_ARGS") or ""
    if job.is_agent and (flags or job.keys.claude_args):
        from watchclock.agent.launch import budget_of

        return budget_of(job, flags)
    return job.limits.usd_per_run if job.is_agent else 0.0


def _fired_cron(site: Site) -> Schedule | None:
    cron = site.env.event.get("schedule") if site.env.event_name == "schedule" else None
    if not isinstance(cron, str):
        return None
    zone, label = "UTC", site.env.workflow_path
    # The event gives the cron without the `timezone` that may stand beside it in the workflow.
    if (site.root / label).is_file() and "timezone" in (text := read_text(site.root / label, label)):
        from watchclock.workflow.workflow_file import parse_workflow

        zone = next((entry.timezone for entry in parse_workflow(text, label).crons if entry.text == cron), None) or zone
    try:
        return Schedule((parse_cron(cron),), parse_zone(zone))
    except ValueError as error:
        raise UsageError(f"{label}: {error}") from None


def _is_own_doing(site: Site, job: Job) -> bool:
    event = site.env.event
    made = {"issues": "issue", "pull_request": "pull_request", "pull_request_target": "pull_request"}
    if site.env.event_name in made:  # What a person does to the job's pull request later is not the job's doing.
        thing = event.get(made[site.env.event_name]) if event.get("action") in {"opened", None} else None
    else:
        thing = event.get("comment") or event.get("review") or event.get("head_commit")
    text = str(thing.get("body") or thing.get("message") or "") if isinstance(thing, dict) else ""
    if not is_by_job(text, job.name):
        return False
    from watchclock.ledger.replies import is_ours

    return "comment" not in event or is_ours(text)  # An answer by mail quotes our markers.
