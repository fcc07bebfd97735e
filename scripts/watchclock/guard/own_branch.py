"""Whether git stands on a branch of the agent's own, where a merge delivers nothing to anybody."""

import posixpath

from watchclock.guard.command import Command, CommandOptions
from watchclock.guard.paths import Disk, Paths
from watchclock.guard.refusal import is_known
from watchclock.guard.wrappers import GIT_VALUED

_SHARED = ("main", "master", "trunk", "develop", "dev", "production", "staging", "gh-pages", "release", "stable")
_CREATE = "-b -B -c -C --create --force-create --orphan"


def is_on_own_branch(earlier: list[Command], cwd: str, paths: Paths) -> bool:
    """`earlier` is the commands of the same call, which may have changed the branch."""
    own, common = _git_folders(cwd, paths.disk)
    branch = _target(paths.disk.read(f"{own}/HEAD"), "refs/heads/")
    for command in earlier:
        branch = _after(command, branch, common, paths.disk)
    default = _target(paths.disk.read(f"{common}/refs/remotes/origin/HEAD"), "refs/remotes/origin/")
    shared = branch in (default, *paths.policy.shared_branches) or branch.partition("/")[0] in _SHARED
    return bool(branch) and is_known(branch) and not shared


def _after(command: Command, branch: str, common: str, disk: Disk) -> str:
    """The branch after this command. Empty if it is unknown, or there is none."""
    front = CommandOptions(command.args, GIT_VALUED, in_front=True, exact=True)
    if command.program == "gh" and command.args[:2] == ["pr", "checkout"]:
        return ""
    if command.program != "git" or front.operand(0) not in ("checkout", "switch"):
        return branch
    options = CommandOptions(front.operands[1:], _CREATE, exact=True)
    if front.has("-C --git-dir") or options.has("-d --detach"):
        return ""
    if options.has(_CREATE):
        return options.values(_CREATE)[-1]
    if options.after_dashes:
        return branch
    name = options.operand(0)
    packed = f" refs/heads/{name}\n" in disk.read(f"{common}/packed-refs")
    exists = packed or disk.exists(f"{common}/refs/heads/{name}") or front.operand(0) == "switch"
    return name if exists and name != "-" and not options.has("-t --track") else ""


def _git_folders(cwd: str, disk: Disk) -> tuple[str, str]:
    """The folder with this work tree's HEAD, and the one with the refs. They differ in a linked work tree."""
    top = disk.resolve(cwd)
    while top != "/" and not disk.exists(f"{top}/.git"):
        top = posixpath.dirname(top)
    own = posixpath.join(top, disk.read(f"{top}/.git").removeprefix("gitdir:").strip() or ".git")
    return own, posixpath.join(own, disk.read(f"{own}/commondir").strip())


def _target(symbolic_ref: str, prefix: str) -> str:
    return symbolic_ref.partition(f"ref: {prefix}")[2].strip()
