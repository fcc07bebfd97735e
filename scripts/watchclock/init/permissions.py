"""Works out a workflow's permissions from what its job reads and delivers."""

import re
from dataclasses import replace

from watchclock.init.templates import Template
from watchclock.job.job_file import Job
from watchclock.outputs.engine import outputs_of
from watchclock.sources.engine import source_of

_BLOCK = re.compile(r"(?<=\n    permissions:\n)(?:      .*\n)+")


def permissions_of(job: Job) -> dict[str, str]:
    source = source_of(job)
    reads = dict.fromkeys(source.permissions if source else (), "read")
    writes = {scope: "write" for output in outputs_of(job) for scope in output.permissions}
    return reads | writes | {"contents": "write", "issues": "write"}  # The ledger, and alerts.


def with_permissions(template: Template) -> Template:
    """The workflow with exactly those. A line that is right already keeps its comment."""
    if not (job := template.job):
        return template

    def block(found: re.Match[str]) -> str:
        written = {line.partition("#")[0].strip(): line for line in found[0].splitlines(keepends=True)}
        needed = (f"{scope}: {level}" for scope, level in sorted(permissions_of(job).items()))
        return "".join(written.get(entry, f"      {entry}\n") for entry in needed)

    workflow = _BLOCK.sub(block, template.files[template.workflow_path])
    return replace(template, files=template.files | {template.workflow_path: workflow})
