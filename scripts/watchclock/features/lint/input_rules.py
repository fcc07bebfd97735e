"""Rules for what a step is given: inputs that are ignored, flags that are lost, and strangers' text."""

import re
from collections.abc import Iterator

from watchclock.features.lint import arguments
from watchclock.features.lint.hazard import Hazard
from watchclock.features.lint.use import Use
from watchclock.features.lint.versions import REPLACEMENTS, WATCHCLOCK_INPUTS, declared_inputs
from watchclock.rules.schema import nearest
from watchclock.rules.times import shown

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
    places = [use.step.inputs[name] for name in _READ_BY_CLAUDE if name in use.step.inputs]
    for place in [use.step.source.at("run")] if use.step.claude_commands else places:
        expressions = arguments.EXPRESSION.findall(use.expanded(str(place.value)))
        if found := next(
            filter(None, (_STRANGERS_TEXT.search(_YES_OR_NO.sub("", each)) for each in expressions)), None
        ):
            reader = "the shell runs it and Claude obeys it" if use.step.claude_commands else "Claude obeys it"
            failure = f"Whoever writes {found[0]} writes the prompt, and {reader}."
            fix = "Pass only the number, and have the text read as data: `when: issues` in a watchclock job does."
            yield use.hazard("untrusted-prompt", failure, fix, at=place, near=found[0])
