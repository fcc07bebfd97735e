"""A job's `when.table`: its due rows as items, and the stamp that marks them as done."""

from collections.abc import Collection, Iterator
from datetime import datetime, tzinfo

from pydantic import Field

from watchclock.base.item import Item
from watchclock.base.schema import Flag, Model, RelativePath, Text
from watchclock.job.job_file import Job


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


def due_items(source: TableKeys, data: bytes, now: datetime, zone: tzinfo) -> Iterator[tuple[Item, dict[str, str]]]:
    """Each due row as an item, with the cells that tell it from other rows of its key."""
    from watchclock.tables.rows import due_rows

    rows = due_rows(
        data,
        source.path,
        due=source.due,
        done=source.done,
        key=source.key,
        recurring=source.recurring,
        now=now,
        zone=zone,
    )
    for row in rows:
        text = "\n".join(f"{header}: {cell}" for header, cell in row.cells.items())
        due = row.due.astimezone(zone).replace(tzinfo=None).isoformat()
        yield Item(row.key, due, text=text), {name: row.cell(name) for name in (source.due, source.done) if name}


def stamped(source: TableKeys, data: bytes, item_ids: Collection[str], now: datetime, zone: tzinfo) -> bytes:
    """The table with today's date in the `done` cell of these rows. A filled cell is left alone."""
    from watchclock.tables.rows import set_cells

    today = {str(source.done): now.astimezone(zone).date().isoformat()}
    for item, cells in list(due_items(source, data, now, zone)):
        if item.id in item_ids:
            data = set_cells(data, source.path, item.name, today, key_column=source.key, where=cells)
    return data
