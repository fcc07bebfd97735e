"""Follows a stranger's text that a script fetches, as `gh issue view` does, to where the script leaves it."""

import re
from collections.abc import Callable, Iterator, Mapping
from typing import NamedTuple

_FETCH = re.compile(
    r"\bgh (?:(?:-R|--repo) \S+ )?(?:(?:issue|pr) (?:view|list|ls|status|diff)|search (?:issues|prs))\b"
    r"|\b(?:gh api|curl)(?= .{0,300}(?:/(?:issues|pulls|comments|discussions)\b|graphql))"
    r"|GITHUB_EVENT_PATH|github\.event_path"
)
_TEXT_FIELD = re.compile(
    r"\b(?:title|body(?:_?text)?|message|comments|reviews|latestReviews|headRefName|head\.ref|commits)\b", re.IGNORECASE
)
_FILTER = re.compile(
    r"""(?:\bjq(?: +(?:--arg \S+ \S+|-\S+))*|--jq|(?<!\S)-q|--template)[ =]+('[^']*'|"[^"]*"|[^\s)]+)"""
)
_VARIABLE = re.compile(r"\$\{?(\w+)")
_FIELDS = re.compile(r"--json[ =]+(\S+)")
_SELECTION = re.compile(r"\b(?:select|sort_by)\((?:[^()]|\([^()]*\))*\)")
_NAMED_FIELD = re.compile(r"[.{]\s*(?!(?:issue|pull_request|comment|items)\b(?!\.))[A-Za-z_]\w*")
_COUNTS = re.compile(r"\blength\W*$|\| *(?:wc|sha\w+sum|md5sum|grep -\w*[cq]|cut -f ?1\b|awk '\{ ?print \$1 ?\}')")
_STATEMENT = re.compile(r"""(?:'[^']{0,2000}'|"(?:[^"\\]|\\.){0,2000}"|\$\((?:[^()]|\([^()]*\))*\)|\|\s*\n|[^;\n])+""")
_ASSIGNS = re.compile(
    r"(?:(?:then|else|do|export|local|readonly|declare) +)*([A-Za-z_]\w*)\+?=|(?:read|mapfile) .{0,80}?(\w+) *<"
    r"|for (\w+) in |.*\| *while (?:IFS=\S* )?read [\w -]{0,80}?(\w+)$"
)
_PRINTS = re.compile(
    r"""(?:\b(?:echo|printf) +(?:-\w+ +)?["']?|(?:jq|-q|-r) '")([A-Za-z_][\w-]*)(?:=|<<(\$?\{?\w+))|^([\w-]+)<<(\w+)"""
)
_REDIRECT = re.compile(r"""(?:(?<!2)>>?|\btee(?: -a)?) *["']?(?:\./)?([\w$/{][\w./${}-]*)""")
_HERE_DOCUMENT = re.compile(r"(?m)^[ \t]*cat (?=.*(GITHUB_(?:OUTPUT|ENV))).*?<<-? *(\w+).*\n((?:.*\n){0,50}?)\s*\2$")
# actions/github-script
_SCRIPT_SETS = re.compile(r"""core\.(setOutput|exportVariable)\(\s*['"`]([\w-]+)['"`]\s*,([^\n]*)|\breturn ([^\n]*)""")
_SCRIPT_READS = re.compile(r"context\.payload|github\.(?:rest\.(?:issues|pulls|search)|graphql|paginate)")


class Leak(NamedTuple):
    place: str  # `output`, `env`, `file`, or `claude` for a command line.
    name: str
    source: str


def leaks_of_shell(script: str, known: Mapping[str, str], named_in: Callable[[str], str]) -> Iterator[Leak]:
    """`known`: the variables and files that already hold such text. `named_in` finds it in an expression."""
    holders = dict(known)
    block, delimiter = "", ""
    script = _HERE_DOCUMENT.sub(_as_echoes, re.sub(r"(?m)^[ \t]*#.*", "", script.replace("\\\n", " ")))
    script = re.sub(r"::set-output name=([\w-]+)::(.*)", r"\1=\2 >> $GITHUB_OUTPUT", script)
    for found in _STATEMENT.finditer(script):
        statement = " ".join(found[0].split())
        printed = _PRINTS.search(statement)
        if printed and (printed[2] or printed[4]):
            block, delimiter = printed[1] or printed[3], printed[2] or printed[4]
        elif delimiter and delimiter in statement:
            block, delimiter = "", ""
        assigned = _ASSIGNS.match(statement)
        source = _source_of(statement, holders) or (named_in(statement) if assigned else "")
        if not source or not _passes_text(statement) or re.match(r"(?:el)?if \[|\[|test |case ", statement):
            continue
        if re.search(r"(?<![\w./-])claude (?:-|[\"'])", statement):
            # A file that the prompt only names is read as data.
            if source := _source_of(statement, holders, files=False):
                yield Leak("claude", statement, source)
        elif name := (printed and printed[1]) or block:
            # The redirection of a `{ ...; }` is not its commands', so then the script as a whole is asked.
            target = statement if "GITHUB_" in statement.rpartition(">")[2] else script
            yield from (Leak(place, name, source) for place in ("output", "env") if f"GITHUB_{place.upper()}" in target)
        elif assigned:
            holders[f"${assigned[assigned.lastindex or 0]}"] = source
        elif (file := _REDIRECT.search(statement)) and not re.search(r"GITHUB_|^/dev/", file[1]):
            holders[file[1].lstrip("/")] = source
            yield Leak("file", file[1], source)


def _as_echoes(document: re.Match[str]) -> str:
    return "\n".join(f"echo {line.strip()} >> ${document[1]}" for line in document[3].splitlines())


def _source_of(statement: str, holders: Mapping[str, str], *, files: bool = True) -> str:
    if fetch := _FETCH.search(statement):
        return f"what `{fetch[0]}` gives"
    words = [f"${name}" for name in _VARIABLE.findall(statement)]
    words += re.findall(r"[\w$/{][\w./${}-]*", statement) if files else ()
    return next((holders[word] for word in (each.lstrip("/") for each in words) if word in holders), "")


def _passes_text(statement: str) -> bool:
    """False where only numbers, counts or the like are picked out."""
    filters = [_SELECTION.sub("", each) for each in _FILTER.findall(statement)]
    if _COUNTS.search(statement) or any(map(_COUNTS.search, filters)):
        return False
    if picked := [each for each in filters if _NAMED_FIELD.search(each)]:
        return any(map(_TEXT_FIELD.search, picked if "|" not in _FILTER.sub("", statement) else picked[-1:]))
    fields = _FIELDS.findall(statement)
    return not fields or any(map(_TEXT_FIELD.search, fields))


def leaks_of_github_script(script: str) -> Iterator[Leak]:
    if not _SCRIPT_READS.search(script):
        return
    declared = re.findall(r"\b(?:const|let|var) (\w+) *=([^\n]*)", script)
    holders = {name for name, value in declared if re.search(r"\.(?:title|body)\b", value) and "includes(" not in value}
    for how, name, value, returned in _SCRIPT_SETS.findall(script):
        given = re.sub(r"""'[^']*'|"[^"]*\"""", "", value or returned)
        if re.search(r"\b(?:title|body)\b(?!\??\.(?:includes|length))", given) or holders & set(
            re.findall(r"\w+", given)
        ):
            yield Leak("env" if how == "exportVariable" else "output", name or "result", "what the script reads")
