"""Alerts that are kept as GitHub issues."""

import logging
from dataclasses import replace
from datetime import datetime
from functools import cached_property

from watchclock.alerts import wording
from watchclock.alerts.marker import Alert, Body, Key, Phase, read_body, write_body
from watchclock.alerts.recipients import Recipients, is_login
from watchclock.alerts.step import Action, AlertStep
from watchclock.base.errors import GitHubError
from watchclock.base.markers import NOTICE
from watchclock.base.times import iso
from watchclock.job.config import AlertSettings
from watchclock.system.github.accounts import ACTIONS_BOT, is_app
from watchclock.system.github.alert_token import ALERT_TOKEN, alert_client
from watchclock.system.github.client import Json
from watchclock.system.github.issues import Issue, Issues
from watchclock.system.site import Site

log = logging.getLogger(__name__)

_NAME_SOMEBODY = "Set `alerts.assignees` in config.yml, or WATCHCLOCK_NOTIFY."


class IssueStore:
    def __init__(self, site: Site, settings: AlertSettings) -> None:
        self._site = site
        self._github = alert_client(site)
        # The token says whose issues are ours. It also writes the alerts that the workflow's token may not.
        self._api = Issues(self._github, site.env.token or "")
        self._settings = settings
        self._issues: dict[int, Issue] = {}
        self.raced = False  # Somebody opened an issue between our reading and our own opening.

    def load(self, *, thorough: bool) -> list[Alert]:
        """Every alert. `thorough` spends a request or two on issues that are too new to be listed."""
        try:
            self._issues = self._api.likely_ours(next(iter(self._settings.labels), None))
        except GitHubError as error:
            if error.status != 410:  # With Issues turned off there are no alerts. Opening one says so.
                raise
        return self.catch_up() if thorough else self._alerts()

    def catch_up(self) -> list[Alert]:
        """Every alert, with those that were opened since the last look."""
        self._issues |= self._api.unlisted(self._issues)
        return self._alerts()

    def number_of(self, key: Key) -> int | None:
        failing = [alert for alert in self._alerts() if alert.failing and alert.marker.key == key]
        return min(failing, key=lambda alert: (not alert.open, alert.number)).number if failing else None

    def closed_by_person(self, alert: Alert) -> datetime | None:
        """When it was closed, unless an app did that."""
        assert alert.number is not None
        closer, at = self._api.closing(alert.number)
        return None if is_app(closer) else at

    @cached_property
    def writer(self) -> str:
        return ACTIONS_BOT if self._site.env.get(ALERT_TOKEN) else self._api.login

    @cached_property
    def recipients(self) -> Recipients:
        return Recipients(self._github, self._site.env, self._settings, self.writer)

    def apply(self, step: AlertStep, now: datetime) -> int | None:
        """Writes what the step changes, and gives the number of the issue to look at."""
        see = self.number_of(step.see) if step.see else None
        if step.after is None or step.after == step.before:
            return see or (step.after.number if step.after else None)
        if step.before is None or step.before.number is None:
            return self._open(step.after, now)
        if step.action is Action.SUPERSEDED and see is None:
            return step.before.number  # The issue that was to replace it could not be opened, so it stays.
        issue = self._issues[step.before.number]
        # The comment goes first: if the edit fails, the next report repeats the step and finds the comment there.
        mention = self._reach(issue) if step.is_news and step.after.open else ""
        if said := f"{mention}\n\n{wording.comment(step, now, see)}".strip():
            self._comment(issue, said, step.action, step.before)
        self._edit(issue, step.after, now, see)
        return issue.number

    def _alerts(self) -> list[Alert]:
        return [alert for issue in self._issues.values() if (alert := self._alert_in(issue))]

    def _alert_in(self, issue: Issue) -> Alert | None:
        body = None if issue.is_pull else read_body(issue.body)
        if body is None:
            return None
        signed = issue.by_insider and body.marker.by == issue.author
        if body.displaced and body.marker.by != issue.author:
            return None  # A quotation of another issue.
        if signed or issue.author == ACTIONS_BOT or issue.author == self._api.login:
            return Alert(replace(body.marker, by=""), body.text, issue.open, issue.number)
        return None

    def _open(self, alert: Alert, now: datetime) -> int:
        marker = replace(alert.marker, by=self.writer)
        fields: Json = {
            "title": marker.title,
            "body": write_body(Body(marker, alert.text), wording.status(marker, now)),
        }
        known = set(self._issues)

        def find() -> Issue | None:
            self._issues |= self._api.likely_ours(None)
            self.catch_up()
            # An app does not know its own name before its first reply, so its issue is told by the whole body.
            new = (issue for number, issue in sorted(self._issues.items()) if number not in known)
            ours = (issue for issue in new if issue.by_insider or issue.author == self._api.login)
            return next((issue for issue in ours if issue.body == fields["body"]), None)

        extras = {"labels": self._settings.labels, "assignees": self.recipients.first_choice() if alert.open else ()}
        extras = {name: values for name, values in extras.items() if values}
        while True:
            try:
                issue = self._api.create(fields | extras, find=find)
                break
            except GitHubError as error:
                if error.status != 422 or not extras:
                    raise
                dropped, _ = extras.popitem()
                log.warning("GitHub refused the alert (%s), so it is sent without %s.", error.message, dropped)
        self._issues[issue.number] = issue
        self.raced |= issue.number > max(known, default=0) + 1
        if issue.author != marker.by or not alert.open:
            self._edit(issue, alert, now, None)
        if alert.open and (mention := self._reach(issue)):
            self._comment(issue, mention, Action.OPENED, alert)
        return issue.number

    def _reach(self, issue: Issue) -> str:
        """Assigns an issue that is nobody's. Gives a mention to post where GitHub will not assign it."""
        recipients = self.recipients
        if set(issue.assignees) - {issue.author} or not recipients.wanted:
            return ""
        configured = [name for name in recipients.configured if is_login(name) and name != self.writer]
        if configured and self._assign(issue, configured):
            return ""
        if recipients.default and self._assign(issue, recipients.default):
            return wording.mention(configured)
        if not (configured or recipients.default):
            own = "" if is_app(self.writer) else f"GitHub does not tell {self.writer} what their token did. "
            log.warning("Issue #%d may notify nobody. %s%s", issue.number, own, _NAME_SOMEBODY)
        return wording.mention([*configured, *recipients.default])

    def _assign(self, issue: Issue, logins: list[str]) -> bool:
        try:
            return bool(set(self._api.assign(issue.number, logins).assignees) - {issue.author})
        except GitHubError as error:
            log.warning("Issue #%d could not be assigned (%s).", issue.number, error.message)
            return False

    def _edit(self, issue: Issue, alert: Alert, now: datetime, see: int | None) -> None:
        old = read_body(issue.body)
        assert old is not None
        status = wording.status(alert.marker, now) + (f"\n\nFollowed in #{see}." if see else "")
        body = replace(old, marker=replace(alert.marker, by=issue.author), text=alert.text)
        # State and marker travel together, so that racing reporters cannot leave what looks like a person's closing.
        fields: Json = {"body": write_body(body, status)}
        if alert.open:
            fields["state"] = "open"
        elif issue.open:
            reason = "completed" if alert.marker.phase is Phase.RECOVERED else "not_planned"
            fields |= {"state": "closed", "state_reason": reason}
        if issue.title == old.marker.title != alert.marker.title:
            fields["title"] = alert.marker.title
        self._issues[issue.number] = self._api.edit(issue.number, fields)

    def _comment(self, issue: Issue, text: str, action: Action, before: Alert) -> None:
        tag = f"{NOTICE}{action} {before.marker.relapses} {iso(before.marker.told)} -->"
        try:
            self._api.comment_once(issue.number, text, tag, author=issue.author)
        except GitHubError as error:
            if error.status != 403:
                raise
            # A locked issue takes no comment, but can still be edited, closed and reopened.
            log.warning(
                "Issue #%d does not accept comments (%s). Unlock it to be notified.", issue.number, error.message
            )
