"""Compares a table before and after: was each due row done with evidence, or honestly left?"""

import re
from collections import defaultdict, deque
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import date, datetime, tzinfo
from enum import StrEnum

from watchclock.base.times import find_time
from watchclock.base.words import shown
from watchclock.tables.cell_words import CellMeaning, bare, is_blank, is_undone, meaning_of
from watchclock.tables.rows import Row


class RowAnswer(StrEnum):
    DONE = "done"
    EXPLAINED = "explained"
    UNANSWERED = "unanswered"
    FAULTY = "faulty"


def paired(before: Sequence[Row], after: Sequence[Row]) -> list[tuple[Row, Row | None]]:
    """Each earlier row with what became of it. Among rows of one key, the most alike pair first."""
    matches: dict[int, Row] = {}
    for level in (3, 2, 1):
        taken = {row.line for row in matches.values()}
        free: dict[object, deque[Row]] = defaultdict(deque)
        for row in after:
            if row.line not in taken:
                free[_likeness(row)[:level]].append(row)
        for row in before:
            if row.line not in matches and (candidates := free.get(_likeness(row)[:level])):
                matches[row.line] = candidates.popleft()
    return [(row, matches.get(row.line)) for row in before]


def _likeness(row: Row) -> tuple[object, ...]:
    return bare(row.key), row.due, tuple(row.cells.values())


@dataclass(frozen=True)
class Standard:
    """What counts as an answer."""

    label: str
    due: str
    done: str | None
    note: str | None
    evidence_matches: str | None
    reason_matches: str | None
    start: datetime
    now: datetime
    zone: tzinfo

    def answer(self, old: Row, new: Row | None, *, stamped: bool = False) -> tuple[RowAnswer, str]:
        """The verdict on a row that was due, and its reason as the rest of a sentence.

        `stamped`: watchclock marks this row as done if the run is delivered.
        """
        if new is None:
            return RowAnswer.FAULTY, "was deleted or renamed"
        if new.fault:
            return RowAnswer.FAULTY, f"can no longer be read at {self.label}:{new.line}: {new.fault.rstrip('.')}"
        if self._claims_done(old, new):
            fault = self._date_fault(old, new) or self._evidence_fault(old, new)
            return (RowAnswer.FAULTY, fault) if fault else (RowAnswer.DONE, "was done")
        if new.due != old.due:
            dates = f"from {shown(old.cell(self.due))} to {shown(new.cell(self.due))}"
            return RowAnswer.FAULTY, f"was not done, yet its due date was moved {dates}"
        if stamped:
            return self._before_stamp(old, new)
        reasons = list(self._new_words(old, new))
        if not reasons:
            return RowAnswer.UNANSWERED, "was not done, and got no new reason"
        if not _any_match(self.reason_matches, reasons):
            return RowAnswer.FAULTY, f"was not done, and its reason does not match {shown(self.reason_matches)}"
        return RowAnswer.EXPLAINED, "was not done, and says why"

    def _before_stamp(self, old: Row, new: Row) -> tuple[RowAnswer, str]:
        """A reason cannot pass here: the row would be stamped, and never sent."""
        words = list(self._new_words(old, new))
        if self.reason_matches and not self.evidence_matches and _any_match(self.reason_matches, words):
            return RowAnswer.UNANSWERED, f"was not done, and says {shown(words[0])}"
        if self._evidence_fault(old, new):
            return RowAnswer.UNANSWERED, "got no new evidence that it was done"
        return RowAnswer.DONE, "was done"

    def _claims_done(self, old: Row, new: Row) -> bool:
        if self.done is None:
            return _any_match(self.evidence_matches, list(self._new_words(old, new)))
        return bare(new.cell(self.done)) != bare(old.cell(self.done)) and not is_undone(new.cell(self.done))

    def _date_fault(self, old: Row, new: Row) -> str | None:
        if self.done is None:
            return None
        cell = new.cell(self.done)
        is_evidence = self.evidence_matches and _any_match(self.evidence_matches, [cell])
        if meaning_of(cell) is CellMeaning.UNCLEAR and not is_evidence:
            return f"has {shown(cell)} in {self.done}, which is neither a date nor a word for done"
        try:
            when = find_time(cell, self.zone)
        except ValueError as error:
            return f"has a date in {self.done} that cannot be read: {str(error).rstrip('.')}"
        if when:
            if self._day(when) > self._day(self.now):
                return f"is marked done on {self._day(when)}, which is in the future"
            if self._day(when) < self._day(min(old.due, self.start)):
                return f"is marked done on {self._day(when)}, before it was due"
        if meaning_of(old.cell(self.done)) is CellMeaning.DONE and new.due <= old.due:
            return "was done again, but its next due date was not moved on"
        return None

    def _evidence_fault(self, old: Row, new: Row) -> str | None:
        words = list(self._new_words(old, new))
        if self.evidence_matches is None:
            return None if words or self.note is None else f"is marked done, with no new evidence in {self.note}"
        if _any_match(self.evidence_matches, [*words, new.cell(self.done)] if self.done else words):
            return None
        return f"is marked done, with no new evidence that matches {shown(self.evidence_matches)}"

    def _new_words(self, old: Row, new: Row) -> Iterator[str]:
        """What was written in the note; with no such column, in any cell but the dates."""
        dates = {bare(self.due), bare(self.done or self.due)}
        earlier = {bare(header): bare(text) for header, text in old.cells.items()}
        for header, text in new.cells.items():
            counts = bare(header) == bare(self.note) if self.note else bare(header) not in dates
            added = _added(old.cells.get(header, ""), text)
            if counts and not is_blank(added) and bare(text) != earlier.get(bare(header)):
                yield added

    def _day(self, moment: datetime) -> date:
        return moment.astimezone(self.zone).date()


def _added(before: str, after: str) -> str:
    """Where a note was added to, only the addition: last time's evidence does not count again."""
    rest = after.removeprefix(before)
    if is_blank(before) or rest == after or rest[:1].isalnum():
        return after
    return re.sub(r"^(?:<br ?/?>|[\s,;./、。])+", "", rest)


def _any_match(pattern: str | None, texts: Sequence[str]) -> bool:
    return pattern is None or any(re.search(pattern, text) for text in texts)
