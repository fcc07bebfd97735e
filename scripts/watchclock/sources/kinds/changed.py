"""`when.changed`: the watched files are one item, whose name changes when any of them does."""

import hashlib
from collections.abc import Iterator, Mapping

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
        at_base = workspace.temporary and workspace.base
        if item := self._item_for(workspace.repository.tree(at_base) if at_base else workspace.git.files_now()):
            yield item

    def caused_by(self, workspace: Workspace, tree: str) -> Item | None:
        return self._item_for(workspace.git.tree(tree))

    def _item_for(self, everything: Mapping[str, str]) -> Item | None:
        files = {path: blob for path, blob in everything.items() if globs.matches(path, self.changed)}
        if not files:
            return None
        name = hashlib.sha256(repr(sorted(files.items())).encode()).hexdigest()[:12]
        text = "\n".join(["Something changed among these files:", *list(files)[:100]])
        return Item(name, title=f"changes in {', '.join(self.changed)}", text=text)
