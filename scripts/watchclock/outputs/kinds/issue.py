"""`kind: issue`: opens an issue, and closes or updates the job's last one."""

import hashlib
from collections.abc import Sequence
from typing import Annotated, Literal

from pydantic import BeforeValidator, Field

from watchclock.base.markers import NOTICE, work_in
from watchclock.base.schema import Text
from watchclock.base.secrets import redact
from watchclock.base.words import plain
from watchclock.ledger.proposals import ISSUE, Fate, proposal
from watchclock.outputs.agent_text import safe_plain
from watchclock.outputs.base import FinishedWork
from watchclock.outputs.comment_once import STALL
from watchclock.outputs.outbox.fields import Labels, Title, TypedLabels, check_body, chosen_labels
from watchclock.outputs.outbox.kind import FileKeys, OutboxFile, OutboxKeys, Sent, SentKind, signed
from watchclock.system.github.client import Json
from watchclock.system.github.issues import Issue, Issues, label_names

_LAST = "issue last written"
_ABOUT_KEYS = " To report a finding only once, add a `key` that names it: a key that was used before opens no issue."


class OwnIssueKeys(OutboxKeys):
    labels: Labels = Field(default=(), description="Labels that every issue gets.")
    allow_labels: Labels = Field(default=(), description="Labels that the file may choose.")
    previous: Annotated[Literal["keep", "close", "update"], BeforeValidator(lambda value: plain(str(value)))] = Field(
        default="keep", description="What becomes of this job's last issue: `keep`, `close` or `update`."
    )


class IssueFileKeys(FileKeys):
    verbatim = ("title", "key")

    title: Title
    labels: TypedLabels = ()
    key: Text = ""


class IssueOutput(SentKind[OwnIssueKeys, IssueFileKeys]):
    """New issues."""

    kind = "issue"
    job_keys = OwnIssueKeys
    file_keys = IssueFileKeys
    needs_github = True
    permissions = {"issues": "no issue can be opened"}

    @property
    def labels(self) -> Sequence[str]:
        return (*self.options.labels, *self.options.allow_labels)

    def instructions(self, issues: Sequence[int]) -> tuple[str, str]:
        allowed = ", ".join(self.options.allow_labels)
        labels = f" `labels` may list: {allowed}." if allowed else ""
        # A digest that gave each issue the same key would never be written again.
        key = _ABOUT_KEYS if self.options.previous == "keep" else ""
        return f"opens an issue.{labels}{key}", "---\nkind: issue\ntitle: The issue's title\n---\nIts text."

    def validated(self, keys: IssueFileKeys, body: str, issues: Sequence[int]) -> IssueFileKeys:
        check_body(body, required=False)
        chosen = chosen_labels([*self.options.labels, *keys.labels], [*self.options.allow_labels, *self.options.labels])
        return keys.model_copy(update={"labels": chosen, "key": " ".join(keys.key.split())})

    def subject(self, file: OutboxFile[IssueFileKeys]) -> str:
        return _key(file) or file.name

    def sent_before(self, file: OutboxFile[IssueFileKeys], work: FinishedWork) -> str | None:
        used = work.memory.recall(f"key {_key(file)}") if file.keys.key else None
        last = work.memory.recall(_LAST) if self.options.previous == "update" else None
        return None if last and used == _link(work, int(last)) else used

    def send(self, file: OutboxFile[IssueFileKeys], work: FinishedWork) -> Sent:
        site, marker, key = work.site, file.marker(work.markers), _key(file)
        key_marker = f"<!-- Watchclock-Key: {work.job.name}/{key} -->" if key else ""
        looked_at, known = site.now(), _issues_of_job(work)
        previous = _of_last_run(work, known, updates=self.options.previous == "update")
        number = next((issue.number for issue in known if marker in issue.body), None)
        if number is None:
            updated = next((issue for issue in previous if issue.open and self.options.previous == "update"), None)
            same_key = (_link(work, issue.number) for issue in known if key and key_marker in issue.body)
            used = next(same_key, None) or (work.memory.recall(f"key {key}") if key else None)
            if used and not (updated and used == _link(work, updated.number)):
                return Sent(f"No issue was opened, because the job has used its key before, in {used}", is_new=False)
            text = work.postable(file.body)
            fields = {
                "title": safe_plain(redact(file.keys.title, site.env.secrets)),
                "body": signed(work, work.markers, text, marker, *filter(None, [key_marker])),
            }
            number = (_account(work).edit(updated.number, fields) if updated else _open(file, work, fields)).number
            if site.now() - looked_at > STALL:
                number = _without_copies(work, marker, number)
        work.memory.proposals.append(proposal(number, ISSUE, file.keys.title))
        _complete_labels(work, number, file.keys.labels)
        for issue in previous if self.options.previous == "close" else ():
            if issue.number < number:
                _replace(work, issue)
        work.memory.remember |= {f"key {key}": _link(work, number)} if key else {}
        work.memory.remember |= {_LAST: str(number)} if self.options.previous == "update" else {}
        return Sent(f"Wrote issue #{number}", _link(work, number))


