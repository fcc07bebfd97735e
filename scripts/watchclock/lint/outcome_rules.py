"""Rules for what follows a run that nobody watches: is its work checked, and is anybody told?

Whether a script of the user's really checks or alerts cannot be known, so one that may gets the benefit of the doubt.
"""

import re
from collections.abc import Iterator

from watchclock.guard.command import Command
from watchclock.lint.claude_step import ClaudeStep, raises_alerts
from watchclock.lint.hazard import Hazard
from watchclock.lint.permission_rules import lacks
from watchclock.workflow.workflow_file import Step, WorkflowJob, one_or_many, text_of

_FAILS = re.compile(
    r"\bexit(?: |\()(?:[1-9]|[\"'])|\bsetFailed\b|\bthrow new |\braise [A-Z]|[;|&] *false\b|--exit-code"
    r"|\bgrep -\w*q|^[ \t]*(?:curl|gh|git) [^\n|]*\| *grep [^\n|]*$|\bjq -\w*e|(?:^|;)[ \t]*(?:\[\[?|test|!) ",
    re.MULTILINE,
)
_NAMES_A_CHECK = re.compile(
    r"確認|検証|(?<![a-z])(?:test|pytest|check|verify|validate|audit|assert|ensure|confirm|expect)s?(?![a-z])", re.I
)
# What cannot turn a step red for want of work: comments, messages, conditions, a command whose failure is excused or
# only decides whether to commit, the names of what is delivered, and the retries of a push.
_HARMLESS = re.compile(
    r"""^[ \t]*(?:\#.*|(?:el)?if\ (?!.*(?:exit\(|throw\ |raise\ |setFailed))[^\n;]*)
        |^.*(?:\|\||&&)[ ({]*(?:true|:|exit\ 0|(?:echo|git\ commit)\ [^\n;&|]*)[ \t]*$
        |^[ \t]*(?:for|while|until)\ (?s:(?!\bdone\b).){0,300}git\ push(?s:.*)
        |\bgit\ push\b[^\n;&|]*(?:\|\|.*)?
        |\b(?:echo|cp|mv|rm|mkdir|git\ (?:add|branch|checkout|config|switch)|gh\ \w+\ create)\ [^\n;&|]*
        |(?:-m|--message|--title|--body)\ +(?:"[^"\n]*"|'[^'\n]*')""",
    re.VERBOSE | re.MULTILINE,
)
_EXCUSED_CALL = re.compile(r"(?m)\bclaude .*\|\| *(?:true|:|exit 0|echo [^\n;&|>]*)[ \t]*$")
_ON_FAILURE = re.compile(r"(?<!!)failure|!=\s*'success'|!\s*success")
ALWAYS = re.compile(r"always\(\)|cancelled", re.IGNORECASE)
_TELLS = re.compile(r"issue|comment|slack|discord|teams|telegram|mail|notif|alert|webhook|pager|ntfy|curl|通知", re.I)
_DEAD_MAN = re.compile(r"hc-ping|healthcheck|cronitor", re.IGNORECASE)

# Actions and programs that neither judge the work nor reach a person, whatever their step is called.
_PLAIN_ACTION = re.compile(
    r"actions/(?:checkout|cache|setup-|\w+-artifact)|/create-pull-request@|-commit(?:-action)?@|tmate"
)
_PLAIN_PROGRAMS = {
    "", "awk", "cat", "cd", "cp", "cut", "date", "df", "echo", "exit", "export", "find", "git", "grep", "head", "jq",
    "kill", "ls", "mkdir", "mv", "printenv", "printf", "pwd", "rm", "sed", "set", "sleep", "sort", "tail", "tar", "tee",
    "test", "tr", "true", "wc", "zip",
}  # fmt: skip
_ONLY_LOOKS = re.compile(r"gh \w+ (?:list|view|status)\b|docker(?:[ -]compose)? (?:logs|ps|down|stop|rm)\b")


