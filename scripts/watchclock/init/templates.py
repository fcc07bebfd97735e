"""The shipped templates. Each is a workflow, its job under jobs/, and the files it starts from under seeds/."""

import json
from dataclasses import dataclass
from pathlib import Path

from watchclock.base.errors import UsageError
from watchclock.base.schema import nearest
from watchclock.base.words import plain, shown
from watchclock.job.config import JOBS_FOLDER, parse_config
from watchclock.job.job_file import Job, parse_job
from watchclock.workflow.workflow_file import WORKFLOWS_FOLDER, parse_workflow

DEFAULT = "agent"

_PACKAGE = Path(__file__).resolve().parents[1]
_IN_WHEEL = _PACKAGE / "templates"
_FOLDER = _IN_WHEEL if _IN_WHEEL.is_dir() else _PACKAGE.parents[1] / "workflows-templates"


@dataclass(frozen=True)
class Template:
    """Files are keyed by their path in the user's repository."""

    name: str
    description: str
    files: dict[str, str]
    seeds: dict[str, str]

    @property
    def workflow_path(self) -> str:
        return f"{WORKFLOWS_FOLDER}/{self.name}.yml"

    @property
    def job_path(self) -> str:
        return f"{JOBS_FOLDER}/{self.name}.md"

    @property
    def job(self) -> Job | None:
        text = self.files.get(self.job_path)
        return parse_job(text, self.job_path, self.name, parse_config()) if text else None

    @property
    def crons(self) -> tuple[str, ...]:
        return tuple(cron.text for cron in parse_workflow(self.files[self.workflow_path], self.workflow_path).crons)


def template_names() -> list[str]:
    return sorted(path.stem for path in _FOLDER.glob("*.yml"))


def load_template(wanted: str) -> Template:
    name = plain(wanted).removesuffix(".yml").replace("_", "-")
    if name not in template_names():
        remedy = f"{nearest(name, template_names())} `watchclock init --list` describes them."
        raise UsageError(f"There is no template {shown(wanted)}.", remedy)
    files = {f"{WORKFLOWS_FOLDER}/{name}.yml": _FOLDER / f"{name}.yml"}
    files |= {f"{JOBS_FOLDER}/{path.name}": path for path in _FOLDER.glob(f"jobs/{name}.*")}
    folder = _FOLDER / "seeds" / name
    # An installer may leave compiled copies beside a seed's Python.
    seeds = [path for path in sorted(folder.rglob("*")) if path.is_file() and path.suffix != ".pyc"]
    return Template(
        name,
        json.loads((_FOLDER / f"{name}.properties.json").read_bytes())["description"],
        {target: path.read_text(encoding="utf-8") for target, path in files.items()},
        {path.relative_to(folder).as_posix(): path.read_text(encoding="utf-8") for path in seeds},
    )
