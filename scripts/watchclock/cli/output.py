"""Everything that a command says, to a terminal, as JSON and to Actions. Secrets are hidden here, on the way out."""

import json
import logging
import re
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

import click

from watchclock.base.errors import WatchclockError
from watchclock.base.finding import Finding, Status, worst
from watchclock.base.markdown import cell, inline
from watchclock.base.secrets import redact, redact_json
from watchclock.system import actions_runner
from watchclock.system.environment import Environment

_COLOURS = {Status.OK: "green", Status.WAITING: "cyan", Status.UNKNOWN: "yellow", Status.FAILED: "red"}
_CONTROL = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]")
_MAX_OUTPUT = 200_000


class Printer:
    def __init__(self, env: Environment, *, as_json: bool) -> None:
        self.env = env
        self.as_json = as_json

    def safe(self, text: str) -> str:
        """Text with no secret, no terminal escape, and no line that the runner would obey."""
        text = _CONTROL.sub("", redact(text, self.env.secrets))
        return actions_runner.inert(text) if self.env.on_actions else text

    def say(self, text: str) -> None:
        """A line for people. With --json, standard output holds the JSON alone."""
        if not self.as_json:
            click.echo(self.safe(text))

    def json(self, data: Mapping[str, Any]) -> None:
        if self.as_json:
            text = json.dumps(redact_json(data, self.env.secrets), ensure_ascii=False, indent=2)
            click.echo(text.replace("##[", "##\\u005b"))

    def annotate(self, level: str, message: str, **properties: object) -> None:
        if self.env.on_actions:
            click.echo(actions_runner.annotation(level, self.safe(message), **properties), err=self.as_json)

    def outputs(self, values: Mapping[str, object]) -> None:
        actions_runner.set_outputs(self.env, redact_json(values, self.env.secrets))

    def summary(self, markdown: str) -> None:
        spellings = (spelled(secret) for secret in self.env.secrets for spelled in (str, inline, cell))
        actions_runner.add_summary(self.env, redact(markdown, spellings))

    def findings(self, findings: Sequence[Finding], *, explained: Sequence[Finding] = ()) -> None:
        """One verdict line each: in the terminal, as an annotation and in the step summary.

        A run's verdict has given the cause and the remedy of those that are `explained`, so they are only listed.
        """
        for finding in findings:
            trouble = finding.status in {Status.FAILED, Status.UNKNOWN} and finding not in explained
            if not self.as_json:
                status = click.style(f"{finding.status:<8}", fg=_COLOURS[finding.status])
                click.echo(status + self.safe(f"{finding.check}: {finding.summary}"))
            if trouble and finding.remedy:
                self.say(f"{'':8}To fix: {finding.remedy}")
            if trouble:
                place = {key: finding.evidence[key] for key in ("file", "line") if key in finding.evidence}
                self.annotate("error", f"{finding.summary} {finding.remedy}", title=finding.check, **place)
        if findings:
            rows = (_row(replace(each, remedy="") if each in explained else each) for each in findings)
            self.summary("\n".join(["| Status | Check | Finding |", "|---|---|---|", *rows]))

    def verdict(self, title: str, findings: Sequence[Finding], **more: Any) -> int:
        """The whole answer of a command whose JSON is `status` and `findings`. Gives its exit code."""
        status, listed = worst(findings), [finding.to_json() for finding in findings]
        self.summary(f"### watchclock {title}: {status}")
        self.findings(findings)
        self.json({"status": status.value, "findings": listed, **more})
        if len(as_output := json.dumps(listed, ensure_ascii=False)) > _MAX_OUTPUT:
            as_output = json.dumps([{**finding, "evidence": {}} for finding in listed[:200]], ensure_ascii=False)
        self.outputs({"status": status.value, "findings": as_output})
        return status.exit_code

    def error(self, error: WatchclockError) -> int:
        self._log("error", str(error))
        self.summary(f"### watchclock could not continue\n\n{inline(error.fault)}\n\n{inline(error.remedy)}")
        self.json({"status": Status.UNKNOWN.value, "findings": [], "error": error.fault, "remedy": error.remedy})
        return error.exit_code

    def log_handler(self) -> logging.Handler:
        """Plain logging, as annotations on Actions and as lines on standard error elsewhere."""
        say = self._log

        class Handler(logging.Handler):
            def emit(self, record: logging.LogRecord) -> None:
                say(record.levelname.lower(), record.getMessage())

        return Handler()

    def _log(self, level: str, message: str) -> None:
        if level == "info":
            click.echo(self.safe(message), err=True)
        elif self.env.on_actions:
            click.echo(actions_runner.annotation(level, self.safe(message), title="watchclock"), err=True)
        else:
            click.echo(self.safe(f"watchclock: {level}: {message}"), err=True)


def _row(finding: Finding) -> str:
    remedy = f" **To fix:** {cell(finding.remedy)}" if finding.remedy and finding.status is not Status.OK else ""
    return f"| {finding.status} | {cell(finding.check)} | {cell(finding.summary)}{remedy} |"
