"""Text that anyone may write, and the ways by which it travels from an event to a prompt."""

import re
from collections.abc import Iterable, Iterator

from watchclock.guard.command import Command
from watchclock.lint.fetched_text import leaks_of_github_script, leaks_of_shell
from watchclock.workflow.step_script import EXPRESSION, as_word
from watchclock.workflow.workflow_file import Step, WorkflowJob, entries, text_of

_STRANGERS_TEXT = re.compile(
    r"github\.head_ref|github\.event\.(?!repository|inputs|release|(?:\w+\.)?milestone)[\w.*\[\]]{0,80}"
    r"\.(?:title|body|message|display_title|head_branch|head\.ref|head\.label|page_name|author\.(?:name|email))\b"
    r"|toJSON\(\s*github(?:\.event(?:\.(?:issue|comment|pull_request|review|discussion|commits|head_commit))?)?\s*\)",
    re.IGNORECASE,
)
_YES_OR_NO = re.compile(r"(?:contains|startsWith|endsWith)\([^()]*\)|(?<![\w.])[\w.]+\s*(?:[=!]=|&&)", re.IGNORECASE)
_SETS = re.compile(r"(?m)^([A-Za-z_][\w-]*)(=|<<)")


class Strangers:
    """What these steps leave behind of a stranger's text: in outputs, in variables and in files."""

    def __init__(self, steps: Iterable[Step], needed: Iterable[WorkflowJob] = ()) -> None:
        self._contexts: dict[str, str] = {}
        self.files: dict[str, str] = {}
        self.given_to_claude = ""  # In the last step's own script.
        for job in needed:
            inner = Strangers(job.steps)
            for name, value in entries(job.source.at("outputs")).items():
                if source := inner.named_in(text_of(value)):
                    self._contexts[f"needs.{job.id}.outputs.{name}"] = source
        for step in steps:
            self._follow(step)
            self._follow_fetched(step)

    def named_in(self, text: str) -> str:
        """The first stranger's text that an expression in `text` stands for."""
        for expression in EXPRESSION.findall(text):
            dotted = _YES_OR_NO.sub("", re.sub(r"\['(\w+)'\]", r".\1", expression))
            if found := _STRANGERS_TEXT.search(dotted):
                return found[0]
            named = set(re.findall(r"[\w.-]+", dotted.lower()))
            for context, source in self._contexts.items():
                if named & {context.lower(), context.lower().rpartition(".")[0]}:  # Or all of a step's outputs.
                    return source
        return ""

    def _follow(self, step: Step) -> None:
        typed = (found[0] for text in (step.run, *step.env.values()) for found in EXPRESSION.finditer(text))
        words = {as_word(each): source for each in typed if (source := self.named_in(each))}
        name, open_ended = "", False
        for command in step.commands if words else ():
            for line in "\n".join(_printed(command)).split("\n"):
                if found := _SETS.match(line):
                    name, open_ended = found[1], found[2] == "<<"
                elif not open_ended:
                    name = ""
                if source := next((source for word, source in words.items() if word in line), ""):
                    self._note(step, command, name, source)

    def _follow_fetched(self, step: Step) -> None:
        known = {
            f"${name.removeprefix('env.')}": source for name, source in self._contexts.items() if name[:4] == "env."
        }
        known |= {f"${name}": source for name, value in step.env.items() if (source := self.named_in(value))}
        script = "\n".join([step.run, *step.script_files])
        leaks = [*leaks_of_shell(script, self.files | known, self.named_in)]
        leaks += leaks_of_github_script(step.input("script")) if "github-script" in step.uses else ()
        self.given_to_claude = ""
        for place, name, source in leaks:
            if place == "claude":
                self.given_to_claude = source
            elif place == "file":
                self.files.setdefault(name, source)
            else:
                prefix = "env" if place == "env" else f"steps.{text_of(step.source.at('id'))}.outputs"
                self._contexts.setdefault(f"{prefix}.{name}", source)

    def _note(self, step: Step, command: Command, name: str, source: str) -> None:
        self.files |= dict.fromkeys((path.removeprefix("./") for path in command.writes), source)
        # The redirection of a `{ ...; }` is not its commands', so the script as a whole is asked.
        if name and "GITHUB_OUTPUT" in step.run:
            self._contexts[f"steps.{text_of(step.source.at('id'))}.outputs.{name}"] = source
        if name and "GITHUB_ENV" in step.run:
            self._contexts[f"env.{name}"] = source


def _printed(command: Command) -> Iterator[str]:
    """What goes out unchanged. A pipe's end does not count, since the start has been seen."""
    if command.program in {"echo", "printf"}:
        yield from command.args
    elif command.program == "cat" and command.stdin:
        yield command.stdin
