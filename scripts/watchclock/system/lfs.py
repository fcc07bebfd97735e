"""Git LFS: the content behind a pointer, and its way to the server."""

import hashlib
import os
import re
from collections.abc import Sequence
from pathlib import Path

from watchclock.base.errors import GitError
from watchclock.system.git import Git, Remote
from watchclock.system.private_clone import private_clone

_VERSION = b"version https://git-lfs.github.com/spec/v1\n"
_POINTER = re.compile(re.escape(_VERSION) + rb"oid sha256:([0-9a-f]{64})\nsize (\d{1,18})\n")
_OBJECTS_AT_ONCE = 500


def may_be_pointer(data: bytes) -> bool:
    return data.startswith(_VERSION)


def size_behind(pointer: bytes) -> int:
    return int(match[2]) if (match := _POINTER.fullmatch(pointer)) else 0


def pointer_to(content: bytes) -> bytes:
    return _VERSION + f"oid sha256:{hashlib.sha256(content).hexdigest()}\nsize {len(content)}\n".encode()


def tracked(git: Git, paths: Sequence[str]) -> set[str]:
    """The paths that the attributes put into LFS. Any other file that looks like a pointer is only text."""
    words = git.text("check-attr", "-z", "--stdin", "filter", stdin=os.fsencode("\0".join(paths))).split("\0")
    return {path for path, value in zip(words[::3], words[2::3], strict=False) if value == "lfs"}


def content_behind(git: Git, pointer: bytes, remote: Remote | None) -> bytes | None:
    """From this machine, or else from the server. None if neither has it."""
    if not (match := _POINTER.fullmatch(pointer)):
        return None
    if (stored := _place(git.folders.common / "lfs", match[1].decode())).is_file():
        content = stored.read_bytes()
    else:
        smudging = git.with_variables(GIT_LFS_SKIP_SMUDGE="0")
        content = smudging.attempt("lfs", "smudge", stdin=pointer, remote=remote).stdout
    return content if pointer_to(content) == pointer else None


def upload(git: Git, remote: Remote, parent: str, contents: Sequence[bytes]) -> None:
    """Sends objects to the server that `parent` names in .lfsconfig, or else to the remote's own."""
    with private_clone(git, parent) as clone:
        storage, by_name = clone.directory / "lfs", {hashlib.sha256(data).hexdigest(): data for data in contents}
        for name, content in by_name.items():
            _place(storage, name).parent.mkdir(parents=True, exist_ok=True)
            _place(storage, name).write_bytes(content)
        url = remote.url if ":" in remote.url else Path(remote.url).as_uri()
        # Not in the environment, where it would also move the storage of a remote on this machine.
        clone.run("config", "lfs.storage", str(storage))
        sender = clone.with_config({"remote.origin.url": url, "remote.origin.pushurl": url})
        names = list(by_name)
        for first in range(0, len(names), _OBJECTS_AT_ONCE):
            batch = names[first : first + _OBJECTS_AT_ONCE]
            done = sender.attempt("lfs", "push", "--object-id", "origin", *batch, remote=remote)
            if done.returncode:
                said = git.error("lfs push", done.stderr + done.stdout)
                remedy = "Check that git-lfs is installed here, that the token may write, and that LFS has quota left."
                raise GitError(said.fault, remedy, output=said.output)


def _place(storage: Path, name: str) -> Path:
    return storage / "objects" / name[:2] / name[2:4] / name
