"""What a rule finds, and the comments that dismiss it."""

import re
from dataclasses import dataclass

from watchclock.base.errors import UsageError
from watchclock.base.finding import Finding, Status
from watchclock.base.schema import nearest
from watchclock.base.words import plain, shown
from watchclock.base.yaml_document import Fragment

RULES = (
    "no-timeout", "no-concurrency", "single-cron", "minute-zero", "uncovered-schedule", "stale-checkout",
    "no-turn-cap", "no-budget", "broad-tools", "background-tasks", "no-audit", "work-can-write", "no-alert",
    "unknown-input", "lossy-args", "untrusted-prompt", "self-trigger", "missing-permission", "invalid-file",
    "symlinked-claude", "long-loop", "missing-tool", "unsupported-event", "label-mismatch", "skipped-tick",
    "renamed-job", "no-sandbox", "strangers-beside-token",
)  # fmt: skip

_IGNORE = re.compile(r"#\s*watchclock:\s*ignore\[([^\]\n]{0,500})\]", re.IGNORECASE)


@dataclass(frozen=True, order=True)
class Hazard:
    file: str
    line: int
    rule: str
    failure: str
    fix: str

    def to_finding(self) -> Finding:
        summary = f"{self.file}:{self.line}: {self.failure}"
        return Finding(self.rule, Status.FAILED, summary, {"file": self.file, "line": self.line}, self.fix)


def hazard(rule: str, place: Fragment, failure: str, fix: str) -> Hazard:
    return Hazard(place.label, place.line, rule, failure, fix)


def invalid(error: UsageError, file: str, line: int = 1) -> Hazard:
    """A reader's error, at the line that it names."""
    place = re.match(rf"{re.escape(file)}(?::(\d+))?: ", error.fault)
    fault = error.fault[place.end() :] if place else error.fault
    line = int(place[1]) if place and place[1] else line
    return Hazard(file, line, "invalid-file", fault, error.remedy or "Correct it: nothing runs from a broken file.")


def parse_rules(text: str) -> set[str]:
    rules = _names(text)
    for rule in sorted(rules - set(RULES)):
        raise ValueError(f"{shown(rule)} is not a lint rule. {nearest(rule, RULES)}")
    return rules


class Ignores:
    """A comment counts for its own line or, alone on one, for the next with all that is indented under it.

    Among a file's first comments, it counts for the whole file.
    """

    def __init__(self, text: str) -> None:
        self._everywhere: set[str] = set()
        self._by_line: dict[int, set[str]] = {}
        pending = self._everywhere
        blocks: list[tuple[int, set[str]]] = []
        for number, line in enumerate(text.split("\n"), 1):
            named = {rule for listed in _IGNORE.findall(line) for rule in _names(listed) if rule in RULES}
            indent = len(line) - len(line.lstrip())
            if line.strip() in {"", "---"} or line.lstrip().startswith("#"):
                pending |= named
            else:
                blocks = [block for block in blocks if block[0] < indent] + [(indent, pending)]
                pending = set()
            self._by_line[number] = named.union(*(rules for _, rules in blocks))

    def cover(self, found: Hazard) -> bool:
        return found.rule in self._everywhere | self._by_line.get(found.line, set())


def _names(text: str) -> set[str]:
    return set(plain(text).replace("_", "-").replace(",", " ").split())
