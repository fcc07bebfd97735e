"""A folder in which each file holds one kind of check, source or output. A kind is imported only when it is used."""

import importlib
from functools import cached_property
from pathlib import Path
from typing import Generic, TypeVar

K = TypeVar("K")


class Kinds(Generic[K]):
    def __init__(self, package: str) -> None:
        self._package = package

    @cached_property
    def names(self) -> tuple[str, ...]:
        folder = Path(importlib.import_module(self._package).__path__[0])
        return tuple(sorted(path.stem for path in folder.glob("[a-z]*.py")))

    def __getitem__(self, name: str) -> type[K]:
        """The class in that file whose `kind` is the file's name."""
        members = vars(importlib.import_module(f"{self._package}.{name}")).values()
        return next(each for each in members if isinstance(each, type) and getattr(each, "kind", None) == name)

    def all(self) -> dict[str, type[K]]:
        return {name: self[name] for name in self.names}
