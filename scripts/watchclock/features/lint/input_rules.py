"""Rules for what a step is given: inputs that are ignored, flags that are lost, and strangers' text."""

import re
from collections.abc import Iterator

from watchclock.features.lint import arguments
from watchclock.features.lint.hazard import Hazard
from watchclock.features.lint.use import Use
from watchclock.features.lint.versions import REPLACEMENTS, WATCHCLOCK_INPUTS, declared_inputs
from watchclock.rules.document import Fragment
from watchclock.rules.schema import nearest
from watchclock.rules.step_script import EXPRESSION, as_word
from watchclock.rules.times import shown
from watchclock.rules.workflow import text_of

_READ_BY_CLAUDE = (
    "prompt", "direct_prompt", "override_prompt", "custom_instructions", "system_prompt", "append_system_prompt",
    "claude_args",
)  # fmt: skip
_STRANGERS_TEXT = re.compile(
    r"github\.head_ref|github\.event\.(?!repository|inputs)[\w.*\[\]]{0,80}"
    r"\.(?:title|body|message|display_title|head_branch|head\.ref|head\.label|page_name|author\.name)\b"
    r"|toJSON\(\s*github(?:\.event(?:\.(?:issue|comment|pull_request|review|discussion|commits|head_commit))?)?\s*\)",
    re.IGNORECASE,
)
_YES_OR_NO = re.compile(r"(?:contains|startsWith|endsWith)\([^()]*\)", re.IGNORECASE)
_AS_DATA = "Pass only the number, and have the text read as data: `when: issues` in a watchclock job does."


def unknown_input(use: Use) -> Iterator[Hazard]:
    if use.step.watchclock == "run" and use.step.uses:
        known = WATCHCLOCK_INPUTS | declared_inputs("v1", base=False)
    elif use.step.uses_claude_action and use.step.uses.lower().startswith("anthropics/"):  # A fork has its own.
        known = use.declared
    else:
        return
    for name, value in use.step.inputs.items():
        if name in known:
            continue
        if name in REPLACEMENTS:
            fix = f"Use {REPLACEMENTS[name]}."
        elif name in declared_inputs("v1", base=use.is_base_action):
            fix = "Move to a newer version of the action."
        else:
            fix = nearest(name, known)
        effect = "the run can end green with nothing done" if "prompt" in name else "it is ignored"
        yield use.hazard("unknown-input", f"{use.step.uses} has no input {shown(name)}, so {effect}.", fix, at=value)


def lossy_args(use: Use) -> Iterator[Hazard]:
    if use.step.uses_claude_action:
        for near, what, fix in arguments.losses(use.input("claude_args")):
            failure = f"The action's parser silently drops {what}."
            yield use.hazard("lossy-args", failure, fix, at=use.step.inputs["claude_args"], near=near)


def untrusted_prompt(use: Use) -> Iterator[Hazard]:
    if use.step.claude_commands:
        run = use.step.source.at("run")
        yield from _untrusted(use, run, "the shell runs it and Claude obeys it")
        given = " ".join(word for each in use.step.claude_commands for word in (*each.args, each.stdin or ""))
        for name, value in use.step.env.items():
            reaches_claude = re.search(rf"\$\{{?{re.escape(name)}\b", " ".join([use.step.run, *use.step.script_files]))
            if reaches_claude and (source := _stranger_in(value)) and as_word(value) in given:
                yield use.hazard(
                    "untrusted-prompt", _obeyed(source, "Claude obeys it"), _AS_DATA, near=reaches_claude[0]
                )
    for name in _READ_BY_CLAUDE:
        if name in use.step.inputs:
            yield from _untrusted(use, use.step.inputs[name], "Claude obeys it")


def _untrusted(use: Use, place: Fragment, effect: str) -> Iterator[Hazard]:
    """One hazard for each line that has a stranger's text."""
    if source := _stranger_in(use.step.expanded(text_of(place))):
        typed = ((number, _stranger_in(use.step.expanded(line))) for number, line in use.lines_of(place))
        for number, named in [pair for pair in typed if pair[1]] or [(place.line, source)]:
            yield Hazard(place.label, number, "untrusted-prompt", _obeyed(named, effect), _AS_DATA)


def _stranger_in(text: str) -> str:
    for expression in EXPRESSION.findall(text):
        dotted = re.sub(r"\['(\w+)'\]", r".\1", _YES_OR_NO.sub("", expression))
        if found := _STRANGERS_TEXT.search(dotted):
            return found[0]
    return ""


def _obeyed(source: str, effect: str) -> str:
    return f"Whoever writes {source} writes the prompt, and {effect}."
