"""Which files a command reads and writes, and whether it may."""

import posixpath
from collections.abc import Iterator

from watchclock.guard.command import FOUND, Command, CommandOptions, find_results
from watchclock.guard.paths import Paths
from watchclock.guard.refusal import Refusal, excerpt
from watchclock.guard.scratch import is_scratch

# Programs that change every operand, each with its options that take a value.
_WRITERS = {
    "chgrp": "",
    "chmod": "",
    "chown": "",
    "mkdir": "-m --mode",
    "mkfifo": "-m --mode",
    "patch": "-i -p -d -o --input --strip --directory",
    "rm": "",
    "rmdir": "",
    "shred": "-n -s",
    "sponge": "",
    "tee": "",
    "touch": "-d -r -t --date --reference",
    "truncate": "-s -r --size --reference",
    "unlink": "",
    **dict.fromkeys(("ed", "ex", "vi", "vim", "nano"), "-c"),
    **dict.fromkeys(("dos2unix", "unix2dos", "gzip", "gunzip"), ""),
}
_COPIERS = {
    **dict.fromkeys(("cp", "mv", "ln"), "-t -S --target-directory --suffix"),
    "install": "-t -m -o -g --target-directory --mode --owner --group",
    "rsync": "-e -f --exclude --include --filter --rsh --exclude-from",
    "scp": "-i -o -P",
}
_GH_OUTPUT = "-D -O --dir --output"
_TAR = "-f -C --file --directory --exclude"
_OUTPUT_OPTIONS = {"sort": "-o --output", "unzip": "-d", "iconv": "-o --output", "pandoc": "-o --output"}
# Formatters, each with the options that make it change its operands.
_FORMATTERS = {
    **dict.fromkeys(("prettier", "eslint", "markdownlint", "markdownlint-cli2", "textlint"), "-w --write --fix"),
    **dict.fromkeys(("gofmt", "goimports", "shfmt", "biome"), "-w --write"),
    **dict.fromkeys(("clang-format", "autopep8"), "-i --in-place"),
}
_FORMATTER_VALUED = "-c --config --ignore-path --ignore --ignore-pattern --exclude --extend-exclude --skip"
_GREP = (
    "-e -f -m -A -B -C -g --regexp --file --include --exclude --exclude-dir --glob --type --max-count --context"
    " --after-context --before-context"
)
# Programs whose first operand is a pattern or a script, unless -e or -f gives one.
_SCRIPTED = {
    **dict.fromkeys(("grep", "egrep", "fgrep"), _GREP),
    **dict.fromkeys(("rg", "ag"), f"{_GREP} -t -T --iglob --replace --max-depth"),
    **dict.fromkeys(("sed", "gsed"), "-e -f --expression --file"),
    **dict.fromkeys(("awk", "gawk"), "-f -v -F -i"),
    **dict.fromkeys(("perl", "ruby"), "-e -E -I -M"),
    **dict.fromkeys(("jq", "yq"), "-f --indent"),
}
_READERS = frozenset(
    {".", "source", "cat", "tac", "nl", "head", "tail", "less", "more", "bat", "strings", "xxd", "od", "hexdump"}
    | {"base64", "base32", "cut", "sort", "uniq", "paste", "rev", "fold", "column", "diff", "cmp", "comm", "iconv"}
    | {"tar", "zip", "7z", "gzip", "zcat", "vi", "vim", "nano", "view"}
)
# These only name a path. Any other program is taken to read the absolute paths that it is given.
_NAMERS = frozenset(
    {"ls", "stat", "test", "[", "echo", "printf", "cd", "pushd", "find", "file", "du", "dirname", "basename"}
    | {"realpath", "readlink", "git", "gh", "ssh", "sftp", "ssh-add", "export", "env", "sudo", "timeout", "command"}
)


def refusals(command: Command, paths: Paths) -> Iterator[Refusal]:
    if _deletes_tree(command) and not _deletes_only_scratch(command, paths):
        yield Refusal("recursive-delete", f"{excerpt(' '.join(command.words))} deletes a directory tree")
    for path in [*command.writes, *_written(command)]:
        yield from paths.write(path, command.cwd, shell=True)
    for path in _removed(command):
        yield from paths.write(path, command.cwd, shell=True, whole=True)
    for path in [*command.reads, *_read(command)]:
        yield from paths.read(path, command.cwd, whole=command.program in (*_SCRIPTED, *_COPIERS, "tar", "zip"))


def _deletes_tree(command: Command) -> bool:
    program, args = command.program, command.args
    if program in ("rm", "unlink", "shred"):
        return CommandOptions(args).has("-r -R --recursive") or any(FOUND in arg for arg in args)
    if program == "find":
        return any(arg == "-delete" and args[index - 1] not in ("-name", "-iname") for index, arg in enumerate(args))
    if program == "tar":
        return "--remove-files" in args
    if program == "rsync":
        return any(arg.startswith("--del") for arg in args) and not CommandOptions(args).has("-n --dry-run")
    return program in ("rimraf", "del-cli")


def _deletes_only_scratch(command: Command, paths: Paths) -> bool:
    if command.program == "find":
        trees = [] if {"-L", "-follow"} & {*command.args} else find_results(command.args)
    elif command.program == "rsync":
        trees = CommandOptions(command.args, _COPIERS["rsync"]).operands[-1:]
    else:
        trees = [] if command.program == "tar" else CommandOptions(command.args).operands
    return bool(trees) and all(is_scratch(tree, command, paths) for tree in trees)


