"""A job's `when.table`: its due rows as items, and the stamp that marks them as done."""

from collections.abc import Collection
from datetime import datetime, tzinfo
from typing import TYPE_CHECKING

from pydantic import Field

from watchclock.base.item import Item
from watchclock.base.schema import Flag, Model, RelativePath, Text
from watchclock.job.job_file import Job

if TYPE_CHECKING:
    from watchclock.tables.due_rows import DueRows
    from watchclock.tables.rows import Row


class TableKeys(Model):
    path: RelativePath = Field(description="The Markdown file.")
    due: Text = Field(description="The column of due dates.")
    done: Text | None = Field(default=None, description="The column that says when a row was done.")
    key: Text | None = Field(default=None, description="The column that names a row; the first by default.")
    recurring: Flag = Field(default=False, description="Rows come due again, and the run moves their dates itself.")

    @property
    def is_stamped(self) -> bool:
        """Whether watchclock fills in the `done` cell of a delivered row."""
        return self.done is not None and not self.recurring


def table_of(job: Job) -> TableKeys | None:
    return job.options(TableKeys, "when", "table") if job.has("when", "table") else None


def read_due(source: TableKeys, data: bytes, now: datetime, zone: tzinfo) -> "DueRows":
    from watchclock.tables.due_rows import rows_to_work_on

    return rows_to_work_on(data, source.path, **source.model_dump(exclude={"path"}), now=now, zone=zone)


def item_of(row: "Row", zone: tzinfo) -> Item:
    text = "\n".join(f"{header}: {cell}" for header, cell in row.cells.items())
    return Item(row.key, row.due.astimezone(zone).replace(tzinfo=None).isoformat(), text=text)


def stamped(source: TableKeys, data: bytes, item_ids: Collection[str], now: datetime, zone: tzinfo) -> bytes:
    """The table with today's date in the `done` cell of these rows. It replaces a word for "not yet", and no other."""
    from watchclock.tables.rows import set_cells

    today = {str(source.done): now.astimezone(zone).date().isoformat()}
    for row in read_due(source, data, now, zone).rows:
        if item_of(row, zone).id in item_ids:
            cells = {name: row.cell(name) for name in (source.due, str(source.done))}  # Rows can share a key.
            data = set_cells(data, source.path, row.key, today, key_column=source.key, where=cells)
    return data
