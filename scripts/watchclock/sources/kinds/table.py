"""`when.table`: due rows of a Markdown table."""

from collections.abc import Iterator

from pydantic import Field

from watchclock.base.item import Item
from watchclock.sources.base import Search, Source
from watchclock.system.files import read_bytes
from watchclock.tables.due_items import TableKeys, item_of, read_due

MAX_TABLE_BYTES = 16 * 1024 * 1024


class TableSource(Source):
    kind = "table"
    edits_tables = True

    table: TableKeys = Field(description="Due rows of a Markdown table.")

    def items(self, search: Search) -> Iterator[Item]:
        data = read_bytes(search.workspace.root / self.table.path, self.table.path, MAX_TABLE_BYTES)
        found = read_due(self.table, data, search.site.now(), search.job.zone)
        if found.passed_over:
            search.warnings.append(found.finding())
        return (item_of(row, search.job.zone) for row in found.rows)
