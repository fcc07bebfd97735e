"""Rules for what a step is given: inputs that are ignored, flags that are lost, and strangers' text."""

import re
from collections.abc import Iterator

from watchclock.base.schema import nearest
from watchclock.base.words import shown
from watchclock.base.yaml_document import Fragment
from watchclock.lint import arguments
from watchclock.lint.action_inputs import REPLACEMENTS, declared_inputs
from watchclock.lint.claude_step import ClaudeStep
from watchclock.lint.hazard import Hazard
from watchclock.lint.untrusted_text import Strangers
from watchclock.workflow.our_actions import our_inputs
from watchclock.workflow.step_script import as_word
from watchclock.workflow.workflow_file import text_of

_READ_BY_CLAUDE = (
    "prompt", "direct_prompt", "override_prompt", "custom_instructions", "system_prompt", "append_system_prompt",
    "claude_args",
)  # fmt: skip
_AS_DATA = "Pass only the number, and have the text read as data: `when: issues` in a watchclock job does."


def unknown_input(use: ClaudeStep) -> Iterator[Hazard]:
    part = use.step.watchclock
    if part and (part == "run" or "watchclock" in use.step.uses.lower()) and not use.step.run:
        known = our_inputs(part)
    elif use.step.uses_claude_action and use.step.uses.lower().startswith("anthropics/"):  # A fork has its own.
        known = use.declared
    else:
        return
    for name, value in use.step.inputs.items():
        if name in known:
            continue
        if part not in {None, "run"}:
            fix = nearest(name, known)
        elif name in REPLACEMENTS:
            fix = f"Use {REPLACEMENTS[name]}."
        elif not part and name in declared_inputs("v1", base=use.is_base_action):
            fix = "Move to a newer version of the action."
        else:
            fix = nearest(name, known)
        effect = "the run can end green with nothing done" if "prompt" in name else "it is ignored"
        yield use.hazard("unknown-input", f"{use.step.uses} has no input {shown(name)}, so {effect}.", fix, at=value)


def no_job(use: ClaudeStep) -> Iterator[Hazard]:
    if use.starts_job and not use.step.run and not any(name == "job" or "prompt" in name for name in use.step.inputs):
        yield use.hazard("invalid-file", "The step names no job, so every run fails.", "Give it `job` or `prompt`.")


def lossy_args(use: ClaudeStep) -> Iterator[Hazard]:
    if use.step.uses_claude_action:
        for near, what, fix in arguments.losses(use.input("claude_args")):
            failure = f"The action's parser silently drops {what}."
            yield use.hazard("lossy-args", failure, fix, at=use.step.inputs["claude_args"], near=near)


def untrusted_prompt(use: ClaudeStep) -> Iterator[Hazard]:
    strangers = Strangers([*use.earlier, use.step], (job for job in use.workflow.jobs if job.id in use.parent.needs))
    if use.step.claude_commands:
        yield from _untrusted(use, strangers, use.step.script, "the shell runs it and Claude obeys it")
        yield from _through_the_shell(use, strangers)
    for name in _READ_BY_CLAUDE:
        if name in use.step.inputs:
            yield from _untrusted(use, strangers, use.step.inputs[name], "Claude obeys it")
    if source := strangers.files.get(use.input("prompt_file").strip().removeprefix("./")):
        failure = _obeyed(source, "Claude obeys it")
        yield use.hazard("untrusted-prompt", failure, _AS_DATA, at=use.step.inputs["prompt_file"])


def _through_the_shell(use: ClaudeStep, strangers: Strangers) -> Iterator[Hazard]:
    """In a variable or a file."""
    script = "\n".join([use.step.run, *use.step.script_files])
    given = " ".join(word for each in use.step.claude_commands for word in (*each.args, each.stdin or ""))
    for name, value in use.step.env.items():
        named = re.search(rf"\$\{{?{re.escape(name)}\b", script)
        if named and (source := strangers.named_in(value)) and as_word(value) in given:
            yield use.hazard("untrusted-prompt", _obeyed(source, "Claude obeys it"), _AS_DATA, near=named[0])
            return
    if strangers.named_in(use.step.run):  # It has been named on its own line.
        return
    for path, source in strangers.files.items():
        read = rf"(?:\bcat |< *)[\"']?(?:\./)?{re.escape(path)}(?![\w.])"
        if re.search(rf"\bclaude .*{read}|{read}.*\|.*\bclaude ", script.replace("\\\n", " ")):
            yield use.hazard("untrusted-prompt", _obeyed(source, "Claude obeys it"), _AS_DATA, near=path)
            return
    if strangers.given_to_claude:
        yield use.hazard(
            "untrusted-prompt", _obeyed(strangers.given_to_claude, "Claude obeys it"), _AS_DATA, near="claude"
        )


def _untrusted(use: ClaudeStep, strangers: Strangers, place: Fragment, effect: str) -> Iterator[Hazard]:
    """One hazard for each line that has a stranger's text."""
    if source := strangers.named_in(use.step.expanded(text_of(place))):
        typed = ((number, strangers.named_in(use.step.expanded(line))) for number, line in use.lines_of(place))
        for number, named in [pair for pair in typed if pair[1]] or [(place.line, source)]:
            yield Hazard(place.label, number, "untrusted-prompt", _obeyed(named, effect), _AS_DATA)


def _obeyed(source: str, effect: str) -> str:
    return f"Whoever writes {source} writes the prompt, and {effect}."
