"""Rules for the workflow around a watchclock job: the events that reach it, and the steps that follow it."""

import re
from collections.abc import Iterator

from watchclock.base.words import plain, shown
from watchclock.lint.claude_step import ClaudeStep
from watchclock.lint.conditions import admits
from watchclock.lint.hazard import Hazard, hazard
from watchclock.lint.outcome_rules import ALWAYS, afterwards, does_more, reaches_people
from watchclock.workflow.action_events import ACTION_EVENTS
from watchclock.workflow.workflow_file import Step, one_or_many, text_of

_ACTION_EVENTS = frozenset({*ACTION_EVENTS, "workflow_call"})  # A called workflow has its caller's event.
_LABEL = r"github\.event\.(?:label\.name|(?:issue|pull_request)\.labels\.\*\.name)"
_WANTS_LABEL = re.compile(
    rf"{_LABEL} *== *'([^']+)'|'([^']+)' *== *{_LABEL}"
    rf"|(?<!!)contains\( *(?:{_LABEL}|(?:toJSON|join)\( *{_LABEL}[^()]*\)) *, *'([^']+)' *\)"
    rf"|(?<!!)contains\( *fromjson\( *'\[([^']+)\]' *\) *, *{_LABEL} *\)",
    re.IGNORECASE,
)
_ONLY_ON_FAILURE = re.compile(
    r"(?<!!)failure\(\)|(?:status|outcome|conclusion|result) *(?:== *'failure'|!= *'success')"
)


def unsupported_event(use: ClaudeStep) -> Iterator[Hazard]:
    if use.step.watchclock == "run":
        through_action = bool(use.step.uses and use.job and use.job.is_agent)
    else:
        through_action = use.step.uses_claude_action and not use.is_base_action and use.is_gated
    for event in use.route.events if through_action else ():
        if event not in _ACTION_EVENTS:
            failure = f"claude-code-action refuses the {event} event, so the agent cannot start on it."
            fix = "Use a `schedule`, with `when.changed` to follow files; or `workflow_run` after another workflow."
            yield hazard("unsupported-event", use.workflow.triggers[event], failure, fix)


def label_mismatch(use: ClaudeStep) -> Iterator[Hazard]:
    sources = (use.job.document.at("when", kind, "label") for kind in ("issues", "pulls")) if use.job else ()
    labels = [text_of(each) for source in sources for each in one_or_many(source) if text_of(each)]
    named = ["".join(groups) for groups in _WANTS_LABEL.findall(use.condition)]
    wanted = [label.strip('" ') for text in named for label in re.split(r'"\s*,\s*"', text)]
    if labels and wanted and "{{" not in "".join(labels) and set(map(plain, labels)).isdisjoint(map(plain, wanted)):
        places = (
            each.at("if") for each in (use.step.source, *(job.source for job in (use.parent, *use.workflow.jobs)))
        )
        place = next((each for each in places if wanted[0] in text_of(each)), use.step.source)
        failure = (
            f"The workflow starts for the label {shown(wanted[0])}, but the job takes {shown(labels[0])}, "
            "so labelling starts no work."
        )
        yield hazard("label-mismatch", place, failure, "Name the same label in the `if` and in the job's `when`.")


def skipped_tick(use: ClaudeStep) -> Iterator[Hazard]:
    """Most ticks are backups that skip, and the steps after a skip still run."""
    if not (use.starts_job and use.is_scheduled):
        return
    name = text_of(use.step.source.at("id")) or "ID"
    for step, condition in afterwards(use):
        # A step that skips has the outcome `success`, and a secret is set on every tick.
        asked = re.sub(rf"steps\.{re.escape(name)}\.outcome *== *'success'|env\.\w+ *!= *''", "", condition)
        asks = re.search(r"\.outputs\b|\.outcome\b|hashFiles|env\.", asked) or "outputs.decision" in step.run
        waits = all(map(_ONLY_ON_FAILURE.search, condition.split("||")))
        if step.watchclock or asks or waits or not admits(condition, "schedule"):
            continue
        # With the gate's prompt, which is empty on a skip, Claude does not start.
        starts_claude = step.runs_claude and ".outputs.prompt" not in str(step.source.value)
        is_always = ALWAYS.search(condition) or ("success()" in condition and "failure()" in condition)
        if starts_claude or reaches_people(step) or (is_always and not _only_shows(step)):
            failure = "This step also runs on every tick that the gate skips, such as each backup tick."
            fix = f"Add `steps.{name}.outputs.decision == 'run'` to its `if`"
            fix += ", and give watchclock's step that `id`." if name == "ID" else "."
            yield hazard("skipped-tick", step.source.at("if"), failure, fix)


def _only_shows(step: Step) -> bool:
    """It prints watchclock's outputs, which a skipped tick has too."""
    return not (step.uses or any(map(does_more, step.commands))) and ".outputs." in f"{step.run} {step.env}"
