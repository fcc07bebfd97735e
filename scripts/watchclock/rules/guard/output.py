"""What a command prints, where its words alone tell. Such text may be piped to a shell or become a word."""

import re

from watchclock.rules.guard.command import MAX_EXPANDED, Command, Options, find_results
from watchclock.rules.guard.refusal import unknown
from watchclock.rules.guard.words import unescape


def printed(command: Command, workspace: str) -> str:
    program, args = command.program, command.args
    if program == "echo":
        flags = 0
        while flags < len(args) and args[flags].startswith("-") and not args[flags][1:].strip("neE"):
            flags += 1
        text = " ".join(args[flags:]) + "\n"
        return unescape(text) if "e" in "".join(args[:flags]) else text
    if program == "printf" and (operands := Options(args, "-v", in_front=True).operands):
        return _formatted(unescape(operands[0]), operands[1:])
    if program == "tee" or (program == "cat" and args in ([], ["-"])):
        return command.stdin or unknown()
    if program == "pwd":
        return command.cwd
    if args and (program == "which" or (program in ("command", "type") and args[0] in ("-v", "-p", "-P"))):
        return args[-1]
    if program == "find":
        return "\n".join(find_results(args))
    if program == "git" and args == ["rev-parse", "--show-toplevel"]:
        return workspace
    if program == "git" and args in (["rev-parse", "--git-dir"], ["rev-parse", "--absolute-git-dir"]):
        return f"{workspace}/.git"
    return "" if program in ("", "cd", "true", ":") else unknown()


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
