"""Users' files on disk."""

import os
import shutil
import tempfile
from pathlib import Path

from watchclock.base.errors import UsageError
from watchclock.base.yaml_document import MAX_BYTES, decode


def read_bytes(path: Path, label: str, limit: int = MAX_BYTES) -> bytes:
    try:
        with path.open("rb") as file:
            data = file.read(limit + 1)
    except OSError as error:
        raise UsageError(f"{label} cannot be read ({error.strerror}).", "Check the path.") from None
    if len(data) > limit:
        raise UsageError(f"{label} is larger than the limit of {limit:,} bytes.", "Shorten or split it.")
    return data


def read_text(path: Path, label: str, limit: int = MAX_BYTES) -> str:
    return decode(read_bytes(path, label, limit), label, limit)


def replace_file(path: Path, data: bytes) -> None:
    """Readers see the old file or the new one, never a part."""
    handle, name = tempfile.mkstemp(dir=path.parent, prefix=f".{path.name}.")
    try:
        with os.fdopen(handle, "wb") as file:
            file.write(data)
        if path.exists():
            shutil.copymode(path, name)
        Path(name).replace(path)
    finally:
        Path(name).unlink(missing_ok=True)
