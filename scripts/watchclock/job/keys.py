"""The keys of a job's front matter."""

import re
from typing import Annotated, Any, Literal

from pydantic import AfterValidator, BeforeValidator, Field, model_validator

from watchclock.base.schema import (
    Command,
    Count,
    FileNameText,
    Flag,
    Glob,
    Many,
    Model,
    Regex,
    RelativePath,
    Text,
    Words,
    WordsText,
    ZoneName,
    nearest,
)
from watchclock.base.words import plain, shown
from watchclock.job.guard_rules import RULES
from watchclock.job.limits import Limits
from watchclock.job.sandbox_keys import MCP_FILE, SandboxKey
from watchclock.job.slots import parse_cron

NAME = re.compile(r"[a-z0-9][a-z0-9_-]{0,99}")
AUTHOR = re.compile(r"([^<>\n]+?) *<([^<>\s]+)>")


def _name(text: str) -> str:
    if not NAME.fullmatch(text.strip().lower()):
        raise ValueError(f"{shown(text)} cannot name a job. Use up to 100 of a-z, 0-9, - and _, like nightly-docs.")
    return text.strip().lower()


def _guard_rule(text: str) -> str:
    rule = plain(text).replace("_", "-")
    if rule not in RULES:
        raise ValueError(f"{shown(text)} is not a guard rule. {nearest(rule, RULES)}")
    return rule


def _author(text: str) -> str:
    if not AUTHOR.fullmatch(text.strip()):
        raise ValueError(f'{shown(text)} is not a git author. Write it like "Docs Bot <docs@example.com>".')
    return text.strip()


def _state_file(path: str) -> str:
    if path == "ledger.jsonl" or path.startswith(".watchclock/"):
        raise ValueError(f"the ledger uses the path {shown(path)} itself. Give the file another name.")
    return FileNameText(path)


Rules = Annotated[str, AfterValidator(WordsText)]


class DenyInput(Model):
    tool: Text = Field(description="A tool's name; * is a wildcard.")
    matches: Regex = Field(description="Calls whose input matches this are refused.")


class Tools(Model):
    allow: Many[Rules] = Field(default=(), description="Claude Code permission rules, added to the defaults.")
    deny: Many[Rules] = Field(default=(), description="Claude Code rules that are refused.")
    domains: Many[str] = Field(default=(), description="The only hosts that the agent may reach.")
    protect: Many[Glob] = Field(default=(), description="More paths that the agent cannot write.")
    deny_input: Many[DenyInput] = Field(default=(), description="Tool calls that are refused for their input.")
    unguard: Many[Annotated[str, AfterValidator(_guard_rule)]] = Field(
        default=(), description="Guard rules to turn off."
    )


class Publish(Model):
    how: Annotated[Literal["pr", "push"], BeforeValidator(lambda value: plain(str(value)))] = Field(
        default="pr", alias="as", description="A pull request, or a push to the branch."
    )
    paths: Many[Glob] = Field(default=("**",), description="Only changes here are published.", min_length=1)
    branch: Text | None = Field(default=None, description="The pull request's own branch, or the branch to push to.")
    title: Text | None = Field(default=None, description="The pull request's title.")
    message: Text | None = Field(default=None, description="The commit message.")
    draft: Flag = Field(default=True, description="Whether the pull request is a draft.")
    labels: Many[Text] = Field(default=(), description="Labels for the pull request.")
    revisions: Count = Field(default=0, description="How many times reviews may have the pull request revised.")
    author: Annotated[str, AfterValidator(_author)] | None = Field(
        default=None, description="The commit's `Name <address>`."
    )


class JobKeys(Model):
    name: Annotated[Text, AfterValidator(_name)] | None = Field(
        default=None, description="The job's name in the ledger."
    )
    schedule: Many[Annotated[str, AfterValidator(parse_cron)]] = Field(
        default=(), description="When work is due: crons."
    )
    timezone: ZoneName = Field(default="UTC", description="The zone of the schedule and of dates.")
    when: Any = Field(default=None, description="Where items of work come from, with no AI.")
    run: Command | None = Field(default=None, description="A shell command in place of the prompt.")
    context: Many[Glob] = Field(default=(), description="Files placed in the prompt.")
    state: Many[Annotated[RelativePath, AfterValidator(_state_file)]] = Field(
        default=(), description="Files that the ledger keeps between runs."
    )
    model: str | None = Field(default=None, description="The Claude model.")
    claude_args: Many[Words] = Field(default=(), description="More flags for Claude Code.")
    settings: Any = Field(default=None, description="More Claude Code settings: a mapping, JSON text or a file's path.")
    tools: Tools = Field(default_factory=Tools, description="What the agent may do.")
    sandbox: SandboxKey = Field(default=None, description="`true` gives the agent a whole shell in a sandbox.")
    publish: Publish | None = Field(default=None, description="watchclock delivers the changed files.")
    outbox: Any = Field(default=None, description="The issues, comments and messages that it may send.")
    expect: Any = Field(default=None, description="Checks that must hold after the run.")
    allow_empty: Flag = Field(default=False, description="Whether having nothing to do is a success.")
    limits: Limits = Field(default_factory=Limits, description="Limits on time, cost and attempts.")

    @model_validator(mode="after")
    def _protect_for_the_sandbox(self) -> "JobKeys":
        if self.sandbox is None or MCP_FILE in self.tools.protect:
            return self
        return self.model_copy(
            update={"tools": self.tools.model_copy(update={"protect": (*self.tools.protect, MCP_FILE)})}
        )
