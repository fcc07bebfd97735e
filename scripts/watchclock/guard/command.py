"""One simple command as the shell would run it, and its options as a program would read them."""

from collections.abc import Sequence

from watchclock.guard.refusal import unknown

MAX_EXPANDED = 200_000
# Stands for each name that `find` comes across.
FOUND = unknown("FOUND")


class Command:
    """`stdin` is the text piped in, if any. `reads` and `writes` are the targets of redirections."""

    def __init__(self, words: Sequence[str], cwd: str, stdin: str | None = None) -> None:
        self.words = list(words)
        self.program = words[0].rpartition("/")[2].lower() if words else ""
        self.args = self.words[1:]
        self.cwd = cwd
        self.stdin = stdin
        self.reads: list[str] = []
        self.writes: list[str] = []
        self.detached = False
        self.cd_may_have_failed = False  # It would run even if the `cd` before it found no `cwd`.


class CommandOptions:
    """Arguments read as getopt reads them: `-rf` is two flags, and `--rec` stands for `--recursive`.

    `valued` lists the options that take a value, such as "-m --message". With `in_front`, options end at the first
    operand, as they do for a program that runs another. `exact` is for programs that accept no abbreviation.
    """

    def __init__(self, args: Sequence[str], valued: str = "", *, in_front: bool = False, exact: bool = False) -> None:
        self.flags: list[tuple[str, str]] = []
        self.operands: list[str] = []
        self.after_dashes: list[str] = []
        self._exact = exact
        takes_value = valued.split()
        rest = iter(args)
        for arg in rest:
            if arg == "--":
                self.after_dashes = list(rest)
                self.operands += self.after_dashes
            elif arg.startswith("--"):
                name, equals, value = arg.partition("=")
                self.flags.append((name, next(rest, "") if not equals and self._is(name, takes_value) else value))
            elif arg.startswith("-") and arg != "-":
                for index, letter in enumerate(arg[1:], 2):
                    if f"-{letter}" in takes_value:
                        self.flags.append((f"-{letter}", arg[index:] or next(rest, "")))
                        break
                    self.flags.append((f"-{letter}", ""))
            else:
                self.operands += [arg, *rest] if in_front else [arg]

    def has(self, names: str) -> bool:
        return bool(self.values(names))

    def values(self, names: str) -> list[str]:
        wanted = names.split()
        return [value for flag, value in self.flags if self._is(flag, wanted)]

    def operand(self, index: int) -> str:
        return self.operands[index] if index < len(self.operands) else ""

    def _is(self, flag: str, names: Sequence[str]) -> bool:
        if self._exact or not flag.startswith("--"):
            return flag in names
        return any(name.startswith(flag) for name in names)


def find_results(args: Sequence[str]) -> list[str]:
    """What `find ARGS` would list, as far as its starting points and `-name` tell."""
    roots = []
    for arg in args:
        if arg in ("-H", "-L", "-P"):
            continue
        if arg.startswith(("-", "(", "!")):
            break
        roots.append(arg)
    names = [
        f"/{name}"
        for index, name in enumerate(args[1:])
        if args[index] in ("-name", "-iname") and args[index - 1] not in ("!", "-not") and not _is_pruned(args, index)
    ]
    return [f"{root}/{FOUND}{name}" for root in (roots or ["."]) for name in (names[:8] or [""])]


def _is_pruned(args: Sequence[str], index: int) -> bool:
    """Whether the test at `index` only picks what to pass over, as in `-name .git -prune -o ...`."""
    after = args[index:]
    return "-prune" in after and after[after.index("-prune") + 1 :][:1] in (["-o"], ["-or"])
