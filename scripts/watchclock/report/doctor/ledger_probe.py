"""Whether the ledger can be read and written. A ref beside the real ones is written twice, and removed."""

import contextlib
import os
import re
from collections.abc import Iterator
from dataclasses import replace

from watchclock.base.errors import CannotLook, GitError, WatchclockError
from watchclock.base.finding import Finding, Status
from watchclock.job.config import Config
from watchclock.job.job_file import Job
from watchclock.ledger.decision import Facts, Skip, over_budget
from watchclock.ledger.history import HELD
from watchclock.ledger.ledger import Ledger, open_store
from watchclock.ledger.store import GitStore, RefContent, Store, job_key
from watchclock.report.doctor.branch_rules import NO_CREATION, NO_UPDATE, SIGNATURES, rules_of
from watchclock.report.doctor.findings import ON_ACTIONS, failed, from_error, ok, unknown
from watchclock.report.doctor.repository import Repository
from watchclock.report.doctor.subjects import Subject
from watchclock.run.opening import ledger_place
from watchclock.system.git import Remote

_TRIES = 3
_REFUSED_REF = re.compile(r"remote rejected|declined|deny updating|funny refname")
_REFUSED_TOKEN = re.compile(r"error: 403|[Pp]ermission to .* denied|not granted|Repository not found")


def place_of(repository: Repository, subject: Subject, asked: str | None) -> str:
    """Where the job's runs keep their ledger."""
    if asked or not subject.steps:
        return ledger_place(repository.site, subject.job, asked)
    step = subject.steps[0].step
    flags = step.our_calls[0].options.values("--ledger") if step.our_calls else []
    typed = next(filter(None, (*flags, subject.input("ledger"), step.env.get("WATCHCLOCK_LEDGER"))), "origin")
    return "origin" if "${{" in typed or "EXPRESSION" in typed else typed


def store_at(repository: Repository, config: Config, where: str) -> Store:
    store = open_store(repository.site, config, where)
    return replace(store, git=repository.scratch) if isinstance(store, GitStore) and store.remote else store


def check_writing(repository: Repository, config: Config, where: str) -> Iterator[Finding]:
    store = store_at(repository, config, where)
    if not isinstance(store, GitStore):
        yield ok("ledger", "There is no ledger, so nothing stops a slot from running twice.")
    elif store.remote:
        yield from _probe(repository, store, store.remote)
    elif all(os.access(store.git.folders.common / name, os.W_OK) for name in ("objects", "refs")):
        yield ok("ledger", "The ledger can be kept in this clone.")
    else:
        yield failed("ledger", "This user cannot write the clone's .git folder.", "Correct its owner or permissions.")


def check_history(repository: Repository, config: Config, where: str, job: Job) -> Iterator[Finding]:
    """What is in the job's ledger, or about its branch, that would stop the next run."""
    site, store = repository.site, store_at(repository, config, where)
    if isinstance(store, GitStore) and store.remote and store.branch_prefix and where == "origin":
        reasons = NO_CREATION | NO_UPDATE | {SIGNATURES: "commits must be signed"}
        branch = store.ref(job_key(job.name)).removeprefix("refs/heads/")
        if binding := [reasons[kind] for kind in _known_rules(repository, branch) if kind in reasons]:
            summary = f"The ledger of {job.name} is the branch {branch}, where {' and '.join(binding)}."
            yield failed("ledger", summary, f"Leave {store.branch_prefix}/** out of that rule.", branch=branch)
    try:
        store.read(job_key(job.name))
    except GitError:  # The probe says so.
        return
    try:
        history = Ledger(site, store, job.name).history
    except CannotLook as error:
        yield from_error("ledger", error, Status.FAILED)
        return
    if site.env.flag("WATCHCLOCK_PAUSED"):
        yield Finding("job", Status.WAITING, "The kill switch WATCHCLOCK_PAUSED is on, so no job runs.")
    elif HELD & history.pauses.keys():
        yield Finding("job", Status.WAITING, f"{job.name} is paused. `watchclock resume {job.name}` ends that.")
    elif isinstance(skip := over_budget(job, history, site.now(), Facts(config.limits)), Skip):
        yield Finding("job", Status.WAITING, f"{job.name} cannot run now. {skip.sentence}")


def saved_state(repository: Repository, config: Config, where: str, job: Job) -> dict[str, bytes]:
    """The `state` files that the next run would start with. A ledger that cannot be read has its own finding."""
    with contextlib.suppress(WatchclockError):
        return Ledger(repository.site, store_at(repository, config, where), job.name).files(job.keys.state)
    return {}


def _known_rules(repository: Repository, branch: str) -> list[str]:
    """Where they cannot be read, the probe still meets those that cover the whole prefix."""
    with contextlib.suppress(CannotLook):
        return list(rules_of(repository, branch).rulesets)
    return []


def _probe(repository: Repository, store: GitStore, remote: Remote) -> Iterator[Finding]:
    key = f"doctor/{os.urandom(6).hex()}"
    ref, place = store.ref(key), f"{store.ref('')} on {store.remote_name}"
    if store.branch_prefix and "deletion" in _known_rules(repository, ref.removeprefix("refs/heads/")):
        summary = f"A rule forbids deleting branches under {store.branch_prefix}/, so doctor did not write its probe."
        yield unknown("ledger", summary, f"Leave {store.branch_prefix}/** out of that rule, and run doctor again.")
        return
    error = None
    try:
        _write_twice(store, key)
    except GitError as refusal:
        error = refusal
    finally:
        stays = _remove(store, remote, ref, was_written=error is None)
    yield _refused(store, place, error) if error else ok("ledger", f"The ledger can be written, at {place}.")
    if stays:
        remedy = f"Remove it with `git push {store.remote_name} :{ref}`."
        yield unknown("ledger", f"Doctor could not remove its probe {ref}. {stays.fault}", remedy, ref=ref)


def _write_twice(store: GitStore, key: str) -> None:
    """A rule may let a ref be made, and refuse to let it change."""
    page = RefContent()
    for _ in range(2):
        if (written := store.swap(key, page, b"", {})) is None:
            fault = f"git could not make {store.ref(key)}. A ref may be named like the start of it."
            raise GitError(fault, output="remote rejected")
        page = written


def _remove(store: GitStore, remote: Remote, ref: str, *, was_written: bool) -> GitError | None:
    """A push that seemed to fail may have landed, so this asks the remote. Gives the reason if the ref is there."""
    error = None
    for _ in range(_TRIES):
        try:
            if not store.git.text("ls-remote", "--", remote.url, ref, remote=remote):
                return None
            was_written = True
            store.git.push(remote, f":{ref}")
        except GitError as refusal:
            error = refusal
            if not was_written:
                return None
        else:
            return None
    return error


def _refused(store: GitStore, place: str, error: GitError) -> Finding:
    summary = f"The ledger cannot be written at {place}, so no job can start. {error.fault}"
    if _REFUSED_TOKEN.search(error.output):
        summary = f"This token cannot write the ledger at {place}, so no job can start with it. {error.fault}"
        return failed("ledger", summary, error.remedy)
    if not _REFUSED_REF.search(error.output):
        remedy = error.remedy if store.git.env.on_actions else f"{error.remedy} Or: {ON_ACTIONS}"
        return unknown("ledger", f"Doctor could not try the ledger at {place}. {error.fault}", remedy)
    if store.branch_prefix:
        return failed("ledger", summary, "Choose another `ledger.branch_prefix`, or leave it out of the branch rules.")
    return failed("ledger", summary, "Set `ledger.branch_prefix` in config.yml, which keeps the ledger on branches.")
