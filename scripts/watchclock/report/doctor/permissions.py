"""Whether the job's token may do what the job needs. Nothing is written to find out."""

from collections.abc import Iterator

from watchclock.base.errors import CannotLook
from watchclock.base.finding import Finding
from watchclock.lint.claude_step import ClaudeStep
from watchclock.lint.hazard import Ignores
from watchclock.lint.permission_rules import missing_permission, needs_of, permissions_of
from watchclock.outputs.kinds.pull_request import SETTING
from watchclock.report.doctor.findings import ON_ACTIONS, failed, ok, unknown
from watchclock.report.doctor.repository import Repository, status_of
from watchclock.report.doctor.subjects import Subject

_LISTS = {"issues": "issues", "pull-requests": "pulls"}


def check_permissions(repository: Repository, subject: Subject) -> Iterator[Finding]:
    troubles = [finding for use in subject.steps for finding in _declared(repository, use)]
    if not troubles and subject.runs_here(repository.site):
        troubles += _held(repository, subject)
    elif not subject.has_job_token and any(output.permissions for output in subject.outputs) and not troubles:
        summary = f"{subject.name} delivers with a token from a secret, which doctor does not have here."
        troubles.append(unknown("permissions", summary, ON_ACTIONS))
    yield from troubles
    if not troubles and (subject.steps or _api_needs(subject)):
        token = "The workflow's token" if subject.has_job_token else "The token"
        yield ok("permissions", f"{token} has the permissions that {subject.name} needs.")


def _declared(repository: Repository, use: ClaudeStep) -> Iterator[Finding]:
    """A run's own token has what the workflow asks for or, if it asks for nothing, what a setting gives."""
    ignores = Ignores(use.step.read(use.workflow.source.label))
    for hazard in missing_permission(use):
        if not ignores.cover(hazard):
            found = hazard.to_finding()
            yield failed("permissions", found.summary, found.remedy, **found.evidence)
    scopes = sorted({scope for scope, level, _ in needs_of(use) if level == "write" and scope != "id-token"})
    if not scopes or permissions_of(use).value is not None:
        return
    file, lines = use.workflow.file_name, ", ".join(f"{scope}: write" for scope in scopes)
    remedy = f"Give the job `permissions: {{{lines}}}`."
    if "workflow_call" in use.workflow.triggers:
        yield unknown("permissions", f"{file} has the permissions of the workflow that calls it.", remedy)
        return
    try:
        default = repository.get("actions/permissions/workflow")["default_workflow_permissions"]
    except CannotLook:
        summary = f"{file} has no `permissions`, and doctor could not read the repository's default."
        yield unknown("permissions", summary, remedy)
        return
    if default != "write":
        summary = f"{file} has no `permissions`, and by this repository's default its token can only read."
        yield failed("permissions", summary, remedy, file=use.workflow.source.label, line=use.parent.source.line)


def _api_needs(subject: Subject) -> dict[str, str]:
    return {scope: effect for scope, effect in subject.permissions.items() if scope in _LISTS}


def _held(repository: Repository, subject: Subject) -> Iterator[Finding]:
    """What can be seen of the token that doctor itself has."""
    site, needs = repository.site, _api_needs(subject)
    writes = sorted({scope for output in subject.outputs for scope in output.permissions} & needs.keys())
    if needs and not site.has_github:
        summary = f"{subject.name} needs GitHub, and there is no token or the repository is not known."
        yield failed("permissions", summary, "Set GITHUB_TOKEN and GITHUB_REPOSITORY where the job runs.")
        return
    for scope, effect in needs.items():
        try:
            repository.get(f"{_LISTS[scope]}?per_page=1")
        except CannotLook as error:
            if status_of(error) in {401, 403, 404}:
                yield failed("permissions", f"The token cannot read {scope}, so {effect}.", error.remedy)
                return
            if status_of(error) != 410:  # Issues are off, which has a finding of its own.
                raise
    if not writes or subject.has_job_token:
        return
    token, remedy = site.env.token or "", f"Use a token that may write {' and '.join(writes)}."
    if not token.startswith("ghs_") and repository.get().get("permissions", {}).get("push") is False:
        yield failed("permissions", "The token's owner has no write access to the repository.", remedy)
    elif token.startswith(("ghs_", "github_pat_")):
        summary = f"GitHub does not say whether an app's or a fine-grained token may write {' and '.join(writes)}."
        yield unknown("permissions", summary, "Check it on the token's or the app's page in GitHub's settings.")


def check_pull_request_setting(repository: Repository, subject: Subject) -> Iterator[Finding]:
    """It is off in a new repository, and binds only a run's own token."""
    opens = any(output.opens_pulls for output in subject.outputs)
    if not (opens and subject.has_job_token):
        return
    try:
        allowed = repository.get("actions/permissions/workflow")["can_approve_pull_request_reviews"]
    except CannotLook as error:
        yield repository.unread("pull-requests", f"the setting {SETTING}", error, "settings/actions")
        return
    if allowed:
        yield ok("pull-requests", "GitHub Actions may open pull requests here.")
    else:
        remedy = f"Under Settings > Actions > General, turn on {SETTING}. An organisation must allow it first."
        yield failed("pull-requests", "GitHub Actions may not open pull requests here.", remedy)