def no_audit(use: ClaudeStep) -> Iterator[Hazard]:
    if not use.is_unwatched or use.is_gated:
        return
    steps = [step for step, condition in afterwards(use) if _sees_a_green_run(use, condition)]
    if not (_fails_in_own_script(use) or any(map(_checks, steps))):
        failure = "Nothing checks what the run delivered, so it is green even when Claude did nothing."
        fix = "Follow it with watchclock's actions/audit, or run it through watchclock with `expect`."
        yield use.hazard("no-audit", failure, fix)


def no_alert(use: ClaudeStep) -> Iterator[Hazard]:
    if not use.is_unwatched or use.is_gated:
        return
    if _failure_is_hidden(use):
        failure = "Claude's failure is ignored and no later step checks it, so the job stays green and nobody is told."
        fix = "Remove `continue-on-error` or `|| true`; or give the step an `id`, and report `steps.ID.outcome`."
        excuse = use.step.source.at("continue-on-error")
        yield use.hazard("no-alert", failure, fix, at=excuse if excuse.value else None)
        return
    if _is_followed(use):
        return
    for step, condition in afterwards(use):
        asks = _asks_how_it_went(use, condition) and not re.search(r"== *'success'", condition)
        if (
            _opens_an_issue(use, step, condition)
            if step.watchclock
            else _tells(step, "failure()" if asks else condition)
        ):
            return
    called = (text_of(job.source.at("if")) for job in _later_jobs(use) if job.source.at("uses").value)
    if not any(_ON_FAILURE.search(when) or ALWAYS.search(when) for when in called):
        failure = "A failed run opens no issue and sends no message, so it can fail for weeks unnoticed."
        fix = "End the job with watchclock's actions/alert, under `if: always()`, with `status: ${{ job.status }}`."
        yield use.hazard("no-alert", failure, fix)


def no_settle(use: ClaudeStep) -> Iterator[Hazard]:
    texts = (text for step in use.workflow.steps for text in (step.uses, step.run, *step.script_files))
    if use.step.watchclock == "gate" and not any("settle" in text for text in texts):
        failure = "No step settles the gate's claim, so the work is never checked or recorded, and ends as `lost`."
        yield use.hazard("no-audit", failure, "End the job with watchclock's actions/settle, under `if: always()`.")


def _failure_is_hidden(use: ClaudeStep) -> bool:
    """An excused step leaves `job.status`, `failure()` and its own `conclusion` all saying success."""
    excused = text_of((use.step.caller or use.step).source.at("continue-on-error")).lower() in {"true", "${{ true }}"}
    if not (excused or _EXCUSED_CALL.search(use.step.run.replace("\\\n", " "))):
        return False
    if _asks_how_it_went(use, str(use.parent.source.at("outputs").value)) or _fails_in_own_script(use):
        return False
    return not any(
        _asks_how_it_went(use, text := str(step.source.value))
        or (_sees_a_green_run(use, condition) and _checks(step) and (step.watchclock or "job.status" not in text))
        for step, condition in afterwards(use)
    )


def _asks_how_it_went(use: ClaudeStep, text: str) -> bool:
    name = re.escape(text_of((use.step.caller or use.step).source.at("id")))
    return bool(re.search(rf"steps\.{name}\.(?:outcome|outputs\.(?:conclusion|execution_file))|toJSON\(steps", text))


def _fails_in_own_script(use: ClaudeStep) -> bool:
    own = (text.rpartition("claude ") for text in (use.step.run, *use.step.script_files))
    rest = "\n".join(after.partition("\n")[2] if called else "" for _, called, after in own)
    is_excused = text_of(use.step.source.at("continue-on-error")).lower() == "true"
    return not is_excused and bool(re.search(r"(?m)\bexit [1-9]|^[ \t]*(?:test|\[\[?) ", _HARMLESS.sub("", rest)))


