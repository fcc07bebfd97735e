"""Finds a job's outputs."""

from watchclock.base.kinds import Kinds
from watchclock.base.schema import nearest
from watchclock.base.words import shown
from watchclock.base.yaml_document import canonical
from watchclock.job.job_file import Job
from watchclock.outputs.base import Output
from watchclock.outputs.outbox.kind import OutboxKind

KINDS = Kinds[Output]("watchclock.outputs.kinds")


def outputs_of(job: Job) -> list[Output]:
    _check_outbox_key(job)
    found = (kind.of(job) for kind in KINDS.all().values())
    return sorted(filter(None, found), key=lambda output: output.order)


def _check_outbox_key(job: Job) -> None:
    outbox, known = job.document.at("outbox"), [name for name in KINDS.names if issubclass(KINDS[name], OutboxKind)]
    if outbox.value is None:
        return
    if not (isinstance(outbox.value, dict) and outbox.value):
        fault = f"outbox: expected kinds of file with their keys, not {shown(outbox.value)}."
        raise outbox.error(fault, f"Write it like `outbox: {{{known[0]}: {{}}}}`. The kinds are: {', '.join(known)}.")
    for key in outbox.value:
        if canonical(key) not in known:
            raise outbox.at(key).error(f"outbox: unknown kind {shown(key)}. {nearest(key, known)}")
