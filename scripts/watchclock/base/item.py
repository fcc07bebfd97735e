"""One piece of work that a source found."""

import hashlib
from dataclasses import dataclass


@dataclass(frozen=True)
class Item:
    name: str  # What `{{ item }}` becomes: an issue's number, a row's key, a tree's hash or a line.
    version: str = ""  # What makes it new again: a labelling, a due date.
    title: str = ""
    text: str = ""  # The item's own words. They reach the prompt as data, and never the ledger.
    issue: int | None = None

    @property
    def id(self) -> str:
        return hashlib.sha256(f"{self.name}\0{self.version}".encode(errors="replace")).hexdigest()[:16]
