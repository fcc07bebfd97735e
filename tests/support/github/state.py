"""One repository's state, and every change to it. Tests seed with the same methods that the API's routes call."""

import itertools
from datetime import UTC, datetime, timedelta

from support.git import moment
from support.github.branches import BranchTable
from support.github.mentions import mentioned
from support.github.records import BOT, PERSON, Comment, Event, Issue, Notification, Pull, Reaction
from support.github.state_access import Access
from support.github.state_actions import Actions
from support.github.state_pulls import Pulls


class Repository(Access, Pulls, Actions):
    def __init__(self, git, full_name="acme/demo"):
        super().__init__()
        self.git = BranchTable(git) if isinstance(git, dict) else git
        self.full_name = full_name
        self.owner, self.name = full_name.split("/")
        self.url = "http://127.0.0.1"
        self.default_branch = "main"
        self.private = False
        self.has_issues = True
        self.allows_drafts = True
        self.max_per_page = 100
        self.unassignable = set()
        self.non_users = set()

        self.numbered = {}
        self.comments_by_id = {}
        self.labels = {}
        self.workflows = []
        self.runs = []
        self.notifications = []
        self._ids = itertools.count(5001)
        self._time = None
        self.token = self.add_token(BOT)
        self.permissions = self.tokens[self.token].permissions

    # The clock

    def now(self):
        return self._time or datetime.now(UTC)

    def set_time(self, time):
        self._time = moment(time)

    def advance(self, **duration):
        self._time = self.now() + timedelta(**duration)

    def _at(self, at):
        return (moment(at) if at else self.now()).replace(microsecond=0)

    # Reading

    def issue(self, number):
        """The issue or pull request with this number."""
        self.follow_branches()
        return self.numbered[number]

    def issues(self, state="all"):
        """Issues without pull requests, oldest first."""
        return [each for each in self.numbered.values() if type(each) is Issue and state in ("all", each.state)]

    def pulls(self, state="all"):
        self.follow_branches()
        return [each for each in self.numbered.values() if type(each) is Pull and state in ("all", each.state)]

    def comments(self, number=None):
        return list(self.numbered[number].comments if number else self.comments_by_id.values())

    def workflow(self, key):
        """The workflow with this id, file name or path, or None."""
        known = (each for each in self.workflows if str(key) in (str(each.id), each.path, each.path.split("/")[-1]))
        return next(known, None)

    # Issues

    def add_issue(self, title="An issue", body="", author=PERSON, labels=(), assignees=(), at=None):
        return self._open(Issue, labels, at, title=title, body=body or None, author=author, assignees=list(assignees))

    def _open(self, kind, labels, at, **fields):
        at = self._at(at)
        issue = kind(id=next(self._ids), number=len(self.numbered) + 1, created_at=at, updated_at=at, **fields)
        self.numbered[issue.number] = issue
        self.label_issue(issue.number, *labels, by=issue.author, at=at)
        for login in issue.assignees:
            self._log(issue, "assigned", issue.author, at, assignee=login)
        self._notify("opened", issue, issue.author, at, issue.body)
        return issue

    def touch(self, issue, at=None):
        issue.updated_at = max(issue.updated_at, self._at(at))

    def _log(self, issue, event, actor, at, label=None, **details):
        issue.events.append(Event(next(self._ids), event, actor, self._at(at), label, **details))
        self.touch(issue, at)

    def add_label(self, name):
        """Returns the label's name as first spelled: GitHub matches labels in any case."""
        return self.labels.setdefault(name.casefold(), name)

    def label_issue(self, number, *labels, by=PERSON, at=None):
        issue = self.numbered[number]
        for label in map(self.add_label, labels):
            if label not in issue.labels:
                issue.labels.append(label)
                self._log(issue, "labeled", by, at, label)

    def unlabel_issue(self, number, *labels, by=PERSON, at=None):
        issue = self.numbered[number]
        for label in labels:
            issue.labels.remove(label)
            self._log(issue, "unlabeled", by, at, label)

    def edit_issue(self, number, body=None, title=None, by=PERSON, at=None):
        """A new title is an event. A new body is none, and notifies nobody: only GraphQL tells of it."""
        issue = self.numbered[number]
        if title not in (None, issue.title):
            self._log(issue, "renamed", by, at, rename={"from": issue.title, "to": title})
            issue.title = title
        if body not in (None, issue.body or ""):
            issue.body = body or None
            issue.edits.append((by, self._at(at)))
        self.touch(issue, at)

    def assign_issue(self, number, *logins, by=PERSON, at=None):
        issue = self.numbered[number]
        for login in logins:
            if login not in issue.assignees:
                issue.assignees.append(login)
                self._log(issue, "assigned", by, at, assignee=login)
                self._notify("assigned", issue, by, self._at(at), only=[login])

    def lock_issue(self, number, by=PERSON, at=None):
        self.numbered[number].locked = True
        self._log(self.numbered[number], "locked", by, at)

    def close_issue(self, number, by=PERSON, reason="completed", at=None):
        self._set_state(self.numbered[number], "closed", reason, by, self._at(at))

    def reopen_issue(self, number, by=PERSON, at=None):
        self._set_state(self.numbered[number], "open", "reopened", by, self._at(at))

    def _set_state(self, issue, state, reason, actor, at):
        if issue.state == state:
            return
        issue.state, issue.state_reason = state, reason
        # GitHub goes on naming whoever last closed an issue after it is reopened.
        issue.closed_at, issue.closed_by = (at, actor) if state == "closed" else (None, issue.closed_by)
        event = "closed" if state == "closed" else "reopened"
        self._log(issue, event, actor, at)
        self._notify(event, issue, actor, at)

    def add_comment(self, number, body="A comment", author=PERSON, at=None):
        comment = self._comment(number, body, author, self._at(at))
        self.numbered[number].comments.append(comment)
        self.comments_by_id[comment.id] = comment
        return comment

    def _comment(self, number, body, author, at):
        self.touch(self.numbered[number], at)
        self._notify("commented", self.numbered[number], author, at, body)
        return Comment(next(self._ids), number, body, author, at, at)

    def edit_comment(self, comment, body, by=None, at=None):
        comment.body, comment.updated_at = body, self._at(at)
        comment.edits.append((by or comment.author, comment.updated_at))
        self.touch(self.numbered[comment.number], at)

    def react(self, subject, content="+1", by=PERSON, at=None):
        """Reacts to an issue or a comment, once for each person and content. Its `updated_at` does not move."""
        for reaction in subject.reactions:
            if (reaction.author, reaction.content) == (by, content):
                return reaction
        subject.reactions.append(Reaction(next(self._ids), content, by, self._at(at)))
        return subject.reactions[-1]

    # Notifications

    def notified(self, login=PERSON):
        """The notifications that reached this person."""
        return [each for each in self.notifications if login.casefold() in each.recipients]

    def _notify(self, kind, issue, actor, at, text=None, only=None):
        """Whoever writes in an issue, is assigned to it or is mentioned in it hears of all that follows."""
        joining = {*issue.assignees, *mentioned(text), *([] if kind == "assigned" else [actor])}
        issue.subscribers.update(login.casefold() for login in joining)
        audience = {login.casefold() for login in only or issue.subscribers | self.watchers} - {actor.casefold()}
        recipients = frozenset(login for login in audience if self.has_role(login, "read"))
        self.notifications.append(Notification(kind, issue.number, actor, at, recipients))
