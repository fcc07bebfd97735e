"""`watchclock alert`: one issue per key, for any script or workflow."""

import json
import logging
import unicodedata
import zlib
from collections.abc import Sequence
from datetime import timedelta

import click

from watchclock.alerts import reporting
from watchclock.alerts.causes import RAISED
from watchclock.alerts.sending import AlertChange
from watchclock.alerts.step import Action
from watchclock.base.errors import UsageError
from watchclock.base.markdown import inline
from watchclock.base.problem import Problem, Recovery
from watchclock.base.secrets import redact
from watchclock.base.words import shown
from watchclock.cli.common import DURATION, Parsed, standard
from watchclock.cli.output import Printer
from watchclock.job.config import Config
from watchclock.job.loading import load_config
from watchclock.system.site import Site

log = logging.getLogger(__name__)

MAX_KEY = 200
_ENDINGS = {"failure": "failed", "cancelled": "was cancelled or timed out"}


def _parse_key(text: str) -> str:
    key = " ".join(unicodedata.normalize("NFC", text).split())
    if not key or len(key) > MAX_KEY or any(unicodedata.category(letter) in {"Cc", "Cs"} for letter in key):
        raise ValueError(f"{shown(text)} is not a key. Write a name of 1 to {MAX_KEY} characters, like nightly-backup.")
    return key


KEY = Parsed("key", _parse_key)


@click.group("alert")
def command() -> None:
    """Raise, resolve or silence an alert. One key has one issue."""


@command.command("raise")
@click.argument("key", type=KEY)
@click.option("--title", default="", help="The issue's title.")
@click.option("--body", default="", help="What happened. It is quoted as plain text.")
@standard
def raise_alert(site: Site, output: Printer, key: str, title: str, body: str) -> int:
    """Open KEY's issue, or update it with no notification."""
    return _raise(site, output, key, title.strip() or f"{key} needs attention", body)


@command.command()
@click.argument("key", type=KEY)
@standard
def resolve(site: Site, output: Printer, key: str) -> int:
    """Close KEY's issue, and say how long it lasted."""
    return _resolve(site, output, key)


@command.command()
@click.argument("key", type=KEY)
@click.option("--for", "length", type=DURATION, required=True, help="How long, like 3d. 0s ends a silence.")
@standard
def silence(site: Site, output: Printer, key: str, length: timedelta) -> int:
    """Keep a key, a job or a standing check quiet for a while."""
    changes = reporting.silence(site, load_config(site), redact(key, site.env.secrets), site.now() + length)
    return _answer(output, key, changes)


@command.command(hidden=True)
@click.option("--status", type=click.Choice(["success", "skipped", *_ENDINGS], case_sensitive=False), required=True)
@click.option("--key", default="")
@click.option("--title", default="")
@click.option("--body", default="")
@standard
def step(site: Site, output: Printer, status: str, key: str, title: str, body: str) -> int:
    """What actions/alert runs: raises or resolves by a job's status."""
    key = KEY(key if key.strip() else _job_key(site))
    if status == "skipped":
        return _answer(output, key, [])
    if status == "success":
        return _resolve(site, output, key)
    remedy = "Read the run's log and fix what stopped it. The next successful run closes this issue."
    summary = f"The last run of {key} {_ENDINGS[status]}."
    return _raise(site, output, key, title.strip() or f"{key} {_ENDINGS[status]}", body, summary, remedy)


def _job_key(site: Site) -> str:
    """Workflow and job, and the matrix leg, since one leg's success must not close another's failure."""
    workflow = site.env.workflow_file or site.env.get("GITHUB_WORKFLOW")
    key = "/".join(filter(None, (workflow, site.env.get("GITHUB_JOB"))))
    if leg := json.loads(site.env.get("WATCHCLOCK_MATRIX") or "null"):
        key += f" ({', '.join(str(value) for _, value in sorted(leg.items()))})"
    return key if len(key) <= MAX_KEY else f"{key[: MAX_KEY - 9]} {zlib.crc32(key.encode()):08x}"


def _raise(site: Site, output: Printer, key: str, title: str, body: str, summary: str = "", remedy: str = "") -> int:
    subject = _subject(site, key)
    problem = Problem(subject, RAISED, title, summary, remedy, site.now(), detail=body, link=site.env.run_url)
    changes = reporting.report(site, _config(site), [problem], [])
    return _answer(output, key, [change for change in changes if change.subject == subject])


def _resolve(site: Site, output: Printer, key: str) -> int:
    reporting.require_channel(site)
    subject = _subject(site, key)
    changes = reporting.report(site, _config(site), [], [Recovery(subject, site.now(), link=site.env.run_url)])
    return _answer(output, key, [change for change in changes if change.subject == subject])


def _config(site: Site) -> Config:
    try:
        return load_config(site)
    except UsageError as error:
        log.warning("%s The alert does not wait for that.", error)
        return reporting.usable_config(site)


def _subject(site: Site, key: str) -> str:
    return f"key:{redact(key, site.env.secrets)}"


def _answer(output: Printer, key: str, changes: Sequence[AlertChange]) -> int:
    action, issue = (changes[0].action, changes[0].issue) if changes else (Action.NONE, None)
    said = ("nothing to do" if action is Action.NONE else action) + (f", issue #{issue}" if issue else "")
    output.say(f"{key}: {said}")
    output.summary(f"### watchclock alert\n\n{inline(output.safe(key))}: {said}")
    answer = {"action": action.value, "issue": issue}
    output.json(answer)
    output.outputs(answer)
    return 0
