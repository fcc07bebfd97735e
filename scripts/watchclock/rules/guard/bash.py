"""Applies every rule to each command of a shell script."""

from collections.abc import Iterator

from watchclock.rules.guard import files, processes
from watchclock.rules.guard.command import Command
from watchclock.rules.guard.hosts import reach
from watchclock.rules.guard.paths import Paths
from watchclock.rules.guard.refusal import Refusal
from watchclock.rules.guard.shell import commands_in

_CLIENTS = ("curl", "wget", "http", "https", "xh", "ssh", "scp", "sftp", "rsync", "nc", "ncat", "telnet", "ftp", "ping")
# These fetch any URL among their arguments. To most other programs a URL is just text.
_URL_TAKERS = (
    *("aria2c", "chromium", "google-chrome", "firefox", "lynx", "w3m", "links", "open", "xdg-open", "playwright"),
    *("pip", "pip3", "uv", "npm", "pnpm", "yarn", "deno", "yt-dlp", "svn", "hg"),
)


def refusals(script: str, cwd: str, paths: Paths) -> Iterator[Refusal]:
    for command in commands_in(script, cwd=cwd, workspace=paths.policy.workspace, home=paths.disk.home):
        yield from processes.refusals(command)
        yield from _by_program(command, paths)
        for target in command.reads + command.writes:
            if target.startswith(("/dev/tcp/", "/dev/udp/")):
                yield from reach(target.split("/")[3], paths.policy)
        yield from files.refusals(command, paths)


def _by_program(command: Command, paths: Paths) -> Iterator[Refusal]:
    # Imported here so that a call pays only for the rules of the programs that it names.
    if command.program == "git" or command.program.startswith("git-"):
        from watchclock.rules.guard import git

        yield from git.refusals(command, paths)
    elif command.program == "gh":
        from watchclock.rules.guard import github

        yield from github.gh_refusals(command, paths.policy)
    elif command.program in _CLIENTS:
        from watchclock.rules.guard import network

        yield from network.refusals(command, paths)
    elif command.program in _URL_TAKERS:
        for arg in command.args:
            address = arg.partition("=")[2] if arg.startswith("-") else arg
            if "://" in address and " " not in address:
                yield from reach(address, paths.policy)
