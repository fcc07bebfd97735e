"""Makes a commit from files in memory, in one process and without an index."""

import os
import re
import time
from collections.abc import Mapping

from watchclock.system.git import Git

_UNUSED = b"refs/watchclock-import"  # fast-import needs a ref. It is reset before the end, and so never written.


def commit_files(
    git: Git, parent: str | None, tree: str | None, files: Mapping[str, bytes | None], message: str
) -> tuple[str, str]:
    """A commit of the tree, with these files written or, where they are None, removed. Gives it and its own tree."""
    lines = [b"commit " + _UNUSED, b"mark :1", b"committer watchclock <watchclock@localhost> %d +0000" % time.time()]
    lines.append(_data(message.encode()))
    lines += [f"from {parent}".encode()] if parent else []
    lines += [f'M 040000 {tree} ""'.encode()] if tree else []
    lines += [b"D " + _quoted(path) for path, data in files.items() if data is None]
    lines += [
        b"M 100644 inline %b\n%b" % (_quoted(path), _data(data)) for path, data in files.items() if data is not None
    ]
    lines += [b"", b"get-mark :1", b'ls :1 ""', b"reset " + _UNUSED, b"", b"done\n"]
    commit, _mode, _kind, written, *_ = git.text("fast-import", "--quiet", "--done", stdin=b"\n".join(lines)).split()
    return commit, written


def _data(content: bytes) -> bytes:
    return b"data %d\n%b" % (len(content), content)


def _quoted(path: str) -> bytes:
    return b'"%b"' % re.sub(rb'["\\\n]', lambda match: b"\\%03o" % match[0][0], os.fsencode(path))
