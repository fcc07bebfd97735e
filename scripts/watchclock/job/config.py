"""config.yml: what a repository's jobs share."""

import re
from datetime import timedelta
from typing import Annotated, Any, NamedTuple

from pydantic import AfterValidator, Field

from watchclock.base.schema import Many, Model, Text, validate
from watchclock.base.words import shown
from watchclock.base.yaml_document import Fragment, load
from watchclock.job.limits import Limits, Span

JOBS_FOLDER = ".github/watchclock"
CONFIG_PATHS = (f"{JOBS_FOLDER}/config.yml", f"{JOBS_FOLDER}/config.yaml")


def _branch_prefix(text: str) -> str:
    if not re.fullmatch(r"\w[\w-]*(/\w[\w-]*)*/?", text):
        raise ValueError(f"{shown(text)} cannot start a branch's name. Write it like claude/watchclock.")
    return text.rstrip("/")


class AlertSettings(Model):
    labels: Many[Text] = Field(default=("watchclock",), description="Labels for alert issues.")
    assignees: Many[Text] = Field(default=(), description="Who alert issues are assigned to.")
    remind: Span = Field(default=timedelta(days=7), description="How often an open alert gets a reminder.")


class LedgerSettings(Model):
    branch_prefix: Annotated[str, AfterValidator(_branch_prefix)] | None = Field(
        default=None,
        description="Keeps the ledger on ordinary branches under this prefix, in place of refs/watchclock.",
    )


class ConfigKeys(Model):
    limits: Limits = Field(default_factory=Limits, description="Budgets for all jobs together, and defaults for each.")
    alerts: AlertSettings = Field(default_factory=AlertSettings, description="How alert issues are filed.")
    ledger: LedgerSettings = Field(default_factory=LedgerSettings, description="Where the ledger is kept.")
    watch: dict[str, Any] = Field(default_factory=dict, description="Standing checks, by name.")


class Config(NamedTuple):
    text: str
    limits: Limits
    alerts: AlertSettings
    ledger: LedgerSettings
    watch: Fragment  # Each kind of check validates its own options.


def parse_config(text: str = "", label: str = CONFIG_PATHS[0]) -> Config:
    document = load(text, label)
    keys = validate(ConfigKeys, document)
    return Config(text, keys.limits, keys.alerts, keys.ledger, document.at("watch"))
