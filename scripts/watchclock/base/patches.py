"""Reads the patch that carries a run's files: git's own format, with full object names and no renames.

A file in Git LFS travels as its real content. A line before the first file says which pointer it is published as.
"""

import codecs
import json
import os
import re
from collections.abc import Mapping
from typing import NamedTuple

_FILE = re.compile(
    rb"^diff --git (.*)\n(?:(?:old|new|new file|deleted file) mode \d+\n)*(?:index (\w+)\.\.(\w+))?", re.MULTILINE
)
_LFS = re.compile(rb"Git-LFS: (\w+) (\".*\")\n")
_BINARY = b"\nGIT binary patch\n"


class PatchedFile(NamedTuple):
    """The names of a file's objects in a commit before and after. None where there is no file."""

    old: str | None
    new: str | None


def patched_files(patch: bytes) -> dict[str, PatchedFile]:
    """The files whose content the patch changes."""
    files: dict[str, PatchedFile] = {}
    pointers = lfs_pointers(patch)
    for names, old, new in (match.groups() for match in _FILE.finditer(patch)):
        if old:
            name = names[: len(names) // 2]
            path = os.fsdecode(codecs.escape_decode(name[1:-1])[0] if name.startswith(b'"') else name)[2:]
            # A file that becomes a link is there twice: deleted, then added.
            before = files[path].old if path in files else _object(old)
            files[path] = PatchedFile(before, pointers.get(path) or _object(new))
    return files


def lfs_pointers(patch: bytes) -> dict[str, str]:
    """The paths that are in Git LFS, each with the name of its pointer's object."""
    pointers, start = {}, 0
    while line := _LFS.match(patch, start):
        pointers[json.loads(line[2])], start = line[1].decode(), line.end()
    return pointers


def with_lfs_pointers(patch: bytes, pointers: Mapping[str, str]) -> bytes:
    return "".join(f"Git-LFS: {name} {json.dumps(path)}\n" for path, name in pointers.items()).encode() + patch


def forward_only(patch: bytes) -> bytes:
    """git also writes how to undo each binary change, which holds the whole old file."""
    first, *pieces = patch.split(_BINARY)
    kept = [first]
    for piece in pieces:
        undo = piece.index(b"\n\n") + 2
        kept.append(piece[:undo] + piece[piece.index(b"\n\n", undo) + 2 :])
    return _BINARY.join(kept)


def _object(name: bytes) -> str | None:
    return name.decode() if name.strip(b"0") else None
