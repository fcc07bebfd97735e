"""Schedules kept as Markdown tables: which rows are due, and how to change a cell."""

import difflib
import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime, tzinfo
from functools import lru_cache

from watchclock.base.errors import UsageError
from watchclock.base.times import date_pattern, find_time, parse_time, plain, shown
from watchclock.tables.markdown_tables import Line, Table, find_tables

NEVER = datetime(9999, 1, 1, tzinfo=UTC)  # When a row with no date is due.

_BLANK = re.compile(r"[-‐–—―−ー─]*|未|なし|n/a|none")
_NOT_YET = re.compile(r"未\w{1,3}|まだ|no|false|never|not yet|not sent|unsent|pending|todo|tbd|\[ ?\]|[☐□⬜]\ufe0f?")


@dataclass(frozen=True)
class Row:
    key: str
    due: datetime
    cells: Mapping[str, str]  # By header, as the table spells it.
    line: int

    def cell(self, column: str) -> str:
        if column in self.cells:
            return self.cells[column]
        return next(text for header, text in self.cells.items() if bare(header) == bare(column))


@lru_cache(maxsize=1024)
def bare(text: str) -> str:
    """A header, key or date as it is compared: in any case or width, bold or not."""
    return plain(text).strip("*_` ")


def is_blank(cell: str) -> bool:
    return _BLANK.fullmatch(bare(cell)) is not None


def is_undone(cell: str) -> bool:
    return is_blank(cell) or _NOT_YET.fullmatch(bare(cell)) is not None


def read_rows(
    data: bytes, label: str, *, due: str, done: str | None, key: str | None, zone: tzinfo, also: Sequence[str] = ()
) -> list[Row]:
    """The rows of every table that has all the named columns."""
    rows = []
    for table in _having(find_tables(data, label), [name for name in (due, done, key, *also) if name], label):
        due_at, done_at, key_at = (_index(table, name) for name in (due, done, key))
        for line, cells in _filled_rows(table):
            if done:
                _refuse_shifted(table, cells, done_at, f"{label}:{line.number}")
            try:
                moment = NEVER if is_blank(cells[due_at]) else parse_time(bare(cells[due_at]), zone)
            except ValueError as error:
                raise UsageError(f"{label}:{line.number}: {table.headers[due_at]}: {error}") from None
            rows.append(Row(cells[key_at], moment, dict(zip(table.headers, cells, strict=False)), line.number))
    return rows


def due_rows(
    data: bytes,
    label: str,
    *,
    due: str,
    done: str | None,
    key: str | None,
    recurring: bool,
    now: datetime,
    zone: tzinfo = UTC,
) -> list[Row]:
    """Items of work, in the file's order. A send list's row is done once; a recurring row is due by its date alone."""
    rows = [
        row
        for row in read_rows(data, label, due=due, done=done, key=key, zone=zone)
        if row.due <= now and (recurring or not done or is_undone(row.cell(done)))
    ]
    first_lines: dict[tuple[str, datetime], int] = {}
    for row in rows:
        if not row.key:
            raise UsageError(f"{label}:{row.line}: this row is due and its key is empty.", "Give the row a name.")
        if (first := first_lines.setdefault((row.key, row.due), row.line)) != row.line:
            raise UsageError(
                f"{label}:{row.line}: this row has the same key {shown(row.key)} and date as line {first}.",
                "Rename one, or take the key from a column that tells them apart.",
            )
    return rows


def done_on(row: Row, done: str, label: str, zone: tzinfo) -> datetime | None:
    """The date in a row's done cell, which may stand among other words."""
    try:
        return find_time(row.cell(done), zone)
    except ValueError as error:
        raise UsageError(f"{label}:{row.line}: {done}: {error}") from None


def is_open(row: Row, done: str | None, label: str, now: datetime, zone: tzinfo) -> bool:
    """Whether a row is due, in a table of either kind: one last done before its due day is due again."""
    if row.due > now or not done or is_undone(row.cell(done)):
        return row.due <= now
    last = done_on(row, done, label, zone)
    return last is not None and last.astimezone(zone).date() < row.due.astimezone(zone).date()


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
        _refuse_shifted(table, line.cells(), _index(table, column), f"{label}:{line.number}")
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
        raise UsageError(f"{label}:{best.line}: the table has no column {shown(column)}.", _nearest(column, known))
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


def _refuse_shifted(table: Table, cells: list[str], index: int, place: str) -> None:
    """A stray pipe pushes words into the next column, where they would read as "done", or be overwritten."""
    if len(cells) > len(table.headers) and not is_undone(cells[index]) and not date_pattern().search(cells[index]):
        raise UsageError(
            f"{place}: this row has {len(cells)} cells and the header has {len(table.headers)}.",
            "Write a pipe inside a cell as \\|.",
        )


def _nearest(word: str, known: list[str]) -> str:
    names = {bare(name)[:80]: name for name in known[:2000] if name}
    if close := difflib.get_close_matches(bare(word)[:80], names, n=1, cutoff=0.5):
        return f"Did you mean {shown(names[close[0]])}?"
    return f"Use one of: {', '.join(map(shown, list(names.values())[:12]))}." if names else "Add it."
