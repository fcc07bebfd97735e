"""A ticket as one short line. It says where the ticket lies in the ledger, and how to know a true copy of it."""

import base64
import contextlib
import hashlib
import json
import re
from dataclasses import dataclass

from watchclock.base.errors import UsageError
from watchclock.base.words import shown

# These characters can also name a workflow's artifact.
_LINE = re.compile(
    r"watchclock-(\d{1,6})\.([a-z0-9_-]{1,100})\.([0-9a-f]{16})\.([A-Za-z0-9_-]{1,1000})(?:\.([0-9a-f]{32}))?"
)
_FORMAT = 1


@dataclass(frozen=True)
class TicketLine:
    job: str
    claim: str
    ledger: str  # Empty where its name would give away a path or a password. Then `--ledger` must say it.
    branch_prefix: str
    digest: str  # Of the stored ticket.

    def __str__(self) -> str:
        place = base64.urlsafe_b64encode(json.dumps([self.ledger, self.branch_prefix]).encode()).decode()
        return f"watchclock-{_FORMAT}.{self.job}.{self.claim}.{place.rstrip('=')}.{self.digest}"


def digest_of(stored_ticket: bytes) -> str:
    return hashlib.sha256(stored_ticket).hexdigest()[:32]


def parse_ticket_line(text: str) -> TicketLine:
    found = _LINE.fullmatch(text.strip())
    if found and int(found[1]) > _FORMAT:
        raise UsageError(f"The ticket has format {found[1]}.", "Use the same release of watchclock in all three jobs.")
    with contextlib.suppress(ValueError, TypeError):
        ledger, prefix = json.loads(base64.urlsafe_b64decode(f"{found[4]}==" if found else ""))
        if found and re.fullmatch(r"[\w/-]*", prefix) and re.fullmatch(r"(\w[\w.-]*)?", ledger):
            return TicketLine(found[2], found[3], ledger, prefix, found[5] or "")
    raise UsageError(f"{shown(text)} is not a ticket.", "Pass the `ticket` that the gate gave, unchanged.")
