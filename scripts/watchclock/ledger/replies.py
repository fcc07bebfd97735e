"""Which comments ask a job for something. Who may ask is for the caller to find out."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime

from watchclock.base.markers import NOTICE, work_in
from watchclock.base.outcomes import Outcome
from watchclock.ledger.history import Attempt
from watchclock.ledger.records import time_of

# Also as a phone's keyboard writes it: in capitals, at full width, or with the backticks of our own hint.
_RETRY = re.compile(r"[ \u3000]{0,3}`?[/／](?:retry|ｒｅｔｒｙ)`?(?![a-z0-9_/-])[\s:.,：。、]*", re.IGNORECASE)
_MAIL_QUOTE = re.compile(r"^(?:On .{0,200}wrote:|.{0,200}<notifications@github\.com>.{0,20})\s*$", re.MULTILINE)


@dataclass(frozen=True)
class Comment:
    id: int
    author: str
    body: str
    at: datetime


def is_ours(body: str) -> bool:
    """With a person's token, watchclock writes under that person's name. A quotation of it is theirs."""
    unquoted = "\n".join(line for line in body.splitlines() if not line.lstrip().startswith(">"))
    return NOTICE in unquoted or bool(work_in(unquoted))


def question_tag(claim_id: str) -> str:
    return f"{NOTICE}ended {claim_id} -->"


def own_text(body: str) -> str:
    """Without the notification that an answer by mail quotes."""
    return _MAIL_QUOTE.split(body.replace("\r\n", "\n"))[0].strip()


def retry_note(body: str) -> str | None:
    """What a comment says beside `/retry`. None if no line of it, outside code and quotations, starts with that."""
    lines, fenced = own_text(body).split("\n"), False
    for place, line in enumerate(lines):
        fenced ^= line.lstrip().startswith(("```", "~~~"))
        if not fenced and (found := _RETRY.match(line)):
            return "\n".join([*lines[:place], line[found.end() :], *lines[place + 1 :]]).strip()
    return None


def asking(attempt: Attempt, comments: Sequence[Comment], *, is_open: bool) -> list[Comment]:
    """Each `/retry` since the attempt began and, on an open issue, each reply since its question."""
    tag = question_tag(attempt.id)
    question = next((each.id for each in comments if tag in each.body), 0)
    takes_answers = is_open and attempt.outcome == Outcome.STOPPED

    def asks(comment: Comment) -> bool:
        if retry_note(comment.body) is not None:
            return comment.at >= attempt.started or comment.id > question > 0
        is_later = comment.id > question if question else comment.at >= time_of(attempt.last)
        return takes_answers and is_later and bool(own_text(comment.body))

    return [each for each in comments if not is_ours(each.body) and asks(each)]
