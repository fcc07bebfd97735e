"""Removes links that a command made to files which it cannot see. Whatever reads the workspace from outside would
follow them: a check, or Claude Code when it reads files again after it has shortened the conversation.

As a module it is the PreCompact hook, and takes the sandbox's folder.
"""

import json
import os
import sys

from watchclock.base.sandbox_view import SandboxView
from watchclock.system.sandbox.files import SandboxFiles


def remove_links_out(files: SandboxFiles) -> list[str]:
    """Gives those that it removed."""
    if not os.path.exists(files.layout):
        return []
    with open(files.layout, "rb") as file:
        layout = json.load(file)
    view, root, started = SandboxView(**layout["view"]), layout["root"], os.stat(files.layout).st_mtime_ns
    found = []
    _open_up(root)
    for parent, folders, names in os.walk(root):
        folders[:] = [name for name in folders if (parent, name) != (root, ".git")]
        for folder in (os.path.join(parent, name) for name in folders):
            if not os.path.islink(folder) and not os.access(folder, os.R_OK | os.X_OK):
                _open_up(folder)  # A link in a folder that cannot be listed can still be followed.
        for link in filter(os.path.islink, (os.path.join(parent, name) for name in (*folders, *names))):
            is_new = os.lstat(link).st_ctime_ns >= started
            if is_new and os.path.exists(link) and not view.can_read(os.path.realpath(link)):
                found.append(link)
    for link in found:
        _open_up(os.path.dirname(link))
        os.unlink(link)
    return [os.path.relpath(link, root) for link in found]


def _open_up(folder: str) -> None:
    if (status := os.stat(folder)).st_uid == os.getuid():
        os.chmod(folder, status.st_mode | 0o700)


if __name__ == "__main__":
    remove_links_out(SandboxFiles(sys.argv[1]))
