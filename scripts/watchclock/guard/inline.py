"""Short programs given to `python -c`, `node -e` and the like, with their plainest calls read as shell commands."""

import re
from collections.abc import Iterator

from watchclock.guard.command import Command, CommandOptions
from watchclock.guard.refusal import unknown
from watchclock.guard.words import unescape

_STRING = r"""(?s:'''.*?'''|\"\"\".*?\"\"\")|'(?:\\.|[^'\\\n])*'|"(?:\\.|[^"\\\n])*"|`(?:\\.|[^`\\])*`"""
# In the patterns below, `"7"` stands for the program's eighth string.
_TEXT = r'\(\s*"(\d+)"\s*'
_RUNS_SCRIPT = rf"(?:\bos\.(?:system|popen)|\bsubprocess\.\w+|\bexecSync|(?<![\w.])system){_TEXT}[,)]"
_RUNS_WORDS = r'\bsubprocess\.\w+\(\s*\[((?:\s*"\d+"\s*,?)+)\s*]'
_TREE = r'\((?:\s*"(\d+)"\s*(?=[,)]))?'
_DELETES = (
    rf"\brmtree\s*{_TREE}|\bremove_tree\s*\(|\bFileUtils\.rm_rf?\b"
    rf"|\brm(?:dir)?(?:Sync)?{_TREE}[^;\n]*\brecursive\s*:\s*true"
)
_SHOWS_ENVIRONMENT = r"\b(?:p?print|log)\(\s*(?:dict\()?(?:os\.environ|process\.env)\s*\)"
_OPENS = rf'(?<![\w.])open{_TEXT}(?:,\s*(?:mode\s*=\s*)?"(\d+)"|[,)])'
_READS = rf"\breadFile(?:Sync)?{_TEXT}[,)]|\bPath{_TEXT}\)\.read_"
_WRITES = rf"\b(?:write|append)File(?:Sync)?{_TEXT},|\bPath{_TEXT}\)\.(?:write_|unlink)|\bos\.remove{_TEXT}\)"
_FETCHES = rf"\b(?:urlopen|urlretrieve|Request|fetch|goto|(?:requests|httpx)\.\w+){_TEXT}[,)]"


def equivalents(command: Command) -> Iterator[Command]:
    strings: list[str] = []

    def set_aside(match: re.Match[str]) -> str:
        if not match[1]:
            return ""
        quotes = 3 if match[1][:3] in ("'''", '"""') else 1
        strings.append(unescape(match[1][quotes:-quotes]))
        return f'"{len(strings) - 1}"'

    comment = "//" if command.program == "node" else "#"
    code = re.sub(rf"({_STRING})|(?<!\S){comment}.*", set_aside, _program(command))

    def given(pattern: str) -> Iterator[list[str]]:
        for match in re.finditer(pattern, code):
            yield [strings[int(number)] for number in re.findall(r"\d+", " ".join(filter(None, match.groups())))]

    calls = [["sh", "-c", *script] for script in given(_RUNS_SCRIPT)]
    calls += given(_RUNS_WORDS)
    calls += [["rm", "-r", "--", *(path or [unknown()])] for path in given(_DELETES)]
    calls += [["printenv"] for _ in given(_SHOWS_ENVIRONMENT)]
    calls += [["touch" if set("".join(mode)) & set("wax+") else "cat", "--", path] for path, *mode in given(_OPENS)]
    calls += [["cat", "--", *path] for path in given(_READS)]
    calls += [["touch", "--", *path] for path in given(_WRITES)]
    calls += [["curl", url] for (url,) in given(_FETCHES) if url.startswith(("http://", "https://"))]
    return (Command(words, command.cwd) for words in calls)


def _program(command: Command) -> str:
    flags = "-c" if command.program.startswith("python") else "-e -E -p --eval --print"
    options = CommandOptions(command.args, f"{flags} -W -X -m -r -I -M", in_front=True, exact=True)
    if options.has(flags):
        return "\n".join(options.values(flags))
    return command.stdin or "" if options.operand(0) in ("", "-") and not options.has("-m") else ""
