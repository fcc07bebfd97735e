"""Programs that run another command or a script, and which one."""

import posixpath
from collections.abc import Iterator

from watchclock.guard.command import MAX_EXPANDED, Command, CommandOptions, find_results
from watchclock.guard.refusal import UnreadableCall, unknown

SHELLS = frozenset({"bash", "sh", "zsh", "dash", "ksh", "ash", "fish"})

# For each wrapper: its options that take a value, and how many operands come before the command.
_WRAPPERS = {
    "builtin": ("", 0),
    "busybox": ("", 0),
    "caffeinate": ("-t -w", 0),
    "chronic": ("", 0),
    "command": ("", 0),
    "coproc": ("", 0),
    "cross-env": ("", 0),
    "doas": ("-u -C", 0),
    "env": ("-u -C -S --unset --chdir --split-string", 0),
    "exec": ("-a", 0),
    "flock": ("-w -E --timeout --conflict-exit-code", 1),
    "gtimeout": ("-s -k --signal --kill-after", 1),
    "ionice": ("-c -n --class --classdata", 0),
    "nice": ("-n --adjustment", 0),
    "nohup": ("", 0),
    "setsid": ("", 0),
    "shx": ("", 0),
    "stdbuf": ("-i -o -e --input --output --error", 0),
    "strace": ("-o -e -p -s", 0),
    "sudo": ("-u -g -h -p -C -D -R -T -U --user --group --host --prompt --chdir", 0),
    "taskset": ("", 1),
    "time": ("-f -o --format --output", 0),
    "timeout": ("-s -k --signal --kill-after", 1),
    "unbuffer": ("", 0),
    "xvfb-run": ("-n -s -f -e --server-args", 0),
}
_RUNNERS = ("npx", "bunx", "pnpx", "uvx")
_RUNNER_VERBS = {
    "bun": ("x",),
    "bundle": ("exec",),
    "conda": ("run",),
    "npm": ("exec", "x"),
    "pdm": ("run",),
    "pipenv": ("run",),
    "pipx": ("run",),
    "pnpm": ("exec", "dlx"),
    "poetry": ("run",),
    "uv": ("run", "tool"),
    "yarn": ("exec", "dlx"),
}
# pnpm and yarn run a package's program by its bare name, as they do their own verbs and the project's scripts.
_WATCHED_PACKAGES = ("rimraf", "del-cli", "shx", "claude", "codex", "gemini")
_RUNNER_VALUED = "-p -c -n -w --package --call --from --with --python --project --directory --group --extra --spec"
_XARGS_VALUED = "-a -d -E -I -J -L -n -P -s --arg-file --delimiter --max-args --max-procs --max-chars"
_FIND_ACTIONS = ("-exec", "-execdir", "-ok", "-okdir")
GIT_VALUED = "-C -c --git-dir --work-tree --namespace --config-env"


def wrapped(command: Command) -> Iterator[Command]:
    """Yield the commands that this one runs in its turn. A script is handed on as `sh -c SCRIPT`."""
    program, args = command.program, command.args
    if program in _WRAPPERS:
        yield from _plain(command)
    elif program in _RUNNERS:
        yield from _package(command, args)
    elif program in _RUNNER_VERBS:
        verb, *rest = CommandOptions(args, _RUNNER_VALUED, in_front=True, exact=True).operands or [""]
        if verb in _RUNNER_VERBS[program]:
            yield from _package(command, rest[1:] if verb == "tool" and rest[:1] == ["run"] else rest)
        elif program in ("pnpm", "yarn") and verb in _WATCHED_PACKAGES:
            yield from _package(command, [verb, *rest])
    elif program in ("xargs", "parallel"):
        yield from _xargs(command)
    elif program == "find":
        yield from _find(command)
    elif program == "git":
        yield from _git(command)
    elif program == "watch":
        yield _script(command, " ".join(CommandOptions(args, "-n --interval", in_front=True).operands))
    elif program in ("su", "script", "runuser"):
        yield from (_script(command, text) for text in CommandOptions(args, "-c --command").values("-c --command"))
    elif program == "trap" and len(operands := CommandOptions(args, in_front=True).operands) > 1:
        yield _script(command, operands[0])
    elif program.startswith("python") or program in ("node", "perl", "ruby"):
        yield from _interpreter(command)


