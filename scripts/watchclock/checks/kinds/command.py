"""`command`: a shell command exits 0."""

from datetime import timedelta
from typing import Any

from pydantic import Field, field_validator, model_validator

from watchclock.base.finding import Finding, Status
from watchclock.base.schema import Command, Duration
from watchclock.base.secrets import redact
from watchclock.base.times import spoken_duration
from watchclock.base.words import shown
from watchclock.base.yaml_document import canonical
from watchclock.checks.base import Check, Context
from watchclock.system.executor import Executor, Role


class CommandCheck(Check):
    """A shell command exits 0."""

    kind = "command"
    local = True
    runs_program = True
    shorthand = "run"

    run: Command = Field(description="The command, run by bash at the top of the repository.")
    timeout: Duration = Field(timedelta(minutes=10), description="After this it is ended, and the answer is `unknown`.")

    @model_validator(mode="before")
    @classmethod
    def _either_spelling(cls, data: Any) -> Any:
        if not isinstance(data, dict) or "run" in map(canonical, data):
            return data
        return {"run" if canonical(key) == "command" else key: value for key, value in data.items()}

    @field_validator("run")
    @classmethod
    def _not_blank(cls, command: str) -> str:
        if not command.strip():
            raise ValueError("the command is empty, so it could never fail. Write one, like `make test`.")
        return command

    def describe(self) -> str:
        return f"The command {shown(self.run.strip(), 200)} exits 0."

    def look(self, context: Context) -> Finding:
        if context.commands is not None:
            return context.commands.get(self.describe()) or self.finding(Status.UNKNOWN, "The work job did not run it.")
        site = context.site
        executor = context.executor or Executor(site.env, context.scope.variables if context.scope else {})
        finished = executor.shell(Role.CHECK, self.run, cwd=site.root, timeout=self.timeout)
        name = shown(redact(self.run.strip(), site.env.secrets))
        output = finished.tail(site.env.secrets)
        evidence = {"exit_code": finished.code, "output": output}
        if finished.code is None:
            summary = f"The command {name} was still running after {spoken_duration(self.timeout)}."
            return self.finding(Status.UNKNOWN, summary, evidence, "Make it quicker, or raise its `timeout`.")
        if finished.code == 0:
            return self.finding(Status.OK, f"The command {name} exited 0.", evidence)
        said = f", saying {shown(output.splitlines()[-1], 200)}" if output else ""
        summary = f"The command {name} exited {finished.code}{said}."
        return self.absent(context, summary, evidence, "Run the command, and fix what it reports.")
