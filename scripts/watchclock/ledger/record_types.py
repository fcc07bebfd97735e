"""The fields of each type of record. mypy checks reads and writes against them, and `records.parse` the ledger itself.

A new field is one line here. A new type is a class, a base of `Fields` and a word in `Kind`.
`Time` is text in a record, and may be a datetime on its way in. `Unset` is a None on its way in, which is left out.
"""

from typing import Generic, Literal, Never, NotRequired, TypedDict, TypeVar

from watchclock.base.outcomes import Account

Time = TypeVar("Time")
Unset = TypeVar("Unset")
Kind = Literal[
    "claim",
    "prepared",
    "settle",
    "idle",
    "missed",
    "pause",
    "resume",
    "error",
    "warning",
    "snapshot",
    "clock",
    "lost",
    "request",
    "reviews",
]


class Header(TypedDict):
    v: int
    id: str
    type: str
    at: str


class ClaimedItem(TypedDict):
    id: str
    name: str
    issue: NotRequired[int]


class EarlierAttempt(TypedDict):
    started: str
    ended: str
    run_id: str
    shared: bool
    counted: list[str]
    not_counted: list[str]


class Proposal(TypedDict):
    number: int
    kind: str
    title: str
    fate: str


class Words(TypedDict):
    """What a person with write access said about the work."""

    by: str
    text: str
    question: NotRequired[str]  # What it answers.


class Revision(TypedDict):
    pull: int
    branch: str
    into: str
    reviews: list[str]
    start: NotRequired[str]  # The commit at which the branch left `into`.
    # These three are of the run that opened the pull request.
    slot: str
    at: str
    items: list[ClaimedItem]


class RecordedFinding(TypedDict):
    check: str
    status: str
    summary: str


class ClaimFields(TypedDict, Generic[Time, Unset], total=False):
    slot: Time
    items: list[ClaimedItem]
    attempt: int
    work: list[str]
    earlier: list[EarlierAttempt]
    request: str
    revises: Revision | Unset
    lease_until: Time
    reserved_usd: float | Unset
    ticket: bool | Unset
    rechecks: str | Unset
    base: str | Unset
    branch: str | Unset
    schedule: str
    run: dict[str, str] | Unset


class _AttemptFields(TypedDict, Generic[Time, Unset], total=False):
    claim: str
    slot: Time
    cost_usd: float | Unset
    cost_source: str | Unset
    session: str | Unset
    cause: str | Unset
    summary: str
    remedy: str
    retry_at: Time
    also_done: list[str] | Unset
    sent: dict[str, str]


class PreparedFields(_AttemptFields[Time, Unset], total=False):
    lease_until: Time
    result: str | Unset
    changed: bool | Unset
    state: list[str]


class SettleFields(_AttemptFields[Time, Unset], total=False):
    outcome: str
    left_open: list[str]
    detail: str | Unset
    links: list[str]
    counted: list[str]
    not_counted: list[str]
    saved: str | Unset
    state: list[str]
    findings: list[RecordedFinding]
    account: Account | Unset
    uses_attempt: bool | Unset
    unfinished: bool | Unset
    superseded: bool | Unset
    refused: bool | Unset
    recheck: bool | Unset
    run: dict[str, str] | Unset


class SkipFields(TypedDict, Generic[Time, Unset], total=False):
    """Of `idle` and `missed`."""

    slot: Time
    why: str
    passed_over: int | Unset
    count: int
    schedule: str
    run: dict[str, str] | Unset


class PauseFields(TypedDict, Generic[Time, Unset], total=False):
    """Of `pause` and `resume`."""

    why: str
    note: str
    until: Time


class RequestFields(TypedDict, Generic[Time, Unset], total=False):
    why: str
    by: str
    issue: int | Unset  # Where it was made.
    slot: Time
    items: list[ClaimedItem]
    revises: Revision | Unset
    follows: str  # The claim whose work is asked for again.
    tries: int | Unset
    thread: list[Words]
    reply: str  # What the job says to it, less its name. Also on `reviews`.
    reply_to: dict[str, str]  # By issue: the comment or review that the reply is for.
    ends: str  # In place of all the others: the request that is withdrawn.


class SnapshotFields(TypedDict, Generic[Time, Unset], total=False):
    first_at: Time
    attempts: int
    runs: int
    cost_usd: float | Unset
    outcomes: dict[str, int]
    failed_streak: int
    fates: dict[str, int]
    fates_until: int
    proposals: list[Proposal]  # Also on any other record: those that are new, or have a new fate.
    done_items: str
    item_failures: dict[str, int]
    remember: dict[str, str]
    failing: list[str]
    spend: dict[Time, float]
    tail_from: str
    folds: int
    index: str
    indexed: int
    volumes: dict[str, str]
    volume_room: int


class Fields(
    ClaimFields[Time, Unset],
    PreparedFields[Time, Unset],
    SettleFields[Time, Unset],
    SkipFields[Time, Unset],
    PauseFields[Time, Unset],
    RequestFields[Time, Unset],
    SnapshotFields[Time, Unset],
    total=False,
):
    """A name means one thing in every type."""

    remember: dict[str, str]  # On any record: facts for `History.recall`, which outlast it.
    dated: Time
    preview: bool


class Claim(Header, ClaimFields[str, Never]): ...


class Prepared(Header, PreparedFields[str, Never]): ...


class Settle(Header, SettleFields[str, Never]): ...


class Pause(Header, PauseFields[str, Never]): ...


class Snapshot(Header, SnapshotFields[str, Never]): ...


class Record(Header, Fields[str, Never]):
    """A record of any type. It is a plain dict, so the fields of a later release survive being read and written."""
