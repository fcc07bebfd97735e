"""One piece of work that a source found."""

import hashlib
from collections.abc import Iterable
from dataclasses import dataclass


@dataclass(frozen=True)
class Item:
    name: str  # What `{{ item }}` becomes: an issue's number, a row's key, a tree's hash or a line.
    version: str = ""  # What makes it new again: a labelling, a due date.
    title: str = ""
    text: str = ""  # The item's own words. They reach the prompt as data, and no record.
    issue: int | None = None
    claimed_id: str = ""  # For an item that is read back from a claim, which keeps the id and not the version.

    @property
    def id(self) -> str:
        whole = f"{self.name}\0{self.version}".encode(errors="replace")
        return self.claimed_id or hashlib.sha256(whole).hexdigest()[:16]


def issues_among(items: Iterable[Item]) -> list[int]:
    """The numbers of the items that are issues or pull requests."""
    return [item.issue for item in items if item.issue]
