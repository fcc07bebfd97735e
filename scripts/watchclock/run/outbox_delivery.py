"""Sends an attempt's outbox files in order. Each is recorded as it arrives, so a retry sends only what is left."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Any

from watchclock.base.errors import PublishError
from watchclock.base.finding import Finding, Status
from watchclock.base.item import Item
from watchclock.ledger.history import History
from watchclock.outputs.base import FinishedWork
from watchclock.outputs.outbox.kind import OutboxFile, Sent
from watchclock.outputs.outbox.validation import Outbox
from watchclock.system.github.reachable import IssueClosedOff, read_issue


def sent_so_far(history: History, claim: str) -> dict[str, str]:
    """The files that have arrived, by name, each with its link if it has one."""
    own = (record for record in history.records if record.get("claim") == claim)
    return {name: link for record in own for name, link in record.get("sent", {}).items()}


@dataclass
class OutboxDelivery:
    outbox: Outbox
    work: FinishedWork
    sent: dict[str, str]
    findings: list[Finding]  # The delivery's own list, which this adds to.
    repeats: dict[str, str] = field(default_factory=dict)  # Files that an earlier run has sent, each with the reason.

    def confirm(self) -> None:
        """Before anything goes out: the job still allows the files, and each number that the agent chose exists."""
        if faults := self.outbox.faults:
            fault = f"The job has changed, and no longer allows its outbox. {faults[0].summary}"
            raise PublishError(fault, faults[0].remedy, final=not self.sent)
        if self.work.is_resumed:
            return
        targets = {number: file for kind, file in self.outbox.to_send if (number := kind.target(file))}
        for number in sorted(targets.keys() - self.work.issues):
            try:
                read_issue(self.work.site.github, number)
            except IssueClosedOff as error:
                fault = f"{targets[number].name}: {error.fault} Nothing was sent."
                raise PublishError(fault, "Give the agent the right numbers.", final=True) from None

    def send(self, keep_lease: Callable[[], None], record: Callable[[str, Sent], None], *, published: bool) -> None:
        refused = []
        for kind, file in self.outbox.to_send:
            if file.name in self.sent:
                self._note(file, Sent("Sent by an earlier tick", self.sent[file.name]))
                continue
            keep_lease()
            try:
                done = kind.send(file, self.work)
            except IssueClosedOff as error:
                refused.append(f"{file.name} was not sent: {error.fault}")
                continue
            self._note(file, done)
            if done.is_new:
                self.sent[file.name] = done.link
                record(file.name, done)
            else:
                self.repeats[file.name] = f"{file.name}: {done.summary}."
        unsent = {file.name for _, file in self.outbox.to_send} - self.sent.keys() - self.repeats.keys()
        short = self.outbox.shortfalls([file for file in self.outbox.files if file.name not in unsent])
        if refused and (short or not (published or self.sent)):
            remedy = "Unlock or restore the issue if you can; a later tick sends the file without the work."
            raise PublishError(" ".join([*refused[:5], *short]), remedy)
        for sentence in refused:
            self.work.warn(sentence)

    def _note(self, file: OutboxFile[Any], done: Sent) -> None:
        evidence = {"name": file.name, "kind": file.output.kind} | ({"url": done.link} if done.link else {})
        summary = f"{file.name}: {done.summary}{f': {done.link}' if done.link else '.'}"
        self.findings.append(Finding("outbox", Status.OK, summary, evidence))

    def unanswered(self, items: Sequence[Item]) -> list[Item]:
        """The issues among the items that nothing has reached."""
        reached = {kind.target(file) for kind, file in self.outbox.to_send if file.name in self.sent}
        return [item for item in items if item.issue and item.issue not in reached]
