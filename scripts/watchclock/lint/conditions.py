"""Which events and crons get past the `if`s on the way to a step. Any other question can go either way."""

import re
from dataclasses import dataclass
from functools import cached_property

from watchclock.workflow.workflow_file import Cron, Step, Workflow, WorkflowJob, text_of

_MAX_DEPTH = 20
_TOKEN = re.compile(r"'[^']*'|&&|\|\||[()]")
_OPERAND = r"([\w.*-]+|'[^']*')"
_COMPARISON = re.compile(rf"{_OPERAND} ?([=!]=) ?{_OPERAND}")
_SEARCH = re.compile(rf"(contains|startswith|endswith) ?\( ?{_OPERAND} ?, ?{_OPERAND} ?\)")
_AMONG = re.compile(rf"contains ?\( ?fromjson ?\( ?'([^']*)' ?\) ?, ?{_OPERAND} ?\)")
_EMPTY_IN_A_TICK = re.compile(
    r"inputs\.|github\.event\.(?:action|comment|discussion|inputs|issue|label|pull_request|review|workflow_run)\b"
)
# With one of these, a job no longer waits for those that it needs to succeed.
_OUTLIVES_A_SKIP = re.compile(r"\b(?:always|cancelled|failure)\s*\(", re.IGNORECASE)


@dataclass(frozen=True)
class Route:
    """The way from a workflow's triggers to one of its steps."""

    workflow: Workflow
    parent: WorkflowJob
    step: Step

    @cached_property
    def conditions(self) -> list[str]:
        """Each must hold: the `if` of the step, of its job, and of the jobs whose skipping would skip that one."""
        jobs = self.workflow.reachable(self.parent, _is_skipped_with)
        steps = filter(None, (self.step.caller, self.step))
        return [text_of(place.at("if")) for place in (*(job.source for job in jobs), *(step.source for step in steps))]

    @cached_property
    def crons(self) -> list[Cron]:
        return [cron for cron in self.workflow.crons if self._admits("schedule", cron.text)]

    @cached_property
    def events(self) -> list[str]:
        """Other than `schedule`."""
        return [event for event in self.workflow.triggers if event != "schedule" and self._admits(event)]

    def _admits(self, event: str, cron: str = "") -> bool:
        return all(admits(condition, event, cron) for condition in self.conditions)


def _is_skipped_with(job: WorkflowJob, other: WorkflowJob) -> bool:
    return other.id in job.needs and not _OUTLIVES_A_SKIP.search(text_of(job.source.at("if")))


def admits(condition: str, event: str, cron: str = "") -> bool:
    known = {"github.event_name": event, "github.event.schedule": " ".join(cron.lower().split())}
    text = " ".join(condition.lower().split()).removeprefix("${{").removesuffix("}}")
    return _value(text, known, _MAX_DEPTH) is not False


def _value(text: str, known: dict[str, str], depth: int) -> bool | None:
    """None where it cannot be known."""
    text = text.strip()
    if not depth:
        return None
    for operator, deciding in (("||", True), ("&&", False)):
        if len(parts := _split(text, operator)) > 1:
            values = {_value(part, known, depth - 1) for part in parts}
            return deciding if deciding in values else None if None in values else not deciding
    if text.startswith("!"):
        value = _value(text[1:], known, depth - 1)
        return None if value is None else not value
    if text.startswith("(") and text.endswith(")"):
        return _value(text[1:-1], known, depth - 1)
    return _test(text, known)


def _test(text: str, known: dict[str, str]) -> bool | None:
    if found := _COMPARISON.fullmatch(text):
        left, right = _operand(found[1], known), _operand(found[3], known)
        return None if left is None or right is None else (left == right) == (found[2] == "==")
    if found := _AMONG.fullmatch(text):
        wanted = _operand(found[2], known)
        return None if wanted is None else f'"{wanted}"' in found[1]
    if found := _SEARCH.fullmatch(text):
        whole, part = _operand(found[2], known), _operand(found[3], known)
        if whole is None or part is None:
            return None
        return {"contains": part in whole, "startswith": whole.startswith(part)}.get(found[1], whole.endswith(part))
    value = _operand(text, known) if re.fullmatch(_OPERAND, text) else None
    return None if value is None else bool(value)


def _operand(text: str, known: dict[str, str]) -> str | None:
    """GitHub finds null, false and the empty string equal."""
    if text.startswith("'"):
        return text[1:-1]
    if text in {"null", "false"} or (known["github.event_name"] == "schedule" and _EMPTY_IN_A_TICK.match(text)):
        return ""
    return text if text == "true" else known.get(text)


def _split(text: str, operator: str) -> list[str]:
    parts, start, depth = [], 0, 0
    for token in _TOKEN.finditer(text):
        depth += {"(": 1, ")": -1}.get(token[0], 0)
        if token[0] == operator and not depth:
            parts.append(text[start : token.start()])
            start = token.end()
    return [*parts, text[start:]]
