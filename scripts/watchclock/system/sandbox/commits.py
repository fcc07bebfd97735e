"""What the agent left in the sandbox's copy of `.git`. It is read from inside, as a repository that is not trusted."""

import contextlib
import json
import os
import re
from pathlib import Path

from watchclock.base.errors import WatchclockError
from watchclock.system.git import Git
from watchclock.system.sandbox.sandbox import Sandbox

_NEWEST_COMMIT = """
git symbolic-ref --quiet --short HEAD || echo
git log --walk-reflogs --format='%H %gs' HEAD | grep -m1 -E '^[0-9a-f]+ (commit|merge|rebase|cherry-pick|revert)'
git rev-parse HEAD
"""
_PACK = 'printf "%s\\n" "$@" | git pack-objects --quiet --revs --local --stdout'
_STASHED = "for stash in $(git stash list --format=%H); do git stash show -z --name-only -u $stash; done"


def adopt_commits(sandbox: Sandbox, git: Git) -> None:
    """Those on the checked-out branch advance it. Any other is only noted in the reflog, so that it is saved."""
    if not os.path.lexists(f"{sandbox.files.git}/0/logs/HEAD"):
        return
    first, present = json.loads(Path(sandbox.files.layout).read_bytes())["head"], git.commit_of("HEAD")
    said = sandbox.ask(_NEWEST_COMMIT).stdout.decode(errors="replace")
    found = re.fullmatch(r"(.*)\n([0-9a-f]{40,64}) .*\n([0-9a-f]{40,64})\n", said)
    if not (found and first and present) or (found[3] == present and git.commit_of(found[2])):
        return
    branch, newest, head = found.groups()
    adopted = Path(sandbox.files.adopted)
    # The stop hook has taken commits over before, and the agent may have amended them since.
    start = first if adopted.exists() and adopted.read_text() == present else present
    with contextlib.suppress(WatchclockError):
        git.run("unpack-objects", "-q", "--strict", stdin=sandbox.ask(_PACK, newest, head, f"^{first}").stdout)
        git.run("rev-list", "--quiet", "--objects", newest, head, f"^{first}")
        # With a new submodule in the index, git would look into a repository that the agent made.
        adds_submodule = re.search(r"^:(?!160000)\d+ 160000 ", git.text("diff-tree", "-r", start, head), re.MULTILINE)
        advances = branch == (git.branch() or "") and git.is_ancestor(start, head) and not adds_submodule
        git.run("update-ref", "-m", "commit: in the sandbox", "HEAD", newest, present)
        git.run("update-ref", "-m", "sandbox", "HEAD", head if advances else present)
        if advances and head != present:
            git.run("read-tree", "--reset", head)
            adopted.write_text(head)


def stashed_paths(sandbox: Sandbox) -> list[str]:
    """A stash does not come over, so its files can only be named."""
    if not os.path.lexists(f"{sandbox.files.git}/0/logs/refs/stash"):
        return []
    return list(filter(None, sandbox.ask(_STASHED).stdout.decode(errors="replace").split("\0")))
