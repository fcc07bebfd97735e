"""Finds answers and `/retry` on a job's alerts, on its items' issues and on the pull requests that it revises."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from datetime import datetime
from functools import cached_property

from watchclock.alerts.causes import ERROR, kind_of
from watchclock.alerts.issue_store import IssueStore
from watchclock.alerts.marker import Alert, read_body
from watchclock.base.errors import GitHubError
from watchclock.base.outcomes import GOOD, Cause, Outcome
from watchclock.job.job_file import Job
from watchclock.ledger import watch_state
from watchclock.ledger.health import assess, subject_of
from watchclock.ledger.history import Attempt
from watchclock.ledger.item_trouble import episodes, has_own_items
from watchclock.ledger.records import new_record
from watchclock.ledger.replies import Comment, asking, is_ours, own_text, words_in
from watchclock.ledger.requests import (
    asked_key,
    is_delivered,
    is_stuck,
    items_left,
    latest_at,
    open_request_for,
    retry_record,
    undelivered,
    words,
)
from watchclock.ledger.tick import Tick, is_for_one_event
from watchclock.run.latest_comments import LatestComments, latest_comments
from watchclock.run.replying import Heard
from watchclock.run.session import Session
from watchclock.system.github.accounts import login_of
from watchclock.system.github.alert_token import alert_client, has_issues
from watchclock.system.github.client import GitHub, Json
from watchclock.system.github.writers import Writers

_ABOUT_A_RUN = frozenset({*Cause, "stopped", "waiting", "paused-breaker"})

Asking = Mapping[int, Sequence[Comment]]  # The comments that ask for some work, by the number of their issue.


def comment_from(data: Json) -> Comment:
    return Comment(data["id"], login_of(data), data.get("body") or "", datetime.fromisoformat(data["created_at"]))


def _places(asked: Asking) -> dict[int, str]:
    return {number: f"comment {listed[-1].id}" for number, listed in asked.items()}


def _is_in_an_episode(job: Job, attempt: Attempt) -> bool:
    """Whether it is in one for as long as the source lists its items."""
    return has_own_items(job, attempt) and not attempt.is_free and attempt.outcome not in GOOD


class CommentRequests:
    def __init__(self, session: Session, tick: Tick, writers: Writers) -> None:
        self.session, self.tick, self.writers = session, tick, writers
        self.job, self.history = session.job, session.ledger.history
        self.asks_for_a_tick = False  # The event is a `/retry` on an alert that is about no run, such as `overdue`.
        self._event = session.site.env.event if tick.event == "issue_comment" else {}
        self._listed: dict[int, list[Comment]] = {}
        self._latest = LatestComments()

    def heard(self) -> list[Heard]:
        if not has_issues(self.session.site):
            return []
        if self._item_issues and not self._event:
            self._latest = latest_comments(self._github, self.history, self._awaiting)
        asked: list[tuple[Attempt | str, Asking]] = [(each, self._about(each)) for each in self._awaiting]
        asked += self._about_slots()
        heard = [self._request(work, places) for work, places in asked if places] or self._other_retry()
        read = self._latest.remember
        return [*heard, Heard(new_record("reviews", self.tick.now, remember=read))] if read else heard

    def about_the_clock(self) -> Heard | None:
        """On the alert about records from the future, `/retry` says that the present time is the right one."""
        if not (has_issues(self.session.site) and (asked := self._on_alerts({ERROR}))):
            return None
        keys = [asked_key("comment", each.id) for listed in asked.values() for each in listed]
        record = new_record("clock", self.tick.now, remember=dict.fromkeys(keys, "done"))
        return Heard(record, "takes the present time as the right one, and continues.", _places(asked))

    @cached_property
    def _github(self) -> GitHub:
        return alert_client(self.session.site)

    @cached_property
    def _awaiting(self) -> list[Attempt]:
        """A failure that the next tick will try again has no alert yet, so nobody is expected to answer it."""
        job, history, now = self.job, self.history, self.tick.now
        listed = {attempt.id for attempts in episodes(job, history).values() for attempt in attempts}
        attempts = [
            attempt
            for attempt in undelivered(job, history, now)
            if self._event or attempt.id in listed or not _is_in_an_episode(job, attempt)
        ]
        is_told = attempts and (self._event or assess(job, history, now).problems)
        return [each for each in attempts if is_told or is_stuck(job, history, each) or open_request_for(history, each)]

    @cached_property
    def _item_issues(self) -> set[int]:
        return {item["issue"] for attempt in self._awaiting for item in attempt.items if "issue" in item}

    @cached_property
    def _alerts(self) -> list[Alert]:
        if self._latest.issues is not None and self._latest.issues <= self._item_issues:
            return []
        alerts = IssueStore(self.session.site, self.session.config.alerts).load(thorough=False)
        return [alert for alert in alerts if alert.failing and subject_of(self.job.name) in alert.marker.affected]

    def _about(self, attempt: Attempt) -> Asking:
        if revises := attempt.claim.get("revises"):
            return self._on_issues(attempt, [revises["pull"]])
        issues = [item["issue"] for item in items_left(self.history, attempt) if "issue" in item]
        causes = {cause for cause, attempts in episodes(self.job, self.history).items() if attempt in attempts}
        if (
            attempt.outcome not in GOOD
            and attempt is [each for each in self._awaiting if "revises" not in each.claim][-1]
        ):
            causes |= _ABOUT_A_RUN
        return {**self._on_issues(attempt, issues), **(self._on_alerts(causes) if causes else {})}

    def _about_slots(self) -> Iterator[tuple[Attempt | str, Asking]]:
        """The slots that have an alert because no tick came for them in time."""
        missed = watch_state.missed_slot(self.session.ledger.watch.data, self.job.name)
        for cause, slot in {"late": self.history.late_slot, "missed": missed}.items():
            tried = latest_at(self.history, self.history.in_slot(slot)) if slot else None
            if slot and not (tried and (tried.is_open or is_delivered(tried))):
                yield tried or slot, self._on_alerts({cause})

    def _on_issues(self, attempt: Attempt, numbers: Sequence[int]) -> Asking:
        found = {}
        for number in numbers:
            asked = self._new(asking(attempt, self._comments(number)))
            retries = [each for each in asked if each.is_retry]
            # A last word on closing an issue is no answer.
            is_closed = asked != retries and self._github.get(f"issues/{number}")["state"] != "open"
            found[number] = retries if is_closed else asked
        return {number: asked for number, asked in found.items() if asked}

    def _on_alerts(self, causes: Collection[str]) -> Asking:
        """An alert outlasts many runs, so all that was said on it counts: as answers, or as notes to a `/retry`."""
        found = {}
        for alert in self._alerts:
            marker = alert.marker
            if not (alert.number and marker.cause in causes):
                continue
            recent = (each for each in self._comments(alert.number) if not marker.relapses or each.at >= marker.first)
            said = [each for each in recent if own_text(each.body) and not is_ours(each.body)]
            is_question = alert.open and kind_of(marker.cause) == Outcome.STOPPED
            if is_question or self._new([each for each in said if each.is_retry]):
                found[alert.number] = self._new(said)
        return {number: asked for number, asked in found.items() if asked}

    def _comments(self, number: int) -> list[Comment]:
        if self._latest.issues is not None and number not in self._latest.issues:
            return []
        if number not in self._listed:
            try:
                listed = list(self._github.pages(f"issues/{number}/comments"))
            except GitHubError as error:
                if error.status not in {301, 404, 410}:  # The issue was transferred or deleted.
                    raise
                listed = []
            # The list can lag behind the very comment that started this run.
            own = self._event.get("comment") or {}
            is_here = (self._event.get("issue") or {}).get("number") == number and "created_at" in own
            listed += [own] if is_here and all(each["id"] != own["id"] for each in listed) else []
            self._listed[number] = [comment_from(each) for each in listed]
        return self._listed[number]

    def _new(self, comments: Sequence[Comment]) -> list[Comment]:
        fresh = (each for each in comments if not self.history.recall(asked_key("comment", each.id)))
        return [each for each in fresh if each.author in self.writers]

    def _request(self, work: Attempt | str, asked: Asking) -> Heard:
        comments = sorted((each for listed in asked.values() for each in listed), key=lambda each: each.id)
        is_answer = any(not any(each.is_retry for each in listed) for listed in asked.values())
        if isinstance(work, str):
            what = "will do the work of that slot"
        elif work.is_unfinished:
            what = "will try again to publish its finished work"
        else:
            what = "will continue with your answer" if is_answer else "will try this again"
            what += " when you press Re-run on its last run" if is_for_one_event(self.job, work) else ""
        record = retry_record(
            self.job, self.history, work, self.tick.now, why="answer" if is_answer else "retry", issue=list(asked)[-1],
            by=comments[-1].author, said=[words(each.author, words_in(each.body)) for each in comments],
            keys=[asked_key("comment", each.id) for each in comments],
        )  # fmt: skip
        return Heard(record, f"{what}.", _places(asked))

    def _other_retry(self) -> list[Heard]:
        """The event is a `/retry` on the job's alert or item, and no failed work belongs to it."""
        job, history = self.job, self.history
        issue, data = self._event.get("issue") or {}, self._event.get("comment") or {}
        if "created_at" not in data or not (comment := comment_from(data)).is_retry or is_ours(comment.body):
            return []
        body, number = read_body(issue.get("body") or ""), issue["number"]
        cause = kind_of(body.marker.cause) if body and subject_of(job.name) in body.marker.affected else None
        is_item = any(item.get("issue") == number for attempt in history.attempts for item in attempt.items)
        if not ((cause or is_item) and self._new([comment])):
            return []
        if history.live(self.tick.now):
            return [Heard(None, "is at work now, and tries again if that run fails.", {number: f"busy {comment.id}"})]
        is_about_a_run = is_item or (cause in _ABOUT_A_RUN and bool(history.records))
        self.asks_for_a_tick = bool(job.schedule or job.has("when")) and not is_about_a_run
        what = "looks for work that is due now" if self.asks_for_a_tick else "has no failed work here to try again"
        return [Heard(None, f"{what}.", {number: f"comment {comment.id}"})]
