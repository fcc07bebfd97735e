"""Finds answers and `/retry` on a job's alerts, on its items' issues and on the pull requests that it revises."""

from collections.abc import Iterator, Sequence
from datetime import datetime
from functools import cached_property

from watchclock.alerts.causes import kind_of
from watchclock.alerts.issue_store import IssueStore
from watchclock.alerts.marker import Alert, read_body
from watchclock.base.errors import GitHubError
from watchclock.base.outcomes import FREE, Cause
from watchclock.ledger.health import assess, subject_of
from watchclock.ledger.history import Attempt
from watchclock.ledger.item_trouble import episodes, has_own_items
from watchclock.ledger.records import Record, time_of
from watchclock.ledger.replies import Comment, asking, is_ours, own_text, retry_note
from watchclock.ledger.requests import (
    asked_key,
    is_stuck,
    items_left,
    late_slot,
    open_request_for,
    retry_record,
    slot_record,
    undelivered,
    words,
)
from watchclock.ledger.tick import Tick, is_for_one_event
from watchclock.run.notices import acknowledge
from watchclock.run.session import Session
from watchclock.system.github.alert_token import alert_client, has_issues
from watchclock.system.github.client import GitHub, Json
from watchclock.system.github.people import Writers, login_of

_ABOUT_A_RUN = frozenset({*Cause, "stopped", "waiting", "paused-breaker"})


def comment_from(data: Json) -> Comment:
    return Comment(data["id"], login_of(data), data.get("body") or "", datetime.fromisoformat(data["created_at"]))


class CommentRequests:
    def __init__(self, session: Session, tick: Tick, writers: Writers, *, dry_run: bool) -> None:
        self.session, self.tick, self.writers, self.dry_run = session, tick, writers, dry_run
        self.job, self.history = session.job, session.ledger.history
        self.asks_for_a_tick = False  # The event is a `/retry` on an alert that is about no run, such as `overdue`.
        self._event = session.site.env.event if tick.event == "issue_comment" else {}
        self._listed: dict[int, list[Comment]] = {}

    def records(self) -> list[Record]:
        """The acknowledgement goes first: if the tick dies, the next one finds both the comment and the reply."""
        if not has_issues(self.session.site):
            return []
        found = [*filter(None, map(self._request_for, self._awaiting)), *self._for_late_slot()]
        if not found:
            self._take_plain_retry()
        return found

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
            if self._event or not has_own_items(job, attempt) or attempt.id in listed or attempt.cause in FREE
        ]
        is_told = attempts and (self._event or assess(job, history, now).problems)
        return [each for each in attempts if is_told or is_stuck(job, history, each) or open_request_for(history, each)]

    @cached_property
    def _alerts(self) -> list[Alert]:
        alerts = IssueStore(self.session.site, self.session.config.alerts).load(thorough=False)
        return [alert for alert in alerts if alert.failing and subject_of(self.job.name) in alert.marker.affected]

    def _places(self, attempt: Attempt) -> Iterator[tuple[int, bool | None]]:
        """Each issue's number, and whether it is open if that is known."""
        if revises := attempt.claim.get("revises"):
            yield revises["pull"], None
            return
        yield from ((item["issue"], None) for item in items_left(self.history, attempt) if "issue" in item)
        by_cause = episodes(self.job, self.history)
        latest = [each for each in self._awaiting if "revises" not in each.claim][-1]
        for alert in self._alerts:
            cause = alert.marker.cause
            if alert.number and (attempt in by_cause.get(cause, ()) or (cause in _ABOUT_A_RUN and attempt is latest)):
                yield alert.number, alert.open

    def _comments(self, number: int) -> list[Comment]:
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

    def _request_for(self, attempt: Attempt) -> Record | None:
        found: dict[int, list[Comment]] = {}
        for number, is_open in self._places(attempt):
            asked = self._new(asking(attempt, self._comments(number), is_open=is_open is not False))
            # A last word on closing an issue is no answer.
            if asked and is_open is None and self._github.get(f"issues/{number}")["state"] != "open":
                asked = [each for each in asked if retry_note(each.body) is not None]
            found |= {number: asked} if asked else {}
        if not found:
            return None
        comments = sorted((each for asked in found.values() for each in asked), key=lambda each: each.id)
        notes = [retry_note(each.body) for each in comments]
        said = [words(c.author, own_text(c.body) if n is None else n) for c, n in zip(comments, notes, strict=True)]
        if attempt.is_unfinished:
            what = "will try again to publish its finished work"
        else:
            what = "will continue with your answer" if None in notes else "will try this again"
        when = " when you press Re-run on its last run" if is_for_one_event(self.job, attempt) else ""
        for number, asked in found.items():
            self._acknowledge(number, asked[-1], what + when)
        return retry_record(
            self.job, self.history, attempt, self.tick.now, why="answer" if None in notes else "retry",
            by=comments[-1].author, said=said, keys=[asked_key("comment", each.id) for each in comments],
            issue=list(found)[-1],
        )  # fmt: skip

    def _for_late_slot(self) -> Iterator[Record]:
        slot, served = late_slot(self.history), self.history.latest_served
        if not (slot and served):
            return
        for number in (alert.number for alert in self._alerts if alert.number and alert.marker.cause == "late"):
            recent = [each for each in self._comments(number) if each.at >= time_of(served) and not is_ours(each.body)]
            if asked := self._new([each for each in recent if retry_note(each.body) is not None]):
                self._acknowledge(number, asked[-1], "will do the work of that slot")
                said = [words(each.author, retry_note(each.body) or "") for each in asked]
                keys = [asked_key("comment", each.id) for each in asked]
                yield slot_record(self.job, slot, self.tick.now, by=asked[-1].author, said=said, keys=keys)

    def _take_plain_retry(self) -> None:
        issue, data = self._event.get("issue") or {}, self._event.get("comment") or {}
        body = read_body(issue.get("body") or "")
        if not (body and "created_at" in data and subject_of(self.job.name) in body.marker.affected):
            return
        comment = comment_from(data)
        if retry_note(comment.body) is None or is_ours(comment.body) or not self._new([comment]):
            return
        has_work = self.job.schedule or self.job.has("when")
        is_about_a_run = kind_of(body.marker.cause) in _ABOUT_A_RUN and bool(self.history.records)
        self.asks_for_a_tick = bool(has_work) and not is_about_a_run
        what = "looks for work that is due now" if self.asks_for_a_tick else "has no failed work left to try again"
        self._acknowledge(issue["number"], comment, what)

    def _acknowledge(self, number: int, comment: Comment, what: str) -> None:
        if not self.dry_run:
            acknowledge(self.session, number, what, f"comment {comment.id}")