def _removed(command: Command) -> list[str]:
    if command.program == "mv":
        return _copy(command)[0]
    return CommandOptions(command.args).operands if command.program == "rm" else []


def _written(command: Command) -> list[str]:
    program, args = command.program, command.args
    if program in _WRITERS:
        options = CommandOptions(args, _WRITERS[program])
        if program in ("gzip", "gunzip") and options.has("-c -l -t --stdout"):
            return []
        if program in ("chmod", "chown", "chgrp") and len(options.operands) > 1 and not options.has("-w -x -r"):
            return options.operands[1:]
        return options.operands + (options.values("-d -o --directory") if program == "patch" else [])
    if program in _COPIERS:
        return _copy(command)[1]
    if program in ("sed", "gsed", "perl", "ruby", "yq", "awk", "gawk"):
        return (
            _scripted_files(command) if CommandOptions(args, _SCRIPTED[program]).has("-i --in-place --inplace") else []
        )
    if program == "dd":
        return [arg[3:] for arg in args if arg.startswith("of=")]
    if program == "tar" and args:
        options = CommandOptions([f"-{args[0].lstrip('-')}" if args[0][:2] != "--" else args[0], *args[1:]], _TAR)
        if options.has("-x --extract"):
            return options.values("-C --directory") or ["."]
        return options.values("-f --file") if options.has("-c -r -u --create") else []
    if program == "unzip" and not CommandOptions(args).has("-d -l -p -t -v -Z -c"):
        return ["."]
    if program == "zip":
        return CommandOptions(args).operands[:1]
    if program == "gh" and args[1:2] == ["download"]:
        return CommandOptions(args, _GH_OUTPUT, exact=True).values(_GH_OUTPUT) or ["."]
    if program in _OUTPUT_OPTIONS:
        return CommandOptions(args, _OUTPUT_OPTIONS[program]).values(_OUTPUT_OPTIONS[program])
    if program == "find":
        return [path for index, path in enumerate(args[1:]) if args[index] in ("-fprint", "-fprintf", "-fls")]
    if program in _FORMATTERS or program in ("black", "isort", "ruff"):
        return _formatted(program, CommandOptions(args, _FORMATTER_VALUED, exact=True))
    if program == "watchclock":
        options = CommandOptions(args, "-C --now --key --due --done", exact=True)
        if options.operands[:2] == ["table", "set"]:
            return [posixpath.join(*options.values("-C"), options.operand(2))]
    return []


def _formatted(program: str, options: CommandOptions) -> list[str]:
    if program in _FORMATTERS:
        return options.operands if options.has(_FORMATTERS[program]) else []
    if options.has("--check --check-only --diff"):
        return []
    if program == "ruff":
        return options.operands[1:] if options.operand(0) == "format" or options.has("--fix") else []
    return options.operands


def _copy(command: Command) -> tuple[list[str], list[str]]:
    """Sources and destinations. Whether the last operand is a directory is unknown, so both readings count."""
    options = CommandOptions(command.args, _COPIERS[command.program])
    if command.program == "install" and options.has("-d --directory"):
        return [], options.operands
    sources, targets = options.operands, options.values("-t --target-directory")
    if not any(targets):
        sources, targets = (sources[:-1], sources[-1:]) if len(sources) > 1 else (sources, ["."])
    inside = [posixpath.join(target, posixpath.basename(path.rstrip("/"))) for target in targets for path in sources]
    return sources, [target for target in targets + inside if not target.startswith("/dev/null/")]


def _scripted_files(command: Command) -> list[str]:
    args = command.args
    if "sed" in command.program:  # BSD sed takes an empty word after -i.
        args = [arg for arg in args if arg]
    elif command.program == "jq":  # These options take two values.
        pairs = {"--arg", "--argjson", "--slurpfile", "--rawfile"}
        args = [arg for at, arg in enumerate(args) if not pairs & {*args[max(at - 2, 0) : at]}]
    elif command.program == "yq":
        args = [arg for arg in args if arg not in ("e", "eval", "ea", "eval-all")]
    options = CommandOptions(args, _SCRIPTED[command.program])
    given = options.has("-e -f --regexp --expression --file") and command.program not in ("jq", "yq")
    return options.operands[0 if given or (command.program == "perl" and options.has("-E")) else 1 :]


def _read(command: Command) -> list[str]:
    program, args = command.program, command.args
    if program in _SCRIPTED:
        return _scripted_files(command)
    if program in _COPIERS:
        return _copy(command)[0]
    if program == "dd":
        return [arg[3:] for arg in args if arg.startswith("if=")]
    if program == "openssl":
        return [arg for at, arg in enumerate(args[1:]) if args[at] not in ("-out", "-keyout")]
    if program in _READERS:
        return CommandOptions(args, "-x -C --exclude" if program in ("zip", "diff") else "-C --exclude").operands
    if program == "gh":
        options = CommandOptions(args, "-F -d --body-file --input --desc", exact=True)
        files = [value.rpartition("=@")[2] for value in options.values("-F --body-file --input")]
        return options.operands[2:] if args[:2] == ["gist", "create"] else files
    if program in _NAMERS or program in _WRITERS:
        return []
    return [arg for arg in args if arg.startswith("/") and " " not in arg]
