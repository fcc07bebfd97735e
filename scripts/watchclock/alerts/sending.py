"""Carries out a plan: in Issues, through Apprise, or both. One step that fails stops no other."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

from watchclock.alerts import wording
from watchclock.alerts.file_store import remembered, state_file
from watchclock.alerts.issue_store import IssueStore
from watchclock.alerts.marker import Alert
from watchclock.alerts.step import Action, AlertStep
from watchclock.base.errors import CannotLook
from watchclock.job.config import AlertSettings
from watchclock.system import notify
from watchclock.system.site import Site

Planner = Callable[[Sequence[Alert]], list[AlertStep]]


@dataclass(frozen=True)
class AlertChange:
    subject: str
    cause: str
    action: Action
    issue: int | None


class IssuesUnread(CannotLook):
    """The issues could not even be listed, so no alert is known to be open."""


class AlertSender:
    def __init__(self, site: Site, planner: Planner) -> None:
        self._site = site
        self._planner = planner
        self._now = site.now()
        self._notifies = bool(notify.addresses(site.env))
        self._changes: list[AlertChange] = []
        self._errors: list[CannotLook] = []
        self._failure: type[CannotLook] = CannotLook

    def through_issues(self, settings: AlertSettings, *, thorough: bool) -> None:
        store = IssueStore(self._site, settings)
        done: list[tuple[AlertStep, int | None]] = []
        try:
            done = self._write(store, self._planner(store.load(thorough=thorough)))
            if store.raced:
                done = _after_race(done, self._write(store, self._planner(store.catch_up())))
        except CannotLook as error:
            self._errors.append(error)
            self._failure = CannotLook if done else IssuesUnread
        github_failed = bool(self._errors)
        for step, number in done:
            self._changes.append(AlertChange(*step.key, step.action, number))
            self._notify(step, number)
        # Apprise takes over what GitHub would not take, and later sees those alerts to their end.
        if self._notifies and (github_failed or state_file(self._site).exists()):
            self.through_apprise(only_endings=not github_failed)

    def through_apprise(self, *, only_endings: bool = False) -> None:
        in_issues = {(change.subject, change.cause) for change in self._changes}
        with remembered(state_file(self._site), self._now) as alerts:
            for step in self._planner(list(alerts.values())):
                told = step.key in in_issues
                if (told or only_endings) and (step.before is None or step.problem):
                    continue
                if told or self._notify(step, None):  # What nobody received is not remembered, and is sent again.
                    alerts.update({step.key: step.after} if step.after else {})
                    self._changes += [] if told else [AlertChange(*step.key, step.action, None)]

    def finish(self) -> list[AlertChange]:
        if self._errors:
            faults = " ".join(list(dict.fromkeys(error.fault for error in self._errors))[:3])
            remedies = " ".join(dict.fromkeys(error.remedy for error in self._errors))
            raise self._failure(f"An alert could not be delivered. {faults}", remedies)
        return self._changes

    def _write(self, store: IssueStore, steps: Sequence[AlertStep]) -> list[tuple[AlertStep, int | None]]:
        done = []
        for step in steps:
            try:
                done.append((step, store.apply(step, self._now)))
            except CannotLook as error:
                self._errors.append(error)
        return done

    def _notify(self, step: AlertStep, number: int | None) -> bool:
        """False if there was news and it reached nobody."""
        if not (self._notifies and step.is_news and step.after):
            return True
        url = f"{self._site.env.server_url}/{self._site.repository}/issues/{number}" if number else ""
        try:
            notify.send(self._site.env, *wording.message(step, self._now, url), good_news=not step.after.open)
        except CannotLook as error:
            self._errors.append(error)
            return isinstance(error, notify.PartlySent)
        return True


def _after_race(
    first: list[tuple[AlertStep, int | None]], second: list[tuple[AlertStep, int | None]]
) -> list[tuple[AlertStep, int | None]]:
    """What we did, where an issue of ours that lost to an earlier one counts as a repeat of that one."""
    lost = {number for step, number in second if step.action is Action.DUPLICATE}
    repeats = {step.key: (step, number) for step, number in second if step.action is not Action.DUPLICATE}
    return [repeats.get(step.key, (step, number)) if number in lost else (step, number) for step, number in first]
