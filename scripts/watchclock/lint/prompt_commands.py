"""The commands that a prompt tells the agent to run, and whether any permission rule allows them."""

import re
from collections.abc import Iterator, Sequence

from watchclock.lint.tools import is_broad

_GH = "issue|pr|api|release|run|workflow|label|search|repo|project|gist|auth"
# These are commands wherever they stand. The rest are, in a code span on a line that says to run something.
_ANYWHERE = re.compile(
    rf"(?<![\w./-])(?:gh (?:{_GH})\b(?: [a-z-]+)?|git (?:push|commit)\b|gh(?= CLI|`| ?コマンド| ?で| ?を使)"
    r"|(?:(?<=\b[Uu]se )|(?<=\b[Uu]sing )|(?<=\bwith )|(?<=\bvia ))gh(?![\w-])|curl(?= (?:-|http))"
    r"|(?<=\b[Rr]un )(?:(?:npm|pnpm|yarn|cargo|make) (?:test|build|lint|install)|pytest)\b)",
    re.A,
)
_IN_A_SPAN = re.compile(
    r"`((?:curl|wget|make|npm|npx|pnpm|yarn|pytest|python3?|node|uv|cargo|go|bundle|docker|bash|sh|pip|ruff)"
    r" [^`]{1,200}|\./[\w./-]{1,80}\.(?:sh|py))`"
)
_TO_RUN = re.compile(r"\b(?:run|execute|call|use|using|with|via)\b|実行|使って|叩", re.IGNORECASE | re.ASCII)
_NOT_AN_ORDER = re.compile(
    r"\b(?:not|never|no|cannot|without|avoid|instead of|rather than|(?:later|next) step|workflow (?:will|runs))\b"
    r"|n['’]t\b|ない|ません|禁止|不要|せず|使わず|後続",
    re.IGNORECASE | re.ASCII,
)
_SENTENCE = re.compile(r"(?<=[.;!?])\s|。|(?<=実行し)、|\b(?:and|but) (?=do not|don't|never)|\b(?=without )")
_CONDITION = re.compile(r"^\W*(?:if|when|unless)\b[^,`]*,|^[^、`]*(?:場合は?|なら|れば)、", re.IGNORECASE)
_SUBCOMMANDS = re.compile(r"list|view|create|edit|comment|close|merge|diff|review|checks|checkout|status|issues|prs")


def refused_commands(prompt: str, rules: Sequence[str]) -> Iterator[str]:
    """One for each program."""
    if any(map(is_broad, rules)) or prompt.lstrip().startswith("/"):  # A slash command brings rules of its own.
        return
    prefixes = [re.split(r":?\*", rule[5:].removesuffix(")"))[0].strip() for rule in rules if rule.startswith("Bash(")]
    seen = set()
    for command in _ordered(with_gh_by_name(prompt)):
        program = command.split()[0]
        if program not in seen and not any(command.startswith(each) or each.startswith(command) for each in prefixes):
            seen.add(program)
            yield command


def with_gh_by_name(prompt: str) -> str:
    return prompt.replace("GitHub CLI", "gh CLI")


def advice(command: str, where: str) -> tuple[str, str]:
    """The failure and its fix."""
    return (
        f"The prompt says to run `{command}`, and no rule allows it. It is refused, and the run can still end green.",
        f"Add 'Bash({command}:*)' to {where}, or change the prompt.",
    )


def _ordered(prompt: str) -> Iterator[str]:
    is_forbidden_list = False
    for line in prompt.split("\n"):
        if line.strip() and not re.match(r"\s*(?:[-*・]|\d+\.)", line):  # A list belongs to the line above it.
            is_forbidden_list = bool(_NOT_AN_ORDER.search(line) and re.search(r"^\s*#|[:：]\W*$", line))
        for sentence in () if is_forbidden_list else _SENTENCE.split(line):
            if _NOT_AN_ORDER.search(re.sub(r"`[^`]*`|\"[^\"]*\"|--\S+", "", _CONDITION.sub("", sentence))):
                continue
            for words in map(str.split, _ANYWHERE.findall(sentence)):
                yield " ".join(words if words[2:] and _SUBCOMMANDS.fullmatch(words[2]) else words[:2])
            if _TO_RUN.search(sentence):
                yield from _IN_A_SPAN.findall(sentence)
