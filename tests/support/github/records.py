"""What the fake stores. Tests read these, and may change their fields."""

from collections.abc import Callable
from dataclasses import dataclass, field
from datetime import datetime

BOT = "github-actions[bot]"
PERSON = "octocat"
ROLES = ("none", "read", "triage", "write", "maintain", "admin")
REACTIONS = ("+1", "-1", "laugh", "confused", "heart", "hooray", "rocket", "eyes")


@dataclass
class Person:
    login: str
    role: str
    association: str


@dataclass
class Token:
    login: str
    permissions: dict[str, str]
    push_access: bool = True
    of_job: Callable | None = None  # Under act: gives the running job's `permissions`, or None where it sets none.

    @property
    def is_installation(self):
        return self.login.endswith("[bot]")

    def may(self, level, scope):
        limit = self.of_job and self.of_job()
        return all(each.get(scope) in (level, "write") for each in (self.permissions, limit) if each is not None)


@dataclass
class Lag:
    """Keeps something out of the next `lists` lists that would show it, and out of all until `until`."""

    lists: int
    until: datetime


@dataclass
class Event:
    id: int
    event: str
    actor: str
    created_at: datetime
    label: str | None = None
    assignee: str | None = None
    rename: dict | None = None


@dataclass
class Reaction:
    id: int
    content: str
    author: str
    created_at: datetime


@dataclass
class Comment:
    id: int
    number: int
    body: str
    author: str
    created_at: datetime
    updated_at: datetime
    lag: Lag | None = None
    reactions: list[Reaction] = field(default_factory=list)
    edits: list[tuple[str, datetime]] = field(default_factory=list)  # Who changed the body, and when.


@dataclass(kw_only=True)
class LineComment(Comment):
    path: str
    line: int | None  # None once the line is outdated.
    commit_id: str
    review_id: int | None
    in_reply_to: int | None


@dataclass
class Review:
    id: int
    body: str
    author: str
    state: str
    created_at: datetime
    commit_id: str


@dataclass(kw_only=True)
class Issue:
    id: int
    number: int
    title: str
    body: str | None
    author: str
    created_at: datetime
    updated_at: datetime
    state: str = "open"
    state_reason: str | None = None
    closed_at: datetime | None = None
    closed_by: str | None = None
    locked: bool = False
    labels: list[str] = field(default_factory=list)
    assignees: list[str] = field(default_factory=list)
    comments: list[Comment] = field(default_factory=list)
    events: list[Event] = field(default_factory=list)
    reactions: list[Reaction] = field(default_factory=list)
    edits: list[tuple[str, datetime]] = field(default_factory=list)
    subscribers: set[str] = field(default_factory=set)
    lag: Lag | None = None


@dataclass(kw_only=True)
class Pull(Issue):
    head: str
    base: str
    head_sha: str
    base_sha: str
    draft: bool = False
    fork: str | None = None  # The owner of the fork that holds `head`.
    merged_at: datetime | None = None
    merge_commit_sha: str | None = None
    reviews: list[Review] = field(default_factory=list)
    review_comments: list[LineComment] = field(default_factory=list)


@dataclass
class Workflow:
    id: int
    name: str
    path: str
    state: str
    created_at: datetime
    dispatchable: bool


@dataclass
class Job:
    """`steps` maps each step's name to its conclusion. The conclusion is None until the job ends."""

    id: int
    name: str
    conclusion: str | None
    steps: dict[str, str | None]


@dataclass(kw_only=True)
class Run:
    id: int
    workflow: Workflow
    event: str
    status: str
    conclusion: str | None
    branch: str
    head_sha: str
    actor: str
    attempt: int
    created_at: datetime
    updated_at: datetime
    inputs: dict
    jobs: list[Job]
    cancellable: bool = True


@dataclass(frozen=True)
class Notification:
    """`kind` is opened, commented, closed, reopened, assigned or reviewed. `recipients` may well be empty."""

    kind: str
    number: int
    actor: str
    at: datetime
    recipients: frozenset[str]


@dataclass(frozen=True)
class Commit:
    """`author` and `committer` are each a name, an address and a date."""

    sha: str
    tree: str
    parents: list[str]
    author: list[str]
    committer: list[str]
    message: str
