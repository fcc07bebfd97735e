"""What a command prints, where its words alone tell. Such text may be piped to a shell or become a word."""

import re

from watchclock.guard.command import FOUND, MAX_EXPANDED, Command, CommandOptions, find_results
from watchclock.guard.refusal import unknown
from watchclock.guard.scratch import temporary_name
from watchclock.guard.words import unescape

# What these print is for `eval`, and only sets variables.
_SHELL_SETUP = (
    *(("pyenv", "init"), ("rbenv", "init"), ("nodenv", "init"), ("fnm", "env"), ("opam", "env"), ("mise", "env")),
    *(("mise", "activate"), ("brew", "shellenv"), ("conda", "shell.bash"), ("poetry", "env")),
)


def printed(command: Command, workspace: str) -> str:
    program, args = command.program, command.args
    if program == "echo":
        flags = 0
        while flags < len(args) and args[flags].startswith("-") and not args[flags][1:].strip("neE"):
            flags += 1
        text = " ".join(args[flags:]) + "\n"
        return unescape(text) if "e" in "".join(args[:flags]) else text
    if program == "printf" and (operands := CommandOptions(args, "-v", in_front=True).operands):
        return _formatted(unescape(operands[0]), operands[1:])
    if program == "tee" or (program == "cat" and args in ([], ["-"])):
        return command.stdin or unknown()
    if program == "mktemp":
        return f"{temporary_name(command)}\n"
    if program == "pwd":
        return command.cwd
    if args and (program == "which" or (program in ("command", "type") and args[0] in ("-v", "-p", "-P"))):
        return args[-1]
    if program == "find":
        return "\n".join(find_results(args))
    if listed := _listed(command):
        return "".join(f"{path}\n" for path in listed)
    if program in ("sort", "uniq", "cut", "awk", "tr") and command.stdin == f"./{FOUND}\n":
        return command.stdin
    if program == "git" and args == ["rev-parse", "--show-toplevel"]:
        return workspace
    if program == "git" and args in (["rev-parse", "--git-dir"], ["rev-parse", "--absolute-git-dir"]):
        return f"{workspace}/.git"
    return "" if program in ("", "cd", "true", ":") or (program, *args[:1]) in _SHELL_SETUP else unknown()


def _listed(command: Command) -> list[str]:
    """The files that a command other than `find` would list, as far as its operands tell."""
    program, args = command.program, command.args
    roots = None
    if program == "ls":
        options = CommandOptions(args)
        return [] if options.has("-l") or not all("*" in path for path in options.operands) else options.operands
    if program in ("grep", "rg"):
        options = CommandOptions(args, "-e -f -g -t -m --include --exclude --exclude-dir --glob --type", exact=True)
        if options.has("-l --files-with-matches"):
            roots = options.operands[0 if options.has("-e -f") else 1 :]
            if not roots or not (program == "rg" or options.has("-r -R --recursive")):
                return roots
            return [f"{root}/{FOUND}/{FOUND}" for root in roots]  # Twice, since it is a choice and not every file.
    elif program == "git" and args:
        options = CommandOptions(args[1:], "-x --exclude")
        if args[0] in ("ls-files", "status"):
            roots = options.operands
        elif args[0] == "diff" and options.has("--name-only") and not options.has("--cached --staged --diff-filter"):
            roots = options.operands if options.operands == options.after_dashes else None
    return [] if roots is None else [f"{root}/{FOUND}" for root in roots or ["."]]


def _formatted(template: str, values: list[str]) -> str:
    literals = re.split(r"%[-+ #\d.]*[a-zA-Z]", template)
    if len(literals) == 1:
        return template
    if len(template) * len(values) > MAX_EXPANDED:
        return unknown()
    # printf uses its template again until the values run out.
    slots = len(literals) - 1
    pieces = []
    for start in range(0, len(values) or 1, slots):
        row = values[start : start + slots]
        pieces += [literal + (row[index] if index < len(row) else "") for index, literal in enumerate(literals)]
    return "".join(pieces)
