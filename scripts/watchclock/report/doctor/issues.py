"""What a job needs of Issues: that they are on, that its labels exist, and that an alert reaches a person."""

import shlex
from collections.abc import Iterator
from urllib.parse import quote

from watchclock.alerts.recipients import Recipients, is_login
from watchclock.base.errors import CannotLook
from watchclock.base.finding import Finding
from watchclock.checks.engine import checks_of
from watchclock.job.config import AlertSettings
from watchclock.lint.claude_step import raises_alerts
from watchclock.report.doctor.findings import failed, ok
from watchclock.report.doctor.repository import Repository, status_of
from watchclock.report.doctor.subjects import Subject
from watchclock.system import notify
from watchclock.system.github.accounts import ACTIONS_BOT

_TURN_ON = "Under Settings > General > Features, turn on Issues."
_NAME_SOMEBODY = f"Name a person with write access under `alerts.assignees` in config.yml, or set {notify.VARIABLE}."


def check_issues(repository: Repository, subject: Subject) -> Iterator[Finding]:
    effects = [effect for scope, effect in subject.permissions.items() if scope == "issues"]
    leaves = [leaf for check in checks_of(subject.job) for leaf in check.leaves] if subject.job else []
    effects += [f"its `{leaf.kind}` check cannot hold" for leaf in leaves if leaf.needs_issues]
    if effects and not repository.get()["has_issues"]:
        yield failed("issues", f"Issues are turned off, so for {subject.name} {effects[0]}.", _TURN_ON)


def check_labels(repository: Repository, subject: Subject) -> Iterator[Finding]:
    """GitHub makes a label when it is first set. But nobody can choose one that does not exist."""
    awaited = [label for label in (subject.source.labels if subject.source else ()) if "{{" not in label]
    given = [label for output in subject.outputs for label in output.labels if "{{" not in label]
    if not (awaited or given):
        return
    existing = {label["name"].casefold() for label in repository.listed("labels")}
    missing = [label for label in dict.fromkeys((*awaited, *given)) if label.casefold() not in existing]
    for label in missing:
        if label in awaited:
            summary = f"{subject.name} takes its work from the label {label!r}, which does not exist."
            yield failed("labels", summary, f"Run `gh label create {shlex.quote(label)}`.", labels=[label])
        else:
            summary = f"The label {label!r} does not exist. GitHub makes it when {subject.name} first sets it."
            yield ok("labels", summary, labels=[label])
    if not missing:
        yield ok("labels", f"The labels of {subject.name} exist.")


def check_alerts(repository: Repository, subject: Subject, settings: AlertSettings) -> Iterator[Finding]:
    try:
        yield from _alerts(repository, subject, settings)
    except CannotLook as error:
        yield repository.unread("alerts", "whom an alert would notify", error, "settings/access")


def _alerts(repository: Repository, subject: Subject, settings: AlertSettings) -> Iterator[Finding]:
    site = repository.site
    if notifies := subject.is_given(site, notify.VARIABLE):
        yield ok("alerts", f"Alerts go to the addresses in {notify.VARIABLE}. Doctor sent nothing to them.")
    if subject.steps and not any(raises_alerts(use.step) for use in subject.steps):
        if subject.job and not notifies:
            summary = f"The workflow of {subject.name} raises no alert, so a failure shows only as a red run."
            yield failed("alerts", summary, f"Give the command `--alert`, or set {notify.VARIABLE}.")
    elif site.repository is None and not subject.steps:
        if not notifies:
            yield ok("alerts", f"Without {notify.VARIABLE}, a failure here shows only in the exit code and `status`.")
    elif not repository.get()["has_issues"]:
        if not notifies:
            summary = "Issues are turned off, so no alert can be raised."
            yield failed("issues", summary, f"{_TURN_ON} Or set {notify.VARIABLE}.")
    else:
        yield from _recipients(repository, subject, settings, notifies=notifies)


def _recipients(
    repository: Repository, subject: Subject, settings: AlertSettings, *, notifies: bool
) -> Iterator[Finding]:
    site = repository.site
    writer = ACTIONS_BOT if subject.steps else _own_login(repository)
    recipients = Recipients(site.github, site.env, settings, writer)
    people = []
    for name in recipients.configured:
        if why := _why_not_reached(repository, name, writer):
            yield failed("alerts", f"`alerts.assignees` names {name}, but {why}.", _NAME_SOMEBODY)
        else:
            people.append(name)
    people = people or (recipients.default if recipients.wanted else [])
    if not people:
        people = [each["login"] for each in repository.listed("subscribers") if each["login"] != writer]
    if people:
        alert = "An alert" if subject.steps else "With `run --alert`, an alert"
        yield ok("alerts", f"{alert} would notify {', '.join(people[:10])}.", recipients=people)
    elif not notifies:
        own = "" if writer == ACTIONS_BOT else f" GitHub does not tell {writer} what their own token did."
        yield failed("alerts", f"An alert would notify nobody.{own}", _NAME_SOMEBODY, recipients=[])


def _own_login(repository: Repository) -> str:
    try:
        return str(repository.get("/user")["login"])
    except CannotLook as error:
        if status_of(error) in {403, 404}:  # An app's token.
            return ACTIONS_BOT
        raise


def _why_not_reached(repository: Repository, name: str, writer: str) -> str | None:
    if not is_login(name):
        return "an alert cannot notify a team or an app"
    if name.casefold() == writer.casefold():
        return "GitHub notifies nobody of what their own token did"
    try:
        access = repository.get(f"collaborators/{quote(name)}/permission")["permission"]
    except CannotLook as error:
        if status_of(error) == 404:
            return "GitHub has no such user"
        raise
    return "that account cannot see the repository" if access == "none" else None
