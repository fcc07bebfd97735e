"""Rules for what follows a run that nobody watches: is its work checked, and is anybody told?"""

import re
from collections.abc import Iterator

from watchclock.features.lint.hazard import Hazard
from watchclock.features.lint.permission_rules import lacks
from watchclock.features.lint.use import Use
from watchclock.rules.workflow import Step, text_of

# Whether a script of the user's really checks or alerts cannot be known. These give it the benefit of the doubt.
_CHECKS = re.compile(
    r"\bexit [1-9]|\bsetFailed\b|--exit-code|\bgrep -\w*q|\bjq -\w*e|^[ \t]*\[\[? |確認|検証"
    r"|(?<![a-z])(?:test|pytest|check|verify|validate|audit|assert|ensure|confirm|expect)s?(?![a-z])",
    re.IGNORECASE | re.MULTILINE,
)
# Lines and words that cannot turn a step red: comments, messages, conditions, and commands whose failure is excused.
_HARMLESS = re.compile(
    r"""^[ \t]*(?:\#.*|(?:el)?if\ [^\n;]*|.*(?:\|\||&&)\ *(?:true|:|exit\ 0|echo\ [^\n;&|]*)[ \t]*$)
        |\becho\ [^\n;&|]*|(?:-m|--message|--title|--body)\ +(?:"[^"\n]*"|'[^'\n]*')""",
    re.VERBOSE | re.MULTILINE,
)
_ON_FAILURE = re.compile(r"(?<!!)failure|!=\s*'success'|!\s*success")
_ALWAYS = re.compile(r"always\(\)|cancelled")
_TELLS = re.compile(r"issue|comment|slack|discord|teams|telegram|mail|notif|alert|webhook|pager|ntfy|curl|通知", re.I)
_SAYS_NOTHING = {"", "echo", "printf", "cat", "ls", "tail", "exit", "git", "rm", "test", "[", "true"}
_DEAD_MAN = re.compile(r"hc-ping|healthcheck|cronitor", re.IGNORECASE)


def no_audit(use: Use) -> Iterator[Hazard]:
    if not use.is_unwatched or use.is_gated:
        return
    # A step that runs only after a failure never sees a green run.
    steps = [step for step, condition in _afterwards(use) if "failure()" not in condition or "||" in condition]
    rest = use.step.run.rpartition("claude ")[2].partition("\n")[2]
    in_own_script = re.search(r"(?m)\bexit [1-9]|^[ \t]*(?:test|\[\[?) ", _HARMLESS.sub("", rest))
    if not (in_own_script or any(map(_checks, steps))):
        failure = "Nothing checks what the run delivered, so it is green even when Claude did nothing."
        fix = "Follow it with watchclock's actions/audit, or run it through watchclock with `expect`."
        yield use.hazard("no-audit", failure, fix)


def no_alert(use: Use) -> Iterator[Hazard]:
    if not use.is_unwatched or use.is_gated:
        return
    for step, condition in _afterwards(use):
        ours = step.watchclock in {"alert", "settle"} or (step.watchclock == "audit" and not lacks(use, "issues"))
        if ours or _tells(step, condition):
            return
    called = (text_of(job.source.at("if")) for job in use.workflow.jobs if job.source.at("uses").value)
    if not any(_ON_FAILURE.search(when) or _ALWAYS.search(when) for when in called):
        failure = "A failed run opens no issue and sends no message, so it can fail for weeks unnoticed."
        fix = "End the job with watchclock's actions/alert, under `if: always()`, with `status: ${{ job.status }}`."
        yield use.hazard("no-alert", failure, fix)


def _checks(step: Step) -> bool:
    if step.watchclock in {"audit", "settle"}:
        return True
    if text_of(step.source.at("continue-on-error")).lower() == "true":
        return False
    script = _HARMLESS.sub("", f"{step.run}\n{step.input('script')}")
    # A step called "Check for changes" that sets an output only asks.
    can_fail = step.uses or (script.strip() and "GITHUB_OUTPUT" not in step.run)
    named = text_of(step.source.at("name")) if can_fail and "checkout" not in step.uses else ""
    return step.input("if-no-files-found") == "error" or bool(_CHECKS.search(f"{named}\n{script}"))


def _tells(step: Step, condition: str) -> bool:
    words = f"{step.uses} {_HARMLESS.sub('', step.run)} {step.input('script')} {text_of(step.source.at('name'))}"
    if _DEAD_MAN.search(f"{words} {step.run}"):
        return True
    runs_program = any(command.program not in _SAYS_NOTHING for command in step.commands)
    if "upload-artifact" in step.uses or not (step.uses or runs_program):
        return False
    if _ON_FAILURE.search(condition):
        return runs_program or bool(_TELLS.search(words))
    is_always = _ALWAYS.search(condition) and not re.search(r"success\(\)\s*&&", condition)
    return bool(is_always and _TELLS.search(f"{words} {step.run}"))


def _afterwards(use: Use) -> Iterator[tuple[Step, str]]:
    """Each later step, and each step of a later job that waits for another, with the conditions on it."""
    yield from ((step, text_of(step.source.at("if"))) for step in use.later)
    needs = str(use.parent.source.at("needs").value)
    for job in use.workflow.jobs:
        if job is not use.parent and job.source.at("needs").value and job.id not in re.findall(r"[\w-]+", needs):
            yield from ((step, text_of(job.source.at("if")) + text_of(step.source.at("if"))) for step in job.steps)
