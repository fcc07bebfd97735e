"""One repository's state, and every change to it. Tests seed with the same methods that the API's routes call."""

import itertools
from datetime import UTC, datetime, timedelta
from pathlib import PurePosixPath

from support.git import moment
from support.github.branches import BranchTable
from support.github.records import (
    BOT,
    PERSON,
    Comment,
    Event,
    Issue,
    Job,
    Notification,
    Pull,
    Review,
    Run,
    Token,
    Workflow,
)

FULL_ACCESS = dict.fromkeys(["actions", "contents", "issues", "pull_requests"], "write")


class Repository:
    def __init__(self, git, full_name="acme/demo"):
        self.git = BranchTable(git) if isinstance(git, dict) else git
        self.full_name = full_name
        self.owner, self.name = full_name.split("/")
        self.url = "http://127.0.0.1"
        self.default_branch = "main"
        self.private = False
        self.has_issues = True
        self.allows_drafts = True
        self.actions_may_open_pulls = True
        self.max_per_page = 100
        self.unassignable = set()
        self.protected_branches = set()
        self.allowed_refs = ("refs/",)

        self.numbered = {}
        self.comments_by_id = {}
        self.labels = {}
        self.workflows = []
        self.runs = []
        self.notifications = []
        self.tokens = {}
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

    # Access

    def add_token(self, login=PERSON, push_access=True, **permissions):
        """A token that may write everything, but for the scopes given as "read" or "none"."""
        token = Token(login, FULL_ACCESS | permissions, push_access)
        secret = f"{'ghs' if token.is_installation else 'ghp'}_{next(self._ids):x>36}"
        self.tokens[secret] = token
        return secret

    def revoke(self, token):
        del self.tokens[token]

    def protect(self, branch):
        self.protected_branches.add(branch)

    def allow_only_refs(self, *prefixes):
        self.allowed_refs = prefixes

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
        self.notifications.append(Notification("opened", issue.number, issue.author, at))
        return issue

    def touch(self, issue, at=None):
        issue.updated_at = max(issue.updated_at, self._at(at))

    def _log(self, issue, event, actor, at, label=None):
        issue.events.append(Event(next(self._ids), event, actor, self._at(at), label))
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
        self.notifications.append(Notification(event, issue.number, actor, at))

    def add_comment(self, number, body="A comment", author=PERSON, at=None):
        comment = self._comment(number, body, author, self._at(at))
        self.numbered[number].comments.append(comment)
        self.comments_by_id[comment.id] = comment
        return comment

    def _comment(self, number, body, author, at):
        self.touch(self.numbered[number], at)
        self.notifications.append(Notification("commented", number, author, at))
        return Comment(next(self._ids), number, body, author, at, at)

    # Pull requests

    def add_pull(
        self,
        title="A change",
        body="",
        author=PERSON,
        head=None,
        base=None,
        files=None,
        draft=False,
        labels=(),
        at=None,
    ):
        """Opens a pull request. Its author first commits `files` to `head`, or one new file if `head` is new."""
        head, base = head or f"change-{len(self.numbered) + 1}", base or self.default_branch
        if files or head not in self.git.branches():
            self.git.commit(head, files or {f"{head}.txt": title}, title, author, self._at(at), start=base)
        branches = self.git.branches()
        sides = {"head": head, "base": base, "head_sha": branches[head], "base_sha": branches[base]}
        pull = self._open(Pull, labels, at, title=title, body=body or None, author=author, draft=draft, **sides)
        self.git.set_ref(f"refs/pull/{pull.number}/head", pull.head_sha)
        return pull

    def merge_pull(self, number, by=PERSON, at=None):
        """Squashes the pull request into its base, and returns the new commit's SHA."""
        pull, at = self.issue(number), self._at(at)
        pull.merge_commit_sha = self.git.squash(pull.base, pull.head_sha, f"{pull.title} (#{number})", pull.author, at)
        pull.merged_at = at
        self._log(pull, "merged", by, at)
        self.close_issue(number, by, None, at)
        return pull.merge_commit_sha

    def add_review(self, number, body="A review", author=PERSON, state="COMMENTED", at=None):
        review = Review(next(self._ids), body, author, state, self._at(at))
        self.numbered[number].reviews.append(review)
        self.touch(self.numbered[number], at)
        return review

    def add_review_comment(self, number, body="A comment", author=PERSON, at=None):
        comment = self._comment(number, body, author, self._at(at))
        self.numbered[number].review_comments.append(comment)
        return comment

    def follow_branches(self):
        """Moves each open pull request to its branch's tip, and closes one whose branch is gone."""
        pulls = [each for each in self.numbered.values() if each.state == "open" and type(each) is Pull]
        branches = self.git.branches() if pulls else {}
        for pull in pulls:
            if pull.head not in branches or pull.base not in branches:
                self.close_issue(pull.number, reason=None)
            elif branches[pull.head] != pull.head_sha:
                pull.head_sha, pull.base_sha = branches[pull.head], branches[pull.base]
                self.git.set_ref(f"refs/pull/{pull.number}/head", pull.head_sha)
                self.touch(pull)

    # Actions

    def add_workflow(self, file="nightly.yml", name=None, state="active", dispatchable=True, at="2020-01-01T00:00:00Z"):
        path = PurePosixPath(file if "/" in file else f".github/workflows/{file}")
        self.workflows.append(
            Workflow(next(self._ids), name or path.stem, str(path), state, self._at(at), dispatchable)
        )
        return self.workflows[-1]

    def add_run(
        self,
        workflow="nightly.yml",
        conclusion="success",
        status="completed",
        event="schedule",
        at=None,
        seconds=60,
        run_id=None,
        attempt=1,
        branch=None,
        actor=PERSON,
        inputs=None,
        jobs=None,
    ):
        """A run that began `at` and took `seconds`. `jobs` is {job name: {step name: conclusion}}."""
        if not isinstance(workflow, Workflow):
            workflow = self.workflow(workflow) or self.add_workflow(workflow)
        at, branch, ended = self._at(at), branch or self.default_branch, status == "completed"
        conclusion = conclusion if ended else None
        if jobs is None:
            jobs = {} if conclusion == "startup_failure" else {"work": {"Run": conclusion}}
        run = Run(
            id=run_id or next(self._ids),
            workflow=workflow,
            event=event,
            status=status,
            conclusion=conclusion,
            branch=branch,
            head_sha=self.git.resolve(branch) or "0" * 40,
            actor=actor,
            attempt=attempt,
            created_at=at,
            updated_at=at + timedelta(seconds=seconds if ended else 0),
            inputs=inputs or {},
            jobs=[
                Job(next(self._ids), name, _job_conclusion(steps, conclusion), steps) for name, steps in jobs.items()
            ],
        )
        self.runs.append(run)
        return run


def _job_conclusion(steps, run_conclusion):
    passed = run_conclusion and set(steps.values()) - {"skipped"} == {"success"}
    return "success" if passed else run_conclusion
