"""Rules for one call of Claude: how long it may run, what it may spend, and what it may do."""

import re
from collections.abc import Iterator
from datetime import timedelta
from itertools import takewhile

from watchclock.agent.claude_args import values_of
from watchclock.base.times import spoken_duration
from watchclock.lint import tools
from watchclock.lint.claude_step import ClaudeStep
from watchclock.lint.hazard import Hazard, hazard
from watchclock.lint.prompt_commands import advice, refused_commands
from watchclock.workflow.workflow_file import text_of

_FOREGROUND = "CLAUDE_CODE_DISABLE_BACKGROUND_TASKS"
_SETS_FOREGROUND = re.compile(rf"""{_FOREGROUND}["']?\s*[:=]\s*["']?(1|true|yes|on|\$\{{\{{)""", re.IGNORECASE)
_TOOL_INPUTS = ("claude_args", "allowed_tools", "settings")


def no_timeout(use: ClaudeStep) -> Iterator[Hazard]:
    of_job, of_step = (each.source.at("timeout-minutes") for each in (use.parent, use.step.caller or use.step))
    if use.step.runs_claude:
        timed = (each.args for each in use.step.commands if each.program in {"timeout", "gtimeout"})
        wrapped = any(re.search(r"claude|\.sh$", arg) for args in timed for arg in args)
        bounded = bool(of_step.value or use.input("timeout_minutes") or wrapped)
    else:  # A step's timeout would cut off settle too. The command keeps its own time.
        bounded = use.step.watchclock not in {"run", "work"} or not use.step.uses
        if of_step.value and not bounded:
            failure = "A step's timeout also cancels settle, so a hung run is neither recorded nor reported."
            yield hazard("no-timeout", of_step, failure, "Move `timeout-minutes` from the step to the job.")
            return
    if not (of_job.value or bounded):
        failure = "The job has no timeout, so a hung run holds a runner for six hours and leaves no log."
        yield hazard("no-timeout", use.parent.source, failure, "Give the job `timeout-minutes`, like 40.")
    own = use.job.limits.timeout if use.job and "timeout" in use.job.keys.limits.model_fields_set else None
    if use.step.watchclock == "gate" and any(step.watchclock == "work" for step in use.workflow.steps):
        return  # The work has a job, and a timeout, of its own.
    if own and re.fullmatch(r"[0-9]{1,6}", minutes := text_of(of_job)) and timedelta(minutes=int(minutes)) < own:
        failure = f"The job is cancelled before its own timeout of {spoken_duration(own)}, with no warning to finish."
        yield hazard("no-timeout", of_job, failure, "Set `timeout-minutes` ten minutes above `limits.timeout`.")


def no_caps(use: ClaudeStep) -> Iterator[Hazard]:
    if use.has_hidden_flags:
        return
    where = "to the command" if use.step.claude_commands else "to claude_args"
    if not all(values_of(call, "--max-turns") for call in use.calls):
        fix = "Set `max_turns: 60`." if use.version == "v0" else f"Add `--max-turns 60` {where}."
        yield use.hazard("no-turn-cap", "Nothing limits the turns, so a confused run loops until it times out.", fix)
    if not all(values_of(call, "--max-budget-usd") for call in use.calls):
        fix = f"{'Move to @v1, and add' if use.version == 'v0' else 'Add'} `--max-budget-usd 5` {where}."
        yield use.hazard("no-budget", "Nothing limits the cost, so one run can use up the credit or the quota.", fix)


def broad_tools(use: ClaudeStep) -> Iterator[Hazard]:
    given = [
        *tools.broad_flags(use.flags),
        *(word for text in use.settings[:-1] for word in tools.broad_settings(text)),
    ]
    is_held = use.job is not None and use.job.keys.sandbox is not None
    for word in [word for word in given if not (is_held and tools.is_broad(word))][:1]:
        holds = re.compile(rf"{re.escape(word)}(?![\w(])").search
        named = [name for name in _TOOL_INPUTS if use.input(name)]
        names = [name for name in named if holds(use.input(name))] or named
        place = use.step.inputs[names[0]] if names else None
        yield use.hazard("broad-tools", f"{word} {tools.BROAD}", tools.NARROW_IT, at=place, near=word)


def missing_tool(use: ClaudeStep) -> Iterator[Hazard]:
    # In tag mode the action allows git by itself, and a setting that is an expression can allow anything.
    is_tagged = use.input("track_progress").lower() == "true" or use.version == "v0"
    unseen = any("${{" in use.input(name) for name in ("settings", "allowed_tools"))
    if use.is_gated or use.has_hidden_flags or unseen or any(any(tools.broad_settings(each)) for each in use.settings):
        return
    rules = tools.allowed_by(use.flags, use.settings) + (["Bash(git:*)"] if is_tagged else [])
    prompts = [(use.input(name), use.step.inputs.get(name)) for name in ("prompt", "direct_prompt", "override_prompt")]
    prompts.append((use.step.read(use.input("prompt_file").strip()), use.step.inputs.get("prompt_file")))
    for call in use.step.claude_commands:
        typed = takewhile(lambda arg: not arg.startswith("--") or arg == "--print", call.args)
        prompts.append(("\n".join([*typed, call.stdin or ""]).removeprefix("-p\n"), None))
    where = "`allowed_tools`" if use.version == "v0" else "--allowedTools"
    for text, place in prompts:
        for command in refused_commands(text, rules):
            yield use.hazard("missing-tool", *advice(command, where), at=place, near=command)


def background_tasks(use: ClaudeStep) -> Iterator[Hazard]:
    exported = [step.run for step in use.earlier if "GITHUB_ENV" in step.run]
    script = re.sub(r"(?m)^[ \t]*#.*", "", "\n".join([use.step.run, *exported, *use.step.script_files]))
    texts = [f"{_FOREGROUND}={use.step.env.get(_FOREGROUND)}", script, use.input("claude_env")]
    listed, denied = (set(tools.rules_in(values_of(use.flags, flag))) for flag in ("--tools", "--disallowedTools"))
    lacks_them = (listed and not {"Agent", "Task", "Bash", "default"} & listed) or (
        {"Agent", "Task"} & denied and "Bash" in denied
    )
    if not (use.has_hidden_flags or lacks_them or any(map(_SETS_FOREGROUND.search, texts + use.settings))):
        failure = "Subagents may run in the background, and a run that waits for one ends green with its work lost."
        yield use.hazard("background-tasks", failure, f'Set `{_FOREGROUND}: "1"` under `env`.')
