"""Rules for what follows a run that nobody watches: is its work checked, and is anybody told?"""

import re
from collections.abc import Iterator

from watchclock.features.lint.hazard import Hazard
from watchclock.features.lint.permission_rules import lacks
from watchclock.features.lint.use import Use
from watchclock.rules.workflow import Step, text_of

# Whether a script of the user's really checks or alerts cannot be known. These give it the benefit of the doubt.
_CHECKS = re.compile(
    r"\bexit [1-9]|\bsetFailed\b|--exit-code|\bgrep -\w*q|\bjq -\w*e|^[ \t]*\[\[? "
    r"|(?<![a-z])(?:test|pytest|check|verify|validate|audit|assert)s?(?![a-z])",
    re.IGNORECASE | re.MULTILINE,
)
_ON_FAILURE = re.compile(r"failure|always\(\)|cancelled|!=\s*'success'|!\s*success")
_TELLS = re.compile(r"issue|comment|slack|discord|teams|telegram|mail|notif|alert|webhook|pager|ntfy|curl", re.I)
_DEAD_MAN = re.compile(r"hc-ping|healthcheck|cronitor", re.IGNORECASE)


def no_audit(use: Use) -> Iterator[Hazard]:
    if use.is_unwatched and not use.is_gated and not any(_checks(step) for step, _ in _afterwards(use)):
        failure = "Nothing checks what the run delivered, so it is green even when Claude did nothing."
        fix = "Follow it with watchclock's actions/audit, or run it through watchclock with `expect`."
        yield use.hazard("no-audit", failure, fix)


def no_alert(use: Use) -> Iterator[Hazard]:
    if not use.is_unwatched or use.is_gated:
        return
    for step, condition in _afterwards(use):
        words = f"{step.uses} {step.run} {step.input('script')} {text_of(step.source.at('name'))}"
        ours = step.watchclock in {"alert", "settle"} or (step.watchclock == "audit" and not lacks(use, "issues"))
        if ours or _DEAD_MAN.search(words) or (_ON_FAILURE.search(condition) and _TELLS.search(words)):
            return
    called = (job.source for job in use.workflow.jobs if job.source.at("uses").value)
    if not any(_ON_FAILURE.search(text_of(job.at("if"))) for job in called):
        failure = "A failed run opens no issue and sends no message, so it can fail for weeks unnoticed."
        fix = "End the job with watchclock's actions/alert, under `if: always()`, with `status: ${{ job.status }}`."
        yield use.hazard("no-alert", failure, fix)


def _checks(step: Step) -> bool:
    script = f"{step.run}\n{step.input('script')}"
    named = text_of(step.source.at("name")) if script.strip() else ""
    said = re.sub(r"(?m)^[ \t]*(?:#|echo )[^\n;&|]*", "", script)
    return step.watchclock in {"audit", "settle"} or bool(_CHECKS.search(f"{named}\n{said}"))


def _afterwards(use: Use) -> Iterator[tuple[Step, str]]:
    """Each later step, and each step of a later job that waits for another, with the conditions on it."""
    yield from ((step, text_of(step.source.at("if"))) for step in use.later)
    needs = str(use.parent.source.at("needs").value)
    for job in use.workflow.jobs:
        if job is not use.parent and job.source.at("needs").value and job.id not in re.findall(r"[\w-]+", needs):
            yield from ((step, text_of(job.source.at("if")) + text_of(step.source.at("if"))) for step in job.steps)
