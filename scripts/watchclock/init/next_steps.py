"""What is left for the user to do, read from the files that `init` writes."""

import re
from collections.abc import Iterator

from watchclock.init.customise import PLACEHOLDER
from watchclock.init.templates import Template
from watchclock.job.crons import outpaces_ticks
from watchclock.job.job_file import Job
from watchclock.outputs.engine import outputs_of
from watchclock.sources.engine import source_of

_CLAUDE_SECRETS = {"CLAUDE_CODE_OAUTH_TOKEN", "ANTHROPIC_API_KEY"}
WITH_TOKEN = "GH_TOKEN=$(gh auth token) "
_OPTIONAL = {"WATCHCLOCK_PING_URL": "If you have an outside monitor, set the secret WATCHCLOCK_PING_URL to its URL."}


def needs_on_actions(template: Template, job: Job | None, uses: str) -> Iterator[str]:
    yield from _edits(template, job)
    if job and job.schedule and outpaces_ticks(job.schedule):
        yield "Keep the slots five minutes apart, or some will be missed: GitHub runs a cron no more often."
    if uses == PLACEHOLDER:
        yield f"Replace {PLACEHOLDER} in {template.workflow_path} with the repository and ref that you use (--uses)."
    if job and job.is_agent:
        yield "Set the secret CLAUDE_CODE_OAUTH_TOKEN (from `claude setup-token`), or ANTHROPIC_API_KEY."
    for name in _other_secrets(template):
        optional = re.search(rf"secrets\.{name} }}}} # Optional: (.*)", template.files[template.workflow_path])
        usual = f"If you wish, set the secret {name}: {optional[1]}" if optional else f"Set the secret {name}."
        yield _OPTIONAL.get(name, usual)
    for part in filter(None, [*outputs_of(job), source_of(job)] if job else []):
        yield from part.set_up_steps()
    yield "Commit the files, and push them to the default branch."


def needs_locally(template: Template, job: Job) -> Iterator[str]:
    yield from _edits(template, job)
    if job.is_agent:
        yield "Sign in to `claude` as the user that the scheduler uses."
    variables = _other_secrets(template)
    source = source_of(job)
    if any(output.needs_github for output in outputs_of(job)) or (source and source.permissions):
        variables += ["GITHUB_TOKEN", "GITHUB_REPOSITORY"]
    if variables:
        yield f"Give the scheduler these variables: {', '.join(variables)}."
    yield "Commit and push the job and the files that it reads. The scheduler's files are for this machine alone."


def _other_secrets(template: Template) -> list[str]:
    named = re.findall(r"\bsecrets\.(\w+)", template.files[template.workflow_path])
    return [name for name in dict.fromkeys(named) if name not in _CLAUDE_SECRETS]


def _edits(template: Template, job: Job | None) -> Iterator[str]:
    if job and job.is_agent:
        token = WITH_TOKEN if (source := source_of(job)) and source.permissions else ""
        yield f"Make the prompt in {job.label} your own, and try it: {token}watchclock run {job.name} --dry-run"
    elif examples := list(template.seeds) or [path for path in template.files if path != template.workflow_path]:
        yield f"Adapt {' and '.join(examples)}."
