"""A GitHub Actions workflow, as far as it concerns Claude and watchclock. Parts of the wrong shape read as absent."""

import re
from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import PurePosixPath

from watchclock.base.errors import UsageError
from watchclock.base.times import parse_zone
from watchclock.base.yaml_document import Fragment, load
from watchclock.guard.command import Command
from watchclock.job.config import JOBS_FOLDER
from watchclock.job.job_file import name_from
from watchclock.job.slots import Schedule, parse_cron
from watchclock.workflow.our_actions import OUR_PARTS
from watchclock.workflow.step_script import OurCall, called_scripts, claude_call, commands_of, our_call

WORKFLOWS_FOLDER = ".github/workflows"

_CLAUDE_ACTION = re.compile(r"[^/@]+/claude-code-(base-)?action(/base-action)?/?@.+", re.IGNORECASE)
_OUR_ACTIONS = "|".join(part for part in OUR_PARTS if part != "run")
_OUR_ACTION = re.compile(rf"(?:^|/)[\w.-]*watchclock[\w.-]*(?:/actions/({_OUR_ACTIONS}))?/?(?:@|$)", re.IGNORECASE)
_LOCAL_ACTION = re.compile(rf"[.$]/(?:.*/)?actions/({_OUR_ACTIONS})/?")
_MAY_RUN_US = re.compile(rf"watchclock(?:\S*[ \t]+|/scripts/)(?:run|{_OUR_ACTIONS})\b|{JOBS_FOLDER}/[\w-]+\.md")


def text_of(fragment: Fragment) -> str:
    return fragment.value if isinstance(fragment.value, str) else ""


def entries(fragment: Fragment) -> dict[str, Fragment]:
    return {key: fragment.at(key) for key in fragment.value} if isinstance(fragment.value, dict) else {}


def items(fragment: Fragment) -> list[Fragment]:
    return [fragment.at(index) for index in range(len(fragment.value))] if isinstance(fragment.value, list) else []


def one_or_many(fragment: Fragment) -> list[Fragment]:
    """One value stands for a list of one."""
    return items(fragment) or [fragment]


@dataclass(frozen=True)
class Cron:
    text: str
    timezone: str
    line: int

    @property
    def schedule(self) -> Schedule | None:
        """When it fires, or None if it cannot be read."""
        try:
            return Schedule((parse_cron(self.text),), parse_zone(self.timezone))
        except ValueError:
            return None


@dataclass(frozen=True)
class Step:
    source: Fragment
    env: dict[str, str]  # With the job's and the workflow's.
    read: Callable[[str], str]  # A file of the repository; empty if there is none.
    folder: str = ""  # Where its script starts.
    caller: "Step | None" = None  # The step that uses the composite action in which this one stands.
    given: Mapping[str, str] = field(default_factory=dict)  # That action's inputs.

    @property
    def uses(self) -> str:
        return text_of(self.source.at("uses")).strip()

    @property
    def script(self) -> Fragment:
        """Its `run`, or the command that an action retries."""
        return self.source.at("with", "command") if "/retry" in self.uses.lower() else self.source.at("run")

    @cached_property
    def run(self) -> str:
        return text_of(self.script)

    @property
    def inputs(self) -> dict[str, Fragment]:
        """What is under `with`, by name in lower case, as the runner reads it."""
        return {name.lower(): value for name, value in entries(self.source.at("with")).items()}

    def input(self, name: str) -> str:
        return text_of(self.inputs[name]) if name in self.inputs else ""

    @property
    def uses_claude_action(self) -> bool:
        """claude-code-action or claude-code-base-action, of any version, or a fork."""
        return bool(_CLAUDE_ACTION.fullmatch(self.uses))

    @property
    def uses_base_action(self) -> bool:
        return "base-action" in self.uses.lower()

    @cached_property
    def script_files(self) -> list[str]:
        """The text of the repository's shell scripts that it calls."""
        return called_scripts(self._own_commands, self.read)

    @cached_property
    def commands(self) -> list[Command]:
        """What it and those scripts run, with `env` filled in."""
        return self._own_commands + [command for text in self.script_files for command in commands_of(text, self.env)]

    @cached_property
    def claude_commands(self) -> list[Command]:
        return list(filter(None, map(claude_call, self.commands)))

    def expanded(self, text: str) -> str:
        return _filled(_filled(text, "inputs", self.given), "env", self.env)

    @property
    def inner_steps(self) -> list["Step"]:
        """Those of the repository's composite action that it uses, if one of them runs Claude."""
        if not self.uses.startswith("./") or ".." in self.uses or self.watchclock:
            return []
        for label in (str(PurePosixPath(self.uses, name)) for name in ("action.yml", "action.yaml")):
            with suppress(UsageError):
                action = load(self.read(label), label)
                given = {name: text_of(each.at("default")) for name, each in entries(action.at("inputs")).items()}
                given |= {name: text_of(value) for name, value in entries(self.source.at("with")).items()}
                steps = [self._inner(step, given) for step in items(action.at("runs", "steps"))]
                if any(step.runs_claude for step in steps):
                    return steps
        return []

    def _inner(self, source: Fragment, given: Mapping[str, str]) -> "Step":
        env = self.env | {name: _filled(value, "inputs", given) for name, value in _env(source).items()}
        return Step(source, env, self.read, _folder(source), self, given)

    @property
    def runs_claude(self) -> bool:
        """By itself, not through watchclock."""
        return self.uses_claude_action or bool(self.claude_commands)

    @cached_property
    def watchclock(self) -> str | None:
        """The part of watchclock that the step uses: `run` for the root action, else the action's or command's name."""
        if ours := _OUR_ACTION.search(self.uses) or _LOCAL_ACTION.fullmatch(self.uses):
            return (ours[1] or "run").lower()
        # A copy under another name is known by its input.
        if JOBS_FOLDER in self.input("job"):
            return next((half for half in ("gate", "settle") if f"/actions/{half}" in self.uses), "run")
        if self.uses.startswith((".", "$")):
            return "run" if "job" in self.inputs or self.input("prompt").lstrip().startswith("---") else None
        return self.our_calls[0].part if self.our_calls else None

    @cached_property
    def our_calls(self) -> list[OurCall]:
        """The watchclock commands in its own script."""
        return list(filter(None, map(our_call, self._own_commands))) if _MAY_RUN_US.search(self.run) else []

    @property
    def starts_job(self) -> bool:
        return self.watchclock in {"run", "gate"}

    @property
    def job(self) -> str:
        """The path or name of the watchclock job that the step starts. Empty for an inline `prompt`."""
        if not self.starts_job:
            return ""
        return self.our_calls[0].job if self.our_calls else self.input("job").strip()

    def starts(self, name: str, label: str) -> bool:
        """Whether it starts the job with this name, whose file is at `label`."""
        names = {name, name_from(PurePosixPath(label).stem)}
        wanted = self.job.removeprefix("./")
        if wanted == label or (wanted and name_from(re.sub(r"(?i)\.md$", "", wanted)) in names):
            return True
        return self.starts_job and self.input("name").strip().lower() == name

    @cached_property
    def _own_commands(self) -> list[Command]:
        return commands_of(self.expanded(self.run), self.env, self.folder) if self.run else []