def _key(file: OutboxFile[IssueFileKeys]) -> str:
    return hashlib.sha256(plain(file.keys.key).encode()).hexdigest()[:16] if file.keys.key else ""


def _open(file: OutboxFile[IssueFileKeys], work: FinishedWork, fields: Json) -> Issue:
    def find() -> Issue | None:
        return next((issue for issue in _issues_of_job(work) if file.marker(work.markers) in issue.body), None)

    return _account(work).create(fields | {"labels": list(file.keys.labels)}, find=find)


def _replace(work: FinishedWork, issue: Issue) -> None:
    """An earlier try may have closed it, and ended before its record. That must not pass for a person's approval."""
    if issue.open:
        work.site.github.write("PATCH", f"issues/{issue.number}", {"state": "closed"})
    elif not (work.is_resumed and _account(work).closing(issue.number)[0] == issue.author):
        return
    work.memory.proposals.append(proposal(issue.number, ISSUE, issue.title, Fate.REPLACED))


def _account(work: FinishedWork) -> Issues:
    return Issues(work.site.github, work.site.env.token or "")


def _link(work: FinishedWork, number: int) -> str:
    return f"{work.site.env.server_url}/{work.site.repository}/issues/{number}"


def _issues_of_job(work: FinishedWork) -> list[Issue]:
    """Oldest first, with those that the lists do not show yet."""
    account = _account(work)
    found = account.likely_ours(None)
    while max(late := account.unlisted(found), default=0) > max(found, default=0):
        found |= late

    def is_ours(issue: Issue) -> bool:
        marked = any(marker.startswith(f"{work.job.name}/") for marker in work_in(issue.body))
        is_work = marked and not issue.is_pull and NOTICE not in issue.body
        return is_work and account.may_be_us(issue.author)

    return [issue for _, issue in sorted((found | late).items()) if is_ours(issue)]


def _of_last_run(work: FinishedWork, known: Sequence[Issue], *, updates: bool) -> list[Issue]:
    earlier = [issue for issue in known if set(work.markers).isdisjoint(work_in(issue.body))]
    # An update can make an older issue the last one.
    updated = work.memory.recall(_LAST) if updates else None
    last = [issue for issue in earlier if str(issue.number) == updated] or earlier[-1:]
    return [issue for issue in earlier if work_in(issue.body) == work_in(last[0].body)]


def _without_copies(work: FinishedWork, marker: str, number: int) -> int:
    """A runner that stalled may have opened a second issue. An issue cannot be deleted, so it is closed."""
    first, *copies = sorted({number, *(issue.number for issue in _issues_of_job(work) if marker in issue.body)})
    for copy in copies:
        fields = {"state": "closed", "state_reason": "duplicate", "body": f"A copy of #{first}.\n\n{NOTICE} copy -->"}
        work.site.github.write("PATCH", f"issues/{copy}", fields)
    return first


def _complete_labels(work: FinishedWork, number: int, labels: Sequence[str]) -> None:
    """An updated issue keeps the labels that people gave it. GitHub drops, without a word, those it will not set."""
    wanted, github = {label.casefold() for label in labels}, work.site.github
    if wanted and not wanted <= label_names(github.get(f"issues/{number}")["labels"]):
        after = label_names(github.write("POST", f"issues/{number}/labels", {"labels": list(labels)}))
        if not wanted <= after:
            work.warn(f"GitHub left labels off #{number}. The token's owner needs write access to set them.")
