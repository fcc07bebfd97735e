"""Files that carry over between runs inside the ledger."""

import logging
from collections.abc import Mapping, Sequence
from pathlib import Path

from watchclock.base.errors import UsageError
from watchclock.base.secrets import holds_secret, redact
from watchclock.system.files import read_bytes, replace_file
from watchclock.system.workspace import Workspace

MAX_BYTES = 256 * 1024

log = logging.getLogger(__name__)


def waiting_path(path: str) -> str:
    """Where a run's new version lies in the ledger until the run is delivered."""
    return f".watchclock/next/{path}"


def unfinished_path(path: str) -> str:
    """Where the version of a run that was cut off, or that stopped, lies for the attempt that goes on from it."""
    return f".watchclock/unfinished/{path}"


def read_state(workspace: Workspace, paths: Sequence[str]) -> dict[str, bytes]:
    """The versions in the workspace. A file that is not there is left out, so the ledger keeps the one it has."""
    places = {path: _inside(workspace.root, path) for path in paths}
    return {path: read_bytes(place, path, MAX_BYTES) for path, place in places.items() if place.exists()}


def without_secrets(files: Mapping[str, bytes], secrets: Sequence[str]) -> dict[str, bytes]:
    texts = {path: data.decode(errors="surrogateescape") for path, data in files.items()}
    return {
        path: redact(text, secrets).encode(errors="surrogateescape") if holds_secret(text, secrets) else files[path]
        for path, text in texts.items()
    }


def restore(workspace: Workspace, saved: Mapping[str, bytes], *, keep_edits: bool) -> None:
    for path, data in saved.items():
        place = _inside(workspace.root, path)
        if keep_edits and place.is_file() and (edited := place.read_bytes()) != data:
            copy = workspace.git.directory / "watchclock" / "replaced" / path
            _write(copy, edited)
            log.info("%s is restored from the ledger. What it held is now in %s.", path, copy)
        _write(place, data)


def _write(place: Path, data: bytes) -> None:
    place.parent.mkdir(parents=True, exist_ok=True)
    replace_file(place, data)


def _inside(root: Path, path: str) -> Path:
    place = (root / path).resolve()
    if not place.is_relative_to(root.resolve()):
        raise UsageError(f"The state file {path} is a link that leaves the repository.", "Make it an ordinary file.")
    return place