@dataclass(frozen=True)
class WorkflowJob:
    id: str
    source: Fragment
    steps: tuple[Step, ...]

    @cached_property
    def needs(self) -> set[str]:
        needs = self.source.at("needs")
        return set(filter(None, map(text_of, one_or_many(needs))))


@dataclass(frozen=True)
class Workflow:
    source: Fragment
    triggers: dict[str, Fragment]
    crons: tuple[Cron, ...]
    jobs: tuple[WorkflowJob, ...]

    @property
    def file_name(self) -> str:
        return PurePosixPath(self.source.label).name

    @property
    def steps(self) -> Iterator[Step]:
        return (step for job in self.jobs for step in job.steps)

    def reachable(self, first: WorkflowJob, leads: Callable[[WorkflowJob, WorkflowJob], bool]) -> list[WorkflowJob]:
        """`first` and every job that it leads to, directly or not, each once."""
        found = [first]
        for job in found:
            seen = {each.id for each in found}
            found += [each for each in self.jobs if each.id not in seen and leads(job, each)]
        return found

    @property
    def dispatchable(self) -> bool:
        """Whether a dispatch with no inputs starts it."""
        if "workflow_dispatch" not in self.triggers:
            return False
        inputs = entries(self.triggers["workflow_dispatch"].at("inputs")).values()
        return not any(
            text_of(each.at("required")).lower() == "true" and each.at("default").value is None for each in inputs
        )

    def starts(self, name: str, label: str) -> bool:
        return any(step.starts(name, label) for step in self.steps)


def parse_workflow(text: str, label: str, read: Callable[[str], str] = lambda _: "") -> Workflow:
    """`read` gives the text of a script or a composite action that a step calls."""
    source = load(text, label)
    on = source.at("on")
    triggers = entries(on) or {text_of(event): event for event in one_or_many(on) if text_of(event)}
    crons = tuple(
        Cron(text_of(entry.at("cron")), text_of(entry.at("timezone")) or "UTC", entry.at("cron").line)
        for entry in items(on.at("schedule"))
    )
    jobs = (WorkflowJob(key, job, tuple(_steps(source, job, read))) for key, job in entries(source.at("jobs")).items())
    return Workflow(source, triggers, crons, tuple(jobs))


def _steps(workflow: Fragment, job: Fragment, read: Callable[[str], str]) -> Iterator[Step]:
    defaults = [place.at("defaults", "run") for place in (job, workflow)]
    for source in items(job.at("steps")):
        step = Step(source, _env(workflow, job, source), read, _folder(source, *defaults))
        yield from step.inner_steps or [step]


def _folder(*places: Fragment) -> str:
    return next(filter(None, (text_of(place.at("working-directory")) for place in places)), "")


def _filled(text: str, context: str, values: Mapping[str, str]) -> str:
    return re.sub(rf"\$\{{\{{\s*{context}\.([\w-]+)\s*\}}\}}", lambda found: values.get(found[1], found[0]), text)


def _env(*places: Fragment) -> dict[str, str]:
    return {name: text_of(value) for place in places for name, value in entries(place.at("env")).items()}
