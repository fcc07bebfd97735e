"""The agent's own temporary folders. No work lies there, so the rules that keep work safe have nothing to keep."""

import posixpath

from watchclock.guard.command import FOUND, Command, CommandOptions
from watchclock.guard.paths import Paths
from watchclock.guard.refusal import is_known, unknown

# The runner's temporary folder is known only when the command runs. This stands for it.
_RUNNER_TEMP = "/var/tmp"


def is_scratch(path: str, command: Command, paths: Paths) -> bool:
    """Whether all that `path` can mean to this command is in a temporary folder of the agent's."""
    path = path.partition(f"/{FOUND}")[0]
    if not path:
        return False
    full = posixpath.join(command.cwd, path) if is_known(path[:1]) else path
    if full.startswith(f"{unknown('RUNNER_TEMP')}/") and not {*"*?["} & {*full} and ".." not in full:
        return is_known(name := full.partition("/")[2]) and paths.is_own_scratch(f"{_RUNNER_TEMP}/{name}")
    if not is_known(full):
        return False
    if not path.startswith("/"):
        # After `cd /tmp/x; rm -rf *` with no such folder, the shell is still where it was.
        arrived = not command.cd_may_have_failed or paths.disk.exists(command.cwd)
        if not arrived or paths.is_in_workspace(".", command.cwd):
            return False
    return paths.is_own_scratch(full)


def made_folders(command: Command) -> list[str]:
    """The folders that exist once this command has run."""
    if command.program == "mkdir":
        return CommandOptions(command.args, "-m --mode").operands
    if command.program == "git" and command.args[:1] == ["init"]:
        return CommandOptions(command.args[1:], "-b --initial-branch").operands
    return [temporary_name(command)] if command.program == "mktemp" else []


def temporary_name(command: Command) -> str:
    """What `mktemp` prints, with its Xs left in."""
    options = CommandOptions(command.args, "-p --suffix")
    template = options.operand(0)
    folder = next(filter(None, options.values("-p --tmpdir")), "/tmp")
    if template and not options.has("-p --tmpdir -t"):
        return template
    return posixpath.join(folder, template or "tmp.XXXXXXXXXX")
