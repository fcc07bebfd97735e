"""`when.changed`: the watched files are one item, whose name changes when any of them does."""

import hashlib
from collections.abc import Iterator

from pydantic import Field

from watchclock.base import globs
from watchclock.base.item import Item
from watchclock.base.schema import Glob, Many
from watchclock.sources.base import Search, Source
from watchclock.system.workspace import Workspace


class ChangedSource(Source):
    kind = "changed"

    changed: Many[Glob] = Field(description="A change in these files.")

    def items(self, search: Search) -> Iterator[Item]:
        workspace = search.workspace
        tree = workspace.base if workspace.temporary else workspace.snapshot()
        if tree and (item := self.caused_by(workspace, tree)):
            yield item

    def caused_by(self, workspace: Workspace, tree: str) -> Item | None:
        everything = (workspace.repository if tree == workspace.base else workspace.git).tree(tree)
        files = {path: blob for path, blob in everything.items() if globs.matches(path, self.changed)}
        if not files:
            return None
        name = hashlib.sha256(repr(sorted(files.items())).encode()).hexdigest()[:12]
        text = "\n".join(["Something changed among these files:", *list(files)[:100]])
        return Item(name, title=f"changes in {', '.join(self.changed)}", text=text)
