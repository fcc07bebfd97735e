"""Whose pull request, comment, issue or commit is this? The strongest evidence decides."""

import re
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, replace
from datetime import UTC, datetime, timedelta
from typing import TypeVar

from watchclock.base.markers import NOTICE, PastAttempt, RunScope, work_in, work_named_in
from watchclock.checks.work_commits import Commit, Person

T = TypeVar("T")

OUTSIDE_WINDOW = "outside the window"
# A marker counts whatever its date, so lists are read this far past the window's start.
OLDER_ENTRIES = 99
LONGEST_JOB = timedelta(hours=6)  # GitHub ends a job after this.
# How far back a list is read for what an earlier attempt made.
EARLIER_ATTEMPTS = timedelta(days=8)
_CLOCK_SLACK = timedelta(hours=1)
_RUN_LINK = re.compile(r"/actions/runs/(\d+)")
_CLAUDE = ("claude[bot]", "noreply@anthropic.com", "*+claude[bot]@users.noreply.github.com")


@dataclass(frozen=True)
class Window:
    """The stretches of time in which something new can have been made."""

    start: datetime
    end: datetime | None = None
    by_machine: "Window | None" = None

    @classmethod
    def of_run(cls, run: RunScope, now: datetime, machine_now: datetime, grace: timedelta | None = None) -> "Window":
        """--now moves the command's clock, but not git's or GitHub's, so a run lasts for a stretch on each."""
        began = datetime.fromtimestamp(int(run.started_epoch), UTC)
        if not (run.work and run.baseline is None):
            return cls(run.started, max(now, run.started) + _CLOCK_SLACK, cls(began, machine_now + _CLOCK_SLACK))
        # A dead run may be found days later, and what the bots have made since is not its work.
        length = max(run.ended - run.started if run.ended else LONGEST_JOB, grace or timedelta())
        is_unknown = began == run.started and abs(machine_now - now) >= _CLOCK_SLACK
        if is_unknown and not machine_now - length <= began <= machine_now:
            began = machine_now - length
        return cls(run.started, run.started + length, cls(began, began + length))

    @classmethod
    def until_now(cls, start: datetime, now: datetime, machine_now: datetime) -> "Window":
        """What is dated in the future would count for ever. What was made just now counts whatever --now says."""
        just_now = cls(max(start, machine_now - _CLOCK_SLACK), machine_now + _CLOCK_SLACK)
        return cls(start, now + _CLOCK_SLACK, just_now) if start <= now else cls(start)

    def __contains__(self, moment: datetime) -> bool:
        return self.overlaps(moment, moment)

    def overlaps(self, first: datetime, last: datetime) -> bool:
        inside = self.start <= last and (self.end is None or first <= self.end)
        return inside or (self.by_machine is not None and self.by_machine.overlaps(first, last))

    @property
    def earliest(self) -> datetime:
        return min(self.start, self.by_machine.start) if self.by_machine else self.start

    def recent(self, newest_first: Iterable[T], time_of: Callable[[T], datetime]) -> Iterator[T]:
        """The head of a list: everything since the window opened, and a few entries more."""
        older = 0
        for entry in newest_first:
            yield entry
            older += time_of(entry) < self.earliest
            if older == OLDER_ENTRIES:
                return


@dataclass(frozen=True)
class Post:
    """An issue, a pull request or a comment."""

    number: int
    url: str
    author: Person
    at: datetime
    body: str
    title: str = ""
    labels: tuple[str, ...] = ()
    is_dropped: bool = False  # Closed, and not by a merge.


@dataclass(frozen=True)
class Pull:
    post: Post
    updated: datetime
    branch: str
    sha: str
    draft: bool
    state: str
    from_fork: bool


@dataclass(frozen=True)
class LocalCommits:
    """What the run's own clone knows."""

    made: frozenset[str]  # Commits that were created here during the run, not merely fetched.
    branches: frozenset[str]


