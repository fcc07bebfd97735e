"""Which rows are due, and which cannot be judged. The source, the check and `watchclock table` all ask here."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field
from datetime import UTC, datetime, tzinfo
from typing import Any

from watchclock.base.finding import Finding, Status
from watchclock.base.times import find_time
from watchclock.base.words import counted, shown
from watchclock.tables.cell_words import CellMeaning, meaning_of
from watchclock.tables.rows import Row, read_rows

HOW_TO_CORRECT = (
    "Correct those rows. A due cell holds a date like 2026-10-15, or a dash if the row is never due. "
    "A done cell is empty until the row is done, and then holds the date."
)


@dataclass(frozen=True)
class PassedRow:
    """A row that is neither worked on nor taken as done, until a person corrects it."""

    file: str
    line: int
    key: str
    why: str

    def __str__(self) -> str:
        return f"{shown(self.key)} at {self.file}:{self.line}: {self.why}"

    def to_json(self) -> dict[str, Any]:
        return {"key": self.key, "line": self.line, "why": self.why}


@dataclass
class DueRows:
    rows: list[Row] = field(default_factory=list)
    passed_over: list[PassedRow] = field(default_factory=list)

    def warning(self, most: int = 20) -> str:
        """Names the rows that were passed over. Empty if there are none."""
        if not (count := len(self.passed_over)):
            return ""
        more = f" And {count - most} more." if count > most else ""
        return f"Skipped {counted(count, 'row')}. {' '.join(map(str, self.passed_over[:most]))}{more}"

    def finding(self) -> Finding:
        evidence = {"passed_over": [row.to_json() for row in self.passed_over[:50]]}
        return Finding("table", Status.WAITING, self.warning(), evidence, HOW_TO_CORRECT)


def select_due(
    rows: Sequence[Row], label: str, *, done: str | None, recurring: bool | None, now: datetime, zone: tzinfo
) -> DueRows:
    """A send list's row is done once, and a recurring row is due by its date alone.

    Where the kind of table is not known (None), a row that was last done before its due day is due again.
    """
    found = DueRows()
    for row in rows:
        try:
            if _is_due(row, None if recurring else done, recurring is False, now, zone):
                found.rows.append(row)
        except ValueError as error:
            found.passed_over.append(PassedRow(label, row.line, row.key, str(error)))
    return found


def _is_due(row: Row, done: str | None, once: bool, now: datetime, zone: tzinfo) -> bool:
    """ValueError where the row does not say."""
    if row.due > now and not row.fault:
        return False
    cell = row.cell(done) if done else ""
    meaning = meaning_of(cell)
    try:
        last = find_time(cell, zone) if meaning is CellMeaning.DONE and not once else None
    except ValueError as error:
        raise ValueError(f"{done}: {error}") from None
    if meaning is CellMeaning.DONE and last is None and not row.is_shifted:
        return False
    if row.fault:
        raise ValueError(row.fault)
    if meaning is CellMeaning.UNCLEAR:
        raise ValueError(f'{done}: {shown(cell)} says neither "done" nor "not yet".')
    return last is None or last.astimezone(zone).date() < row.due.astimezone(zone).date()


def rows_to_work_on(
    data: bytes,
    label: str,
    *,
    due: str,
    done: str | None,
    key: str | None,
    recurring: bool,
    now: datetime,
    zone: tzinfo = UTC,
) -> DueRows:
    """The due rows that can be items of work, in the file's order. An item needs a name of its own."""
    rows = read_rows(data, label, due=due, done=done, key=key, zone=zone)
    found = select_due(rows, label, done=done, recurring=recurring, now=now, zone=zone)
    lines: dict[tuple[str, datetime], list[int]] = defaultdict(list)
    for row in found.rows:
        lines[row.key, row.due].append(row.line)
    items = DueRows(passed_over=found.passed_over)
    for row in found.rows:
        twin = next((line for line in lines[row.key, row.due] if line != row.line), None)
        if row.key and twin is None:
            items.rows.append(row)
        else:
            why = f"it has the same key and date as line {twin}. Rename one, or set `key`."
            items.passed_over.append(PassedRow(label, row.line, row.key, why if row.key else "its key is empty."))
    items.passed_over.sort(key=lambda row: row.line)
    return items
