"""Schedules kept as Markdown tables: their rows, and how to change a cell."""

import difflib
import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime, tzinfo

from watchclock.base.errors import UsageError
from watchclock.base.times import date_pattern, parse_time
from watchclock.base.words import shown
from watchclock.tables.cell_words import bare, is_blank, is_undone, says_done, visible
from watchclock.tables.markdown_tables import Line, Table, find_tables

NEVER = datetime(9999, 1, 1, tzinfo=UTC)  # When a row with no date is due.


@dataclass(frozen=True)
class Row:
    key: str
    due: datetime
    cells: Mapping[str, str]  # By header, as the table spells it.
    line: int
    fault: str = ""  # Why its due date cannot be known. Such a row is never due.
    is_shifted: bool = False  # A stray pipe has moved its cells.

    def cell(self, column: str) -> str:
        if column in self.cells:
            return self.cells[column]
        return next(text for header, text in self.cells.items() if bare(header) == bare(column))


def read_rows(
    data: bytes, label: str, *, due: str, done: str | None, key: str | None, zone: tzinfo, also: Sequence[str] = ()
) -> list[Row]:
    """The rows of every table that has all the named columns."""
    rows = []
    for table in _having(find_tables(data, label), [name for name in (due, done, key, *also) if name], label):
        due_at, done_at, key_at = (_index(table, name) for name in (due, done, key))
        for line, cells in _filled_rows(table):
            moment, fault = _due_date(table.headers[due_at], cells[due_at], zone)
            shift = _shift(table, cells, done_at) if done else ""
            named = dict(zip(table.headers, cells, strict=False))
            rows.append(Row(cells[key_at], moment, named, line.number, shift or fault, bool(shift)))
    return rows


def _due_date(header: str, cell: str, zone: tzinfo) -> tuple[datetime, str]:
    try:
        return parse_time(visible(cell), zone), ""
    except ValueError as error:
        needs_no_date = is_blank(cell) or says_done(cell) or bare(cell) == bare(header)
        return NEVER, "" if needs_no_date else f"{header}: {str(error).replace(shown(visible(cell)), shown(cell))}"


def set_cells(
    data: bytes,
    label: str,
    key: str,
    values: Mapping[str, str],
    *,
    key_column: str | None = None,
    where: Mapping[str, str] | None = None,
) -> bytes:
    """The file with new text in some cells of one row. `where` tells rows of one key apart by their other cells."""
    return edit_row(data, label, key, values, key_column, where or {})[0]


def edit_row(
    data: bytes, label: str, key: str, values: Mapping[str, str], key_column: str | None, where: Mapping[str, str]
) -> tuple[bytes, dict[str, str]]:
    """The new file, and the row's cells as they then read."""
    columns = [*values, *where, *([key_column] if key_column else [])]
    table, line = _only_row(_having(find_tables(data, label), columns, label), label, key, key_column, where)
    changed = line
    for column, value in values.items():
        if re.search(r"[\0\ud800-\udfff]", value):
            raise UsageError(f"The value for {shown(column)} is not text.", "Give it as UTF-8.")
        if shift := _shift(table, line.cells(), _index(table, column)):
            raise UsageError(f"{label}:{line.number}: {shift}")
        changed = changed.with_cell(_index(table, column), value)
    text = data.decode()
    edited = text[: line.start] + changed.text + text[line.start + len(line.text) :]
    return edited.encode(), dict(zip(table.headers, _padded(table, changed), strict=False))


def _only_row(
    tables: list[Table], label: str, key: str, key_column: str | None, where: Mapping[str, str]
) -> tuple[Table, Line]:
    rows = []
    for table in tables:
        key_at, wanted = _index(table, key_column), {_index(table, name): bare(text) for name, text in where.items()}
        rows += [
            (cells[key_at], table, line)
            for line, cells in _filled_rows(table)
            if all(bare(cells[index]) == text for index, text in wanted.items())
        ]
    found = [row for row in rows if row[0] == key] or [row for row in rows if bare(row[0]) == bare(key)]
    if not found:
        raise UsageError(f"{label}: no row has the key {shown(key)}.", _nearest(key, [row[0] for row in rows]))
    if len(found) > 1:
        numbers = ", ".join(str(line.number) for _, _, line in found[:10])
        raise UsageError(
            f"{label}: the key {shown(key)} is ambiguous: it names the rows on lines {numbers}.",
            "Rename one, or take the key from a column that tells them apart.",
        )
    return found[0][1:]


def _having(tables: list[Table], columns: Sequence[str], label: str) -> list[Table]:
    if not tables:
        raise UsageError(
            f"{label} holds no table.",
            "A table is a header row with a row of |---|---| below it, outside code blocks and comments.",
        )

    def missing(table: Table) -> list[str]:
        headers = {bare(header) for header in table.headers}
        return [column for column in columns if bare(column) not in headers]

    chosen = [table for table in tables if not missing(table)]
    if not chosen:
        best = min(tables, key=lambda table: len(missing(table)))
        column = missing(best)[0]
        known = best.headers if len(missing(best)) < len(columns) else [h for table in tables for h in table.headers]
        free = [header for header in known if bare(header) not in map(bare, columns)] or known
        raise UsageError(f"{label}:{best.line}: the table has no column {shown(column)}.", _nearest(column, free))
    for table in chosen:
        headers = [bare(header) for header in table.headers]
        if twice := [column for column in columns if headers.count(bare(column)) > 1]:
            raise UsageError(f"{label}:{table.line}: two columns are named {shown(twice[0])}.", "Rename one.")
    return chosen


def _index(table: Table, column: str | None) -> int:
    return [bare(header) for header in table.headers].index(bare(column)) if column else 0


def _filled_rows(table: Table) -> Iterator[tuple[Line, list[str]]]:
    for line in table.body:
        if any(cells := _padded(table, line)):
            yield line, cells


def _padded(table: Table, line: Line) -> list[str]:
    cells = line.cells()
    return cells + [""] * (len(table.headers) - len(cells))


def _shift(table: Table, cells: list[str], index: int) -> str:
    """A stray pipe pushes words into the next column, where they would read as "done", or be overwritten."""
    if len(cells) > len(table.headers) and not is_undone(cells[index]) and not date_pattern().search(cells[index]):
        return (
            f"this row has {len(cells)} cells and the header has {len(table.headers)}. Write a pipe in a cell as \\|."
        )
    return ""


def _nearest(word: str, known: list[str]) -> str:
    names = {bare(name)[:80]: name for name in known[:2000] if name}
    if close := difflib.get_close_matches(bare(word)[:80], names, n=1, cutoff=0.5):
        return f"Did you mean {shown(names[close[0]])}?"
    return f"Use one of: {', '.join(map(shown, list(names.values())[:12]))}." if names else "Add it."
