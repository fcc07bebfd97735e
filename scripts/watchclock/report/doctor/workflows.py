"""Whether anything will start a job: its workflow, as GitHub has it."""

import re
from collections.abc import Iterator
from urllib.parse import quote

from watchclock.base.errors import CannotLook
from watchclock.base.finding import Finding, Status
from watchclock.init.customise import PLACEHOLDER
from watchclock.init.local_schedulers import FOLDER as SCHEDULER_FOLDER
from watchclock.job.config import CONFIG_PATHS
from watchclock.lint.engine import lint
from watchclock.report.doctor.findings import failed, ok
from watchclock.report.doctor.repository import Repository, status_of
from watchclock.report.doctor.subjects import Subject
from watchclock.system.site import Site
from watchclock.workflow.workflow_file import WORKFLOWS_FOLDER, Workflow

# With one of these, the first run does not start or cannot work. lint's other rules are about risks.
_FATAL_RULES = {
    "invalid-file", "unknown-input", "unsupported-event", "label-mismatch", "uncovered-schedule", "missing-tool",
}  # fmt: skip
_OWNER = f"{PLACEHOLDER.partition('/')[0]}/"


def check_starter(repository: Repository, subject: Subject, ledger: str | None) -> Iterator[Finding]:
    site, name = repository.site, subject.name
    if subject.steps:
        if subject.job:
            yield ok("workflow", f"{name} is started by {', '.join(each.file_name for each in subject.workflows)}.")
        return
    own = re.compile(rf"(.*\.|watchclock-)?{re.escape(name)}\.\w+")
    has_scheduler = any(own.fullmatch(path.name) for path in (site.root / SCHEDULER_FOLDER).glob("*"))
    uses_actions = site.repository or (site.root / WORKFLOWS_FOLDER).is_dir()
    if uses_actions and (site.env.on_actions or not (has_scheduler or ledger in {"local", "none"})):
        remedy = (
            f"Give a step of a workflow `job: {name}`, as in the workflows that `watchclock init` writes. "
            f"To run it on this machine, use `watchclock init --local cron --name {name}`."
        )
        yield failed("workflow", f"No workflow starts {name}, so it never runs.", remedy)
    else:
        yield ok("workflow", f"No workflow starts {name}, so it is checked as a job that this machine runs.")


def check_lint(site: Site, subject: Subject) -> Iterator[Finding]:
    own = subject.job.label if subject.job else None
    labels = [*filter(None, [own]), *(each.source.label for each in subject.workflows)]
    if paths := [str(site.root / label) for label in labels if (site.root / label).is_file()]:
        for found in lint(site, paths, set())[0]:
            if found.check in _FATAL_RULES:
                check = "job" if found.evidence["file"] == own else "workflow"
                yield failed(check, found.summary, found.remedy, **found.evidence, rule=found.check)


def check_placeholder(workflow: Workflow) -> Iterator[Finding]:
    label = workflow.source.label
    for step in [step for step in workflow.steps if step.uses.startswith(_OWNER)][:1]:
        summary = f"{label} still says `{step.uses}`, which GitHub cannot find."
        remedy = "Replace OWNER with the account whose copy of watchclock you use."
        yield failed("workflow", summary, remedy, file=label, line=step.source.at("uses").line)


def check_pushed(repository: Repository, subject: Subject) -> Iterator[Finding]:
    """GitHub runs a schedule from the default branch alone."""
    root = repository.site.root
    labels = [*(each.source.label for each in subject.workflows), *([subject.job.label] if subject.job else [])]
    labels = [label for label in (*labels, *CONFIG_PATHS) if (root / label).is_file()]
    if repository.default_branch is None:
        summary = "Nothing has been pushed to `origin`, so GitHub has no workflow to run."
        yield failed("workflow", summary, "Commit the files, and push them to the default branch.")
        return
    branch, tip = repository.default_branch
    for label, pushed in zip(labels, repository.scratch.blobs([f"{tip}:{label}" for label in labels]), strict=True):
        if pushed is None:
            summary = f"{label} is not on {branch}, and GitHub runs schedules from that branch alone."
            yield failed("workflow", summary, f"Commit it, and push or merge it to {branch}.", file=label)
        elif pushed.splitlines() != (root / label).read_bytes().splitlines() and not (root / label).is_symlink():
            summary = f"Doctor read this copy of {label}, but runs use the different one on {branch}. Push, or pull."
            yield Finding("workflow", Status.WAITING, summary, {"file": label})


def check_enabled(repository: Repository, workflow: Workflow) -> Iterator[Finding]:
    env, file = repository.site.env, workflow.file_name
    try:
        state = repository.get(f"actions/workflows/{quote(file)}")["state"]
    except CannotLook as error:
        # GitHub does not list a workflow that was never pushed. One that is running is enabled.
        if status_of(error) != 404 and not (env.on_actions and env.workflow_file == file):
            yield repository.unread("workflow", f"whether {file} is enabled", error, "actions")
        return
    if state.startswith("disabled"):
        why = {"disabled_inactivity": " after 60 days with no activity", "disabled_fork": ", as in every new fork"}
        summary = f"{file} is disabled on GitHub{why.get(state, '')}, so it does not run."
        yield failed("workflow", summary, f"Run `gh workflow enable {file}`.", state=state)


def check_actions_allowed(repository: Repository) -> Iterator[Finding]:
    if repository.site.env.on_actions:
        return
    try:
        setting = repository.get("actions/permissions")
    except CannotLook as error:
        yield repository.unread("workflow", "whether Actions is turned on", error, "settings/actions")
        return
    remedy = "Under Settings > Actions > General, allow watchclock and the actions that the workflow uses."
    if not setting["enabled"]:
        yield failed("workflow", "GitHub Actions is turned off in this repository.", remedy)
    elif setting.get("allowed_actions") == "local_only":
        yield failed("workflow", "This repository may use only its owner's actions, not even the checkout.", remedy)