@dataclass(frozen=True)
class Attribution:
    """Each method gives the reason why something does not count, or None if it does."""

    window: Window
    authors: tuple[str, ...] = ()  # The check's `author`.
    run: RunScope | None = None  # None outside a run, where anybody but a routine bot counts.
    token_user: str | None = None
    workspace: LocalCommits | None = None  # None when the run worked on another machine.

    def of_post(self, post: Post) -> str | None:
        if objection := self._excluded(post.body, (post.author,)):
            return objection
        # Anyone can open an issue, so a marker counts only from an author that could be us.
        if self.is_marked(post.body) and (self._is_own(post.author) or post.author.is_app):
            return None
        if self._posted_earlier(post):
            return None
        return self._by_identity(post.body, (post.author,), post.at)

    def of_opening(self, pull: Pull) -> str | None:
        post = pull.post
        if self.run is None or self.is_marked(post.body):
            return self.of_post(post)
        if objection := self._excluded(post.body, (post.author,)):
            return objection
        if self.run.publishes:
            return self.of_post(post) or "not published by watchclock"
        if self._posted_earlier(post):
            return None
        if self.made_here(pull.sha) and post.at in self.window and not self._of_another_job(post.body):
            return None
        return self.of_post(post) or self._made_elsewhere(pull)

    def of_commit(self, commit: Commit, *, narrowed: bool) -> str | None:
        """`narrowed`: the check has some other way to tell this run's commit from another workflow's."""
        if objection := self._excluded("", commit.authors):
            return objection
        if self.is_marked(commit.message):
            return None
        # A person who works with Claude Code names it as a co-author too, and their squash keeps the trailer.
        people = commit.authors if self.authors or commit.author.is_routine else (commit.author,)
        if self.run and self.run.publishes:
            return self._by_identity(commit.message, people, commit.at) or "not published by watchclock"
        if self.made_here(commit.sha) and not self._of_another_job(commit.message):
            return None
        if self._committed_earlier(commit, narrowed=narrowed):
            return None
        if objection := self._by_identity(commit.message, people, commit.at):
            return objection
        # Metrics, formatters and releases commit as github-actions too.
        if self.run and not (narrowed or self.authors) and all(person.is_routine for person in commit.authors):
            return "could be any workflow's"
        return self._committed_elsewhere(commit)

    def is_marked(self, text: str) -> bool:
        return self.run is not None and not set(self.run.work).isdisjoint(work_in(text))

    def made_here(self, sha: str) -> bool:
        return self.workspace is not None and sha in self.workspace.made

    @property
    def earliest(self) -> datetime:
        """From when on lists must be read."""
        starts = [attempt.started for attempt in self.run.earlier] if self.run else []
        return min(self.window.earliest - EARLIER_ATTEMPTS, *starts) if starts else self.window.earliest

    def _posted_earlier(self, post: Post) -> bool:
        """An attempt that had other items too can only be held to its comments on this one."""
        is_on_item = self.run is not None and post.number in self.run.issues
        return any(
            post.url in attempt.counted
            or (post.url not in attempt.not_counted and not view._by_identity(post.body, (post.author,), post.at))
            for attempt, view in self._earlier_views()
            if is_on_item or not attempt.shared
        )

    def _committed_earlier(self, commit: Commit, *, narrowed: bool) -> bool:
        return any(
            commit.sha in attempt.counted or (commit.author.is_app and not view.of_commit(commit, narrowed=narrowed))
            for attempt, view in self._earlier_views()
            if not attempt.shared
        )

    def _earlier_views(self) -> Iterator[tuple[PastAttempt, "Attribution"]]:
        if self.run is None or self.run.publishes:
            return
        for attempt in self.run.earlier:
            run = replace(self.run, run_id=attempt.run_id, earlier=())
            yield attempt, replace(self, window=Window(attempt.started, attempt.ended), run=run, workspace=None)

    def _excluded(self, text: str, people: tuple[Person, ...]) -> str | None:
        if NOTICE in text:
            return "a notice of watchclock's own"
        if self.authors and not any(person.is_among(self.authors) for person in people):
            return "not by `author`"
        return None

    def _by_identity(self, text: str, people: tuple[Person, ...], at: datetime) -> str | None:
        if at not in self.window:
            return OUTSIDE_WINDOW
        if self.run is None:
            is_routine = all(person.is_routine and not person.is_actions for person in people)
            return "by a routine bot" if is_routine and not self.authors else None
        if self._of_another_job(text):
            return f"marked as the work of {work_named_in(text)[0]}"
        if not any(map(self._is_own, people)):
            return "by somebody else"
        runs = _RUN_LINK.findall(text)
        if runs and self.run.run_id not in runs and (self.run.run_id or people[0].is_app):
            return f"signed by workflow run {runs[0]}"
        return None

    def _of_another_job(self, text: str) -> bool:
        named = work_named_in(text)
        if self.run is None or not named or not set(self.run.work).isdisjoint(named):
            return False
        # A plain audit has no marker of its own, and may follow a job in the same workflow run.
        return bool(self.run.work) or self.run.run_id not in _RUN_LINK.findall(text)

    def _is_own(self, person: Person) -> bool:
        if self.authors:
            return person.is_among(self.authors)
        return person.is_actions or person.is_among(_CLAUDE) or self._is_token_user(person)

    def _is_token_user(self, person: Person) -> bool:
        return not person.address and person.name.casefold() == (self.token_user or "").casefold()

    def _made_elsewhere(self, pull: Pull) -> str | None:
        """Jobs share a bot, and a person shares a token with their own runs. The workspace tells them apart."""
        if self.workspace is None or pull.branch in self.workspace.branches:
            return None
        is_person = not (self.authors or pull.post.author.is_app)
        return "from a branch that this run did not make" if self.workspace.made or is_person else None

    def _committed_elsewhere(self, commit: Commit) -> str | None:
        """A run that commits in its workspace does not also commit somewhere else, unless GitHub squashes its work."""
        # A colleague's own Claude session signs as Claude too, but not as an app.
        is_a_session = (
            self.run and self.run.work and not (self.authors or commit.author.is_app or commit.author.is_routine)
        )
        if self.workspace and (self.workspace.made or is_a_session) and not commit.made_on_github:
            return "not made in this run's workspace"
        return None
