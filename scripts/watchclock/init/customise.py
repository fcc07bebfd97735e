"""A template with the user's name, schedule and copy of watchclock. Edits are by line, so that comments survive."""

import json
import re
from dataclasses import replace

from watchclock.base.words import shown
from watchclock.init.templates import Template
from watchclock.job.crons import crons_for
from watchclock.job.slots import Schedule

PLACEHOLDER = "OWNER/watchclock@v1"

_USES = re.compile(r"[A-Za-z0-9][\w.-]*/[\w.-]+@\w[\w./+-]*", re.ASCII)
_CRONS = re.compile(r"(?:^    - cron: .*\n)+", re.MULTILINE)


def parse_uses(text: str) -> str:
    if not _USES.fullmatch(text.strip()):
        raise ValueError(f"{shown(text)} does not name an action. Write it like octocat/watchclock@v1.")
    return text.strip()


def renamed(template: Template, name: str) -> Template:
    old = re.escape(template.name)
    # Unquoted, YAML would read 007 as a number and null as nothing.
    scalar = name if name[0].isalpha() and name not in {"null", "true", "false"} else json.dumps(name)

    def rename(text: str) -> str:
        text = re.sub(rf"(?m)^(name: | +key: ){old}$", rf"\g<1>{scalar}", text)
        return re.sub(rf"(group: watchclock-|\.github/(?:watchclock|workflows)/){old}\b", rf"\g<1>{name}", text)

    files = {rename(path): rename(text) for path, text in template.files.items()}
    seeds = {rename(path): rename(text) for path, text in template.seeds.items()}
    return Template(name, template.description, files, seeds)


def rescheduled(template: Template, schedule: Schedule) -> Template:
    files = dict(template.files)
    ticks = "".join(f'    - cron: "{cron}"\n' for cron in crons_for(schedule))
    files[template.workflow_path] = _CRONS.sub(ticks, files[template.workflow_path])
    if template.job_path in files:
        crons = json.dumps(schedule.crons if len(schedule.crons) > 1 else schedule.crons[0])
        keys = f"schedule: {crons}\ntimezone: {schedule.zone}\n"
        files[template.job_path] = re.sub(
            r"\A---\n(schedule:.*\ntimezone:.*\n)?", f"---\n{keys}", files[template.job_path]
        )
    return replace(template, files=files)


def using(template: Template, uses: str) -> Template:
    (old_repository, old_ref), (repository, ref) = PLACEHOLDER.split("@"), uses.split("@")
    pattern = rf"{old_repository}((?:/actions/\w+)?)@{old_ref}"
    files = {path: re.sub(pattern, rf"{repository}\g<1>@{ref}", text) for path, text in template.files.items()}
    return replace(template, files=files)