def reaches_people(step: Step) -> bool:
    """Whether it looks like a message. A ping to an outside monitor is meant for every tick."""
    words = f"{step.uses} {step.run} {step.input('script')}"
    return _tells(step, "always()") and not _DEAD_MAN.search(words) and bool(_TELLS.search(words))


def _opens_an_issue(use: ClaudeStep, step: Step, condition: str) -> bool:
    """Whether a step of watchclock's opens an issue when the run fails."""
    if step.watchclock == "alert":
        return bool(_ON_FAILURE.search(condition) or ALWAYS.search(condition))
    judges = step.watchclock == "settle" or (step.watchclock == "audit" and not lacks(use, "issues"))
    return judges and raises_alerts(step)


def _sees_a_green_run(use: ClaudeStep, condition: str) -> bool:
    """A step that waits for a failure, or for Claude's own word that it failed, does not."""
    name = re.escape(text_of(use.step.source.at("id")))
    own_word = rf"steps\.{name}\.(?:outputs\.)?(?:outcome|conclusion)\s*(?:==\s*'failure'|!=\s*'success')"
    waits = re.compile(rf"(?<!!)failure\(\)|{own_word}")
    return not all(map(waits.search, condition.split("||")))


def _checks(step: Step) -> bool:
    if step.watchclock in {"audit", "settle"}:
        return True
    if text_of(step.source.at("continue-on-error")).lower() == "true":
        return False
    script = "\n".join(_HARMLESS.sub("", text) for text in (step.run, step.input("script")))
    called = (_HARMLESS.sub("", text) for text in step.script_files)
    if step.input("if-no-files-found") == "error" or any(map(_FAILS.search, [script, *called])):
        return True
    if step.uses:
        may_judge = not _PLAIN_ACTION.search(step.uses)
    else:
        may_judge = bool(script.strip()) and any(map(does_more, step.commands))
    # A step called "Check for changes" that sets an output only asks.
    name = "" if "GITHUB_OUTPUT" in step.run else text_of(step.source.at("name"))
    return may_judge and bool(_NAMES_A_CHECK.search(f"{name}\n{script}"))


def _tells(step: Step, condition: str) -> bool:
    words = f"{step.uses} {step.run} {step.input('script')} {text_of(step.source.at('name'))}"
    if _DEAD_MAN.search(words):
        return True
    if not (any(map(does_more, step.commands)) or (step.uses and not _PLAIN_ACTION.search(step.uses))):
        return False
    is_always = ALWAYS.search(condition) and not re.search(r"success\(\)\s*&&", condition)
    return bool(_ON_FAILURE.search(condition) or (is_always and _TELLS.search(words)))


def does_more(command: Command) -> bool:
    return command.program not in _PLAIN_PROGRAMS and not _ONLY_LOOKS.match(" ".join(command.words[:3]))


def _is_followed(use: ClaudeStep) -> bool:
    """Whether another workflow starts when this one ends, and tells of its failure."""
    name = text_of(use.workflow.source.at("name")) or use.workflow.source.label
    for other in use.others:
        followed = other.source.at("on", "workflow_run", "workflows")
        if {name, "*"} & set(map(text_of, one_or_many(followed))):
            steps = (pair for job in other.jobs for pair in _steps_of(job))
            if any(step.watchclock == "alert" or _tells(step, when or "always()") for step, when in steps):
                return True
    return False


def afterwards(use: ClaudeStep) -> Iterator[tuple[Step, str]]:
    """Each later step, of this job and of those that wait for it, with the conditions on it."""
    yield from ((step, text_of(step.source.at("if"))) for step in use.later)
    yield from (pair for job in _later_jobs(use) for pair in _steps_of(job))


def _steps_of(job: WorkflowJob) -> Iterator[tuple[Step, str]]:
    return ((step, text_of(job.source.at("if")) + text_of(step.source.at("if"))) for step in job.steps)


def _later_jobs(use: ClaudeStep) -> list[WorkflowJob]:
    return use.workflow.reachable(use.parent, lambda job, other: job.id in other.needs)[1:]
