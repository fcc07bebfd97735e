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
_RETRY = re.compile(r"\s{0,3}`?[/／](?:retry|ｒｅｔｒｙ)`?(?![a-z0-9_/-])[\s:.,!：。、！]*", re.IGNORECASE)
# In any language, a mail program names the sender of what it quotes. GitHub may have hidden the address.
_MAIL_QUOTE = re.compile(r"^.{0,200}(?:notifications@github\.com|\*{3}@\*{3}\.\*{3})>.{0,20}$", re.MULTILINE)


@dataclass(frozen=True)
class Comment:
    id: int
    author: str
    body: str
    at: datetime

    @property
    def is_retry(self) -> bool:
        return retry_note(self.body) is not None


def is_ours(body: str) -> bool:
    """With a person's token, watchclock writes under that person's name. A quotation of it is theirs."""
    last_line = body.strip().rpartition("\n")[2]  # Ours ends with its marker, whatever it quotes before that.
    unquoted = _unquoted(f"{own_text(body)}\n{last_line}")
    return NOTICE in unquoted or bool(work_in(unquoted))


def _unquoted(text: str) -> str:
    return "\n".join(line for line in text.split("\n") if not line.lstrip().startswith(">"))


def question_tag(claim_id: str) -> str:
    return f"{NOTICE}ended {claim_id} -->"


def own_text(body: str) -> str:
    """Without the notification that an answer by mail quotes. Where that has `>`, the answer may stand below it."""
    above, below, *_ = (*_MAIL_QUOTE.split(body.replace("\r\n", "\n"), maxsplit=1), "")
    return f"{above}{_unquoted(below) if below.lstrip().startswith('>') else ''}".strip()


def retry_note(body: str) -> str | None:
    """What a comment says beside `/retry`. None if no line of it, outside code and quotations, starts with that."""
    lines, fenced = own_text(body).split("\n"), False
    for place, line in enumerate(lines):
        fenced ^= line.lstrip().startswith(("```", "~~~"))
        if not fenced and (found := _RETRY.match(line)):
            return "\n".join([*lines[:place], line[found.end() :], *lines[place + 1 :]]).strip()
    return None


def words_in(body: str) -> str:
    """What a comment has for the prompt."""
    return own_text(body) if (note := retry_note(body)) is None else note


def asking(attempt: Attempt, comments: Sequence[Comment]) -> list[Comment]:
    """On an item's issue or a pull request: each `/retry` since the attempt began, and each reply since its question.

    An earlier reply does not count. With a person's token, it could be the agent's own.
    """
    tag = question_tag(attempt.id)
    question = next((each.id for each in comments if tag in each.body), 0)

    def asks(comment: Comment) -> bool:
        if comment.is_retry:
            return comment.at >= attempt.started or comment.id > question > 0
        is_later = comment.id > question if question else comment.at >= time_of(attempt.last)
        return attempt.outcome == Outcome.STOPPED and is_later and bool(own_text(comment.body))

    return [each for each in comments if not is_ours(each.body) and asks(each)]