def _interpreter(command: Command) -> Iterator[Command]:
    args = command.args
    before = args[: args.index("-m")] if "-m" in args else None
    if command.program.startswith("python") and before is not None and not CommandOptions(before, "-W -X").operands:
        module, *rest = args[len(before) + 1 :] or [""]
        yield Command([module.partition(".")[0], *rest], command.cwd, command.stdin)
    elif command.program == "node" and args and "@anthropic-ai/claude-code/" in args[0]:
        yield Command(["claude", *args[1:]], command.cwd, command.stdin)
    elif command.stdin or any(arg.startswith("-") for arg in args[:3]):
        from watchclock.guard.inline import equivalents

        yield from equivalents(command)


def _script(command: Command, text: str) -> Command:
    return Command(["sh", "-c", text], command.cwd, command.stdin)


def _filled(words: list[str], place: str, item: str) -> list[str]:
    if sum(word.count(place) for word in words) * len(item) > MAX_EXPANDED:
        raise UnreadableCall(f"a command expands to more than {MAX_EXPANDED} characters")
    return [word.replace(place, item) for word in words]


def _plain(command: Command) -> Iterator[Command]:
    valued, skipped = _WRAPPERS[command.program]
    options = CommandOptions(command.args, valued, in_front=True)
    if command.program == "command" and options.has("-v -V"):
        return
    words, cwd = options.operands[skipped:], command.cwd
    if command.program in ("env", "sudo", "cross-env"):
        cwd = posixpath.join(cwd, *options.values("-C --chdir" if command.program == "env" else "-D --chdir"))
        while words and (words[0] == "-" or "=" in words[0]):
            words = words[1:]
    if command.program == "env" and (split := options.values("-S --split-string")):
        yield _script(command, " ".join([*split, *words]))
    elif command.program == "flock" and words[:1] == ["-c"]:
        yield _script(command, " ".join(words[1:]))
    elif words:
        yield Command(words, cwd, command.stdin)
    elif command.program == "env" and not options.has("-i --ignore-environment --help --version"):
        yield Command(["printenv"], cwd)
    elif command.program == "sudo" and options.has("-s -i --shell --login"):
        yield Command(["sh"], cwd, command.stdin)


def _package(command: Command, args: list[str]) -> Iterator[Command]:
    options = CommandOptions(args, _RUNNER_VALUED, in_front=True, exact=True)
    yield from (_script(command, text) for text in options.values("-c --call"))
    if options.operands:
        package, *rest = options.operands
        name = package.rpartition("/")[2].partition("@")[0].partition("==")[0]
        yield Command([name, *(rest[1:] if rest[:1] == ["--"] else rest)], command.cwd, command.stdin)


def _xargs(command: Command) -> Iterator[Command]:
    valued = _XARGS_VALUED if command.program == "xargs" else "-j -n -I --jobs"
    options = CommandOptions(command.args, valued, in_front=True)
    words, given = options.operands or ["echo"], command.stdin or unknown()
    if ":::" in words:
        words, given = words[: words.index(":::")], "\n".join(words[words.index(":::") + 1 :])
    if command.program == "parallel":
        line = " ".join(words) if any("{}" in word for word in words) else " ".join([*words, "{}"])
        yield from (_script(command, _filled([line], "{}", item)[0]) for item in given.splitlines())
    elif places := options.values("-I -J -i --replace"):
        for item in given.splitlines():
            yield Command(_filled(words, places[0] or "{}", item), command.cwd)
    else:
        yield Command([*words, *given.split()], command.cwd)


def _find(command: Command) -> Iterator[Command]:
    results = find_results(command.args)
    action: list[str] | None = None
    for arg in [*command.args, ";"]:
        if action is None:
            action = [] if arg in _FIND_ACTIONS else None
        elif arg == ";" or (arg == "+" and action[-1:] == ["{}"]):
            for result in results:
                yield Command(_filled(action, "{}", result), command.cwd)
            action = None
        else:
            action.append(arg)


def _git(command: Command) -> Iterator[Command]:
    options = CommandOptions(command.args, GIT_VALUED, in_front=True, exact=True)
    verb, *rest = options.operands or [""]
    cwd = posixpath.join(command.cwd, *options.values("-C"))
    for setting in options.values("-c"):
        key, _, value = setting.partition("=")
        if key.lower() == f"alias.{verb.lower()}":
            script = value[1:] if value.startswith("!") else f"git {value}"
            yield Command(["sh", "-c", f'{script} "$@"', "git", *rest], cwd)
    if verb == "rebase":
        yield from (_script(command, text) for text in CommandOptions(rest, "-x --exec").values("-x --exec"))
    elif verb == "submodule" and "foreach" in rest:
        yield _script(command, " ".join(CommandOptions(rest[rest.index("foreach") + 1 :], in_front=True).operands))
    elif verb == "bisect" and rest[:1] == ["run"]:
        yield Command(rest[1:], cwd)
