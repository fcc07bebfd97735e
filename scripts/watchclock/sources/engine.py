"""Reads a job's `when`."""

from watchclock.base.kinds import Kinds
from watchclock.base.schema import filled, nearest, validate
from watchclock.base.words import shown
from watchclock.base.yaml_document import Fragment, canonical
from watchclock.job.job_file import Job
from watchclock.sources.base import Source

KINDS = Kinds[Source]("watchclock.sources.kinds")


def source_of(job: Job) -> Source | None:
    when = job.document.at("when")
    if when.value is None:
        return None
    known = [*KINDS.names, *Source.model_fields]
    if not isinstance(when.value, dict):
        raise when.error(f"when: expected keys and values, not {shown(when.value)}. The keys are: {', '.join(known)}.")
    for key in when.value:
        if canonical(key) not in known:
            raise when.at(key).error(f"when: unknown key {shown(key)}. {nearest(key, known)}")
    given = [name for name in KINDS.names if job.has("when", name)]
    # A kind whose keys are all optional may stand with nothing below it.
    named = [name for name in KINDS.names if name in map(canonical, when.value)]
    given = given or [name for name in named if not KINDS[name].model_fields[name].is_required()]
    if len(given) != 1:
        fault = f"when: a job has one source of work, and this has {' and '.join(given) or 'none'}."
        raise when.error(fault, f"Use one of: {', '.join(KINDS.names)}.")
    kind = KINDS[given[0]]
    own = {key: value for key, value in when.value.items() if canonical(key) in kind.model_fields}
    return filled(validate(kind, Fragment(own, when.label, when.path, when.lines)), job.values)
