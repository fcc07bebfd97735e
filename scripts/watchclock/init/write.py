"""Writes all of a plan's files or none, and never over a file that is there."""

import os
from collections.abc import Mapping
from pathlib import Path

from watchclock.base.errors import UsageError


def write_new(root: Path, files: Mapping[str, str]) -> None:
    if clashes := [path for path in files if os.path.lexists(root / path)]:
        fault = f"{' and '.join(clashes)} already exist{'s' * (len(clashes) == 1)}, so nothing was written."
        raise UsageError(fault, "Choose another --name, or remove what you no longer need.")
    written = []
    for path, text in files.items():
        try:
            (root / path).parent.mkdir(parents=True, exist_ok=True)
            with (root / path).open("x", encoding="utf-8") as file:
                written.append(root / path)
                file.write(text)
        except OSError as error:
            for each in written:
                each.unlink()
            fault = f"{path} cannot be written ({error.strerror}), so nothing was."
            raise UsageError(
                fault, "Check that each folder on its path is one, and that you may write there."
            ) from None
