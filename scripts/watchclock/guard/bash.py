"""Applies every rule to each command of a shell script."""

from collections.abc import Iterator

from watchclock.guard import files, processes
from watchclock.guard.command import Command
from watchclock.guard.hosts import reach
from watchclock.guard.paths import Paths
from watchclock.guard.refusal import Refusal
from watchclock.guard.shell import commands_in

_CLIENTS = ("curl", "wget", "http", "https", "xh", "ssh", "scp", "sftp", "rsync", "nc", "ncat", "telnet", "ftp", "ping")
# These fetch any URL among their arguments. To most other programs a URL is just text.
_URL_TAKERS = (
    *("aria2c", "chromium", "google-chrome", "firefox", "lynx", "w3m", "links", "open", "xdg-open", "playwright"),
    *("pip", "pip3", "uv", "npm", "pnpm", "yarn", "deno", "yt-dlp", "svn", "hg", "lighthouse"),
)


def refusals(script: str, cwd: str, paths: Paths) -> Iterator[Refusal]:
    commands = commands_in(script, cwd=cwd, workspace=paths.policy.workspace, home=paths.disk.home)
    for index, command in enumerate(commands):
        if not _feeds_a_login(command, commands[index + 1 : index + 2]):
            yield from processes.refusals(command)
        if command.program == "git" or command.program.startswith("git-"):
            from watchclock.guard import git

            redirected = "GIT_DIR" in script or "GIT_WORK_TREE" in script
            yield from git.refusals(command, paths, commands[:index], commands[index + 1 :], redirected=redirected)
        yield from _by_program(command, paths)
        for target in command.reads + command.writes:
            if target.startswith(("/dev/tcp/", "/dev/udp/")):
                yield from reach(target.split("/")[3], paths.policy)
        yield from files.refusals(command, paths)


def _feeds_a_login(command: Command, following: list[Command]) -> bool:
    """As in `echo "$TOKEN" | docker login --password-stdin`, which shows nothing."""
    takers = [taker for taker in following if taker.stdin and {"--password-stdin", "--with-token"} & {*taker.args}]
    return command.program in ("echo", "printf") and not command.writes and bool(takers)


def _by_program(command: Command, paths: Paths) -> Iterator[Refusal]:
    # Imported here so that a call pays only for the rules of the programs that it names.
    if command.program == "gh":
        from watchclock.guard import github

        yield from github.gh_refusals(command, paths.policy)
    elif command.program in _CLIENTS:
        from watchclock.guard import network

        yield from network.refusals(command, paths)
    elif command.program == "openssl" and "-connect" in command.args[:-1]:
        yield from reach(command.args[command.args.index("-connect") + 1], paths.policy)
    elif command.program in _URL_TAKERS:
        for arg in command.args:
            address = arg.partition("=")[2] if arg.startswith("-") else arg
            if "://" in address and " " not in address:
                yield from reach(address, paths.policy)
