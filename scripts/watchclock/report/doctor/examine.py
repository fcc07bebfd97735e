"""Asks every question of every job, in the order in which a run would meet them."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from watchclock.base.errors import CannotLook
from watchclock.base.finding import Finding
from watchclock.base.times import iso
from watchclock.job.config import Config
from watchclock.job.job_file import Job
from watchclock.report.doctor import branch_rules, issues, ledger_probe, permissions, runners, secrets, workflows
from watchclock.report.doctor.findings import failed, safely, unknown
from watchclock.report.doctor.rehearsal import EXAMPLE, rehearse
from watchclock.report.doctor.repository import Repository
from watchclock.report.doctor.subjects import Subject, Subjects
from watchclock.run.session import bind
from watchclock.system.private_clone import private_clone
from watchclock.system.site import Site


def examine(site: Site, wanted: Sequence[str], ledger: str | None) -> list[Finding]:
    """What several jobs share is said once. `evidence.jobs` names those that a finding is about."""
    git = site.git
    subjects = Subjects(site, wanted)
    found: dict[tuple[str, str], Finding] = {(each.check, each.summary): each for each in subjects.faults}
    probes: dict[str, list[Finding]] = {}
    with private_clone(git, git.commit_of("HEAD") or git.text("hash-object", "--stdin")) as scratch:
        repository = Repository(site, scratch)
        for subject in subjects.all:
            for finding in _examine(repository, subject, subjects.config, ledger, probes):
                first = found.setdefault(key := (finding.check, finding.summary), finding)
                jobs = dict.fromkeys([*first.evidence.get("jobs", ()), *([subject.name] if subject.job else ())])
                found[key] = replace(first, evidence={**first.evidence, "jobs": list(jobs)})
    return list(found.values())


def _examine(
    repository: Repository, subject: Subject, config: Config, ledger: str | None, probes: dict[str, list[Finding]]
) -> Iterator[Finding]:
    site, job = repository.site, subject.job
    yield from workflows.check_starter(repository, subject, ledger)
    yield from safely("workflow", workflows.check_lint(site, subject))
    for workflow in subject.workflows:
        yield from workflows.check_placeholder(workflow)
    yield from runners.check_runners(subject)
    if subject.steps:
        yield from safely("workflow", workflows.check_pushed(repository, subject))
    if job:
        where = ledger_probe.place_of(repository, subject, ledger)
        if where not in probes:
            probes[where] = list(safely("ledger", ledger_probe.check_writing(repository, config, where)))
        yield from probes[where]
        yield from safely("ledger", ledger_probe.check_history(repository, config, where, job))
    yield from safely("secrets", secrets.check_secrets(repository, subject))
    yield from safely("permissions", permissions.check_permissions(repository, subject))
    yield from runners.check_agents_token(site, subject)
    if subject.steps or site.repository:
        yield from _on_github(repository, subject)
    yield from safely("alerts", issues.check_alerts(repository, subject, config.alerts))
    if job:
        state = ledger_probe.saved_state(repository, config, where, job)
        yield from safely("drill", rehearse(repository, subject, job, config, state))


def _on_github(repository: Repository, subject: Subject) -> Iterator[Finding]:
    try:
        if repository.get().get("archived"):
            yield failed("github", "The repository is archived, so nothing runs.", "Unarchive it in its settings.")
    except CannotLook as error:
        summary = f"Doctor could not read the repository's settings, labels or branch rules. {error.fault}"
        hint = " With GitHub's CLI: `GH_TOKEN=$(gh auth token) watchclock doctor`."
        yield unknown("github", summary, error.remedy + hint * (repository.site.env.token is None))
        return
    if subject.steps:
        yield from workflows.check_actions_allowed(repository)
    for workflow in subject.workflows:
        yield from workflows.check_enabled(repository, workflow)
    yield from permissions.check_pull_request_setting(repository, subject)
    yield from issues.check_issues(repository, subject)
    yield from safely("labels", issues.check_labels(repository, subject))
    if subject.job:
        bound = _bound(repository.site, subject.job)
        yield from safely("branch-rules", branch_rules.check_branch_rules(repository, subject, bound))


def _bound(site: Site, job: Job) -> Job:
    slot = iso(job.schedule.latest(site.now()) if job.schedule else site.now())
    return bind(job, site, slot, site.now(), [EXAMPLE])
