"""A step that runs Claude or watchclock, with everything around it that the rules ask about."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

from watchclock.agent.claude_args import Flag, values_of
from watchclock.base.words import parse_bool
from watchclock.base.yaml_document import Fragment
from watchclock.guard.refusal import unknown
from watchclock.job.job_file import Job
from watchclock.lint import arguments
from watchclock.lint.action_inputs import declared_inputs, version_of
from watchclock.lint.conditions import Route
from watchclock.lint.hazard import Hazard
from watchclock.lint.tools import rules_in
from watchclock.workflow.workflow_file import Step, Workflow, WorkflowJob, entries

# Nobody is looking at a run that a cron or one of these starts.
_UNWATCHED = {"push", "issues", "repository_dispatch", "workflow_run"}
_PROMPTS = {"prompt", "prompt_file", "direct_prompt", "override_prompt"}
_JOB_TOKEN = re.compile(r"\$\{\{\s*(github\.token|secrets\.github_token)\s*\}\}", re.IGNORECASE)
# An expression or a variable whose value is unknown, and whose name says that it holds flags.
_FLAGS_NAME = r"\w*?(?:args|flags|opts|options|limits|caps)_*"
_MORE_FLAGS = re.compile(f"EXPRESSION{_FLAGS_NAME}|{unknown(_FLAGS_NAME)}", re.IGNORECASE)
# An expression on a line of its own, unless it spells out its flags and they are no caps.
_LINE_OF_FLAGS = re.compile(r"(?m)^[ \t]*\$\{\{(?!.*'--)|\$\{\{[^}\n]*'--max-")
_PASSES_ON = re.compile(r"\bclaude .{0,300}\$@")


def is_job_token(text: str) -> bool:
    return bool(_JOB_TOKEN.fullmatch(text.strip()))


def raises_alerts(step: Step) -> bool:
    """watchclock's actions do unless told not to, and its commands only when told."""
    if step.our_calls:
        return any(call.part == "alert" or call.options.has("--alert") for call in step.our_calls)
    try:
        return bool(step.watchclock) and parse_bool(step.input("alert"))
    except ValueError:  # Left out, `auto`, or an expression.
        return True


def gh_token(step: Step) -> str:
    return step.env.get("GH_TOKEN") or step.env.get("GITHUB_TOKEN", "")


@dataclass(frozen=True)
class ClaudeStep:
    workflow: Workflow
    others: Sequence[Workflow]  # The repository's other workflows.
    lines: list[str]  # Of the file in which the step stands.
    parent: WorkflowJob
    index: int
    job: Job | None  # The watchclock job that the step starts, if it can be read.

    @property
    def step(self) -> Step:
        return self.parent.steps[self.index]

    @property
    def earlier(self) -> tuple[Step, ...]:
        return self.parent.steps[: self.index]

    @property
    def later(self) -> tuple[Step, ...]:
        return self.parent.steps[self.index + 1 :]

    @property
    def starts_job(self) -> bool:
        return self.step.starts_job

    @property
    def is_gated(self) -> bool:
        """Whether Claude runs after watchclock's gate, which answers for the schedule, the audit and the alert."""
        return any(step.watchclock == "gate" for step in self.earlier)

    @property
    def is_automatic(self) -> bool:
        """Whether it runs a prompt of its own, as opposed to answering @claude."""
        return not self.step.uses_claude_action or bool(_PROMPTS & set(self.step.inputs))

    @cached_property
    def route(self) -> Route:
        return Route(self.workflow, self.parent, self.step)

    @property
    def is_scheduled(self) -> bool:
        return bool(self.route.crons)

    @property
    def is_unwatched(self) -> bool:
        return self.is_scheduled or (self.is_automatic and bool(_UNWATCHED.intersection(self.route.events)))

    @property
    def condition(self) -> str:
        return " ".join(self.route.conditions)

    @property
    def is_base_action(self) -> bool:
        return self.step.uses_base_action

    @cached_property
    def version(self) -> str | None:
        return version_of(self.step.uses, self.lines[self.step.source.at("uses").line - 1])

    @cached_property
    def declared(self) -> frozenset[str]:
        return declared_inputs(self.version, base=self.is_base_action)

    def input(self, name: str) -> str:
        """An input that the action reads, with `${{ env.NAME }}` filled in."""
        ignored = self.step.uses_claude_action and name not in self.declared
        return "" if ignored else self.step.expanded(self.step.input(name))

    @property
    def has_job_token(self) -> bool:
        """Whether Claude acts with GITHUB_TOKEN, which `permissions` bounds and which starts no workflow."""
        return is_job_token(gh_token(self.step) if self.step.claude_commands else self.input("github_token"))

    @cached_property
    def calls(self) -> list[list[Flag]]:
        """The flags of each call of Claude. v0's inputs read as the flags that they become."""
        if self.step.claude_commands:
            return [arguments.command_flags(command.args) for command in self.step.claude_commands]
        named = {"--max-turns": "max_turns", "--allowedTools": "allowed_tools", "--settings": "settings"}
        given = [Flag(flag, (self.input(name),)) for flag, name in named.items() if self.input(name).strip()]
        return [given + arguments.action_flags(self.input("claude_args"))]

    @property
    def flags(self) -> list[Flag]:
        return [flag for call in self.calls for flag in call]

    @property
    def has_hidden_flags(self) -> bool:
        """Whether flags come from an expression or a variable, so that none can be called missing."""
        typed = self.input("claude_args")
        words = [*arguments.action_words(typed), *(arg for each in self.step.claude_commands for arg in each.args)]
        passed_on = any(map(_PASSES_ON.search, [self.step.run, *self.step.script_files]))
        return passed_on or any(map(_MORE_FLAGS.fullmatch, words)) or bool(_LINE_OF_FLAGS.search(typed))

    @cached_property
    def settings(self) -> list[str]:
        """The JSON text of each setting that applies: given inline, named as a file, or the repository's own."""
        given = [*values_of(self.flags, "--settings"), ".claude/settings.json"]
        return [text if text.lstrip().startswith("{") else self.step.read(text.strip()) for text in given]

    @property
    def allowed(self) -> list[str]:
        return rules_in(values_of(self.flags, "--allowedTools"))

    def hazard(self, rule: str, failure: str, fix: str, *, at: Fragment | None = None, near: str = "") -> Hazard:
        """At the step's `uses` or `run` unless told. `near` finds the line inside a value of several."""
        place = at or (self.step.script if self.step.run else self.step.source.at("uses"))
        for words in (near, *near.split()[:1]) if near else ():  # A folded value has lost its line ends.
            whole = re.compile(rf"(?<![\w-]){re.escape(words)}(?![\w(-])" if words[-1].isalpha() else re.escape(words))
            for number, line in self.lines_of(place):
                if whole.search(line) and (words[0] == "#" or not line.lstrip().startswith("#")):
                    return Hazard(place.label, number, rule, failure, fix)
        return Hazard(place.label, place.line, rule, failure, fix)

    def lines_of(self, place: Fragment) -> Iterator[tuple[int, str]]:
        """The numbered lines of a value of the step, as typed."""
        keys = [
            *entries(self.step.source).values(),
            *self.step.inputs.values(),
            *(each.source for each in self.later[:1]),
        ]
        keys += [job.source for job in self.workflow.jobs]
        starts = (each.line for each in keys if each.label == place.label)
        end = min((line for line in starts if line > place.line), default=len(self.lines) + 1)
        return enumerate(self.lines[place.line - 1 : end - 1], place.line)
