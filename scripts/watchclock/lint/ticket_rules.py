"""Rules for a job that is split in three: the work must not be able to write, and settle must always get its turn."""

import re
from collections.abc import Iterator

from watchclock.lint.claude_step import ClaudeStep
from watchclock.lint.hazard import Hazard
from watchclock.lint.limit_rules import no_timeout
from watchclock.lint.permission_rules import WRITABLE, lacks
from watchclock.workflow.workflow_file import Step, Workflow, WorkflowJob, entries, text_of

_OUTPUT = re.compile(r"\bneeds\.([\w-]+)\.outputs\.([\w-]+)")
_AFTER_ANY_ENDING = re.compile(r"\balways\(\)")


def gate_of(workflow: Workflow, parent: WorkflowJob, step: Step) -> Step | None:
    """The gate whose ticket a step in another job is given."""
    if step.watchclock not in {"work", "settle"} or not step.input("ticket"):
        return None
    earlier = workflow.reachable(parent, lambda job, other: other.id in job.needs)
    return next((each for job in earlier for each in job.steps if each.watchclock == "gate"), None)


def ticket_hazards(use: ClaudeStep) -> Iterator[Hazard]:
    if use.step.watchclock == "work" and use.step.uses:
        yield from no_timeout(use)
        if scopes := [scope for scope in WRITABLE if not lacks(use, scope)]:
            failure = f"The work job's token may write {', '.join(scopes)}, so three jobs protect nothing."
            yield use.hazard("work-can-write", failure, "Give this job `permissions: {contents: read}`.")
        yield from _ticket_arrives(use)
        if not _moves_bundle(use.later, "upload"):
            failure = "No later step uploads the bundle, so every run is settled as `lost`."
            yield use.hazard("no-audit", failure, "Upload it with actions/upload-artifact, under `if: always()`.")
    if use.step.watchclock == "settle" and use.step.input("ticket") and use.parent.needs:
        if not _AFTER_ANY_ENDING.search(text_of(use.parent.source.at("if"))):
            failure = "The settle job is skipped when the work job fails or is cancelled, so nobody is told."
            yield use.hazard("no-audit", failure, "Start the job's `if` with `always() &&`.")
        if not _moves_bundle(use.earlier, "download"):
            failure = "No earlier step downloads the bundle, so every run is settled as `lost`."
            yield use.hazard("no-audit", failure, "Download it with actions/download-artifact.")


def _ticket_arrives(use: ClaudeStep) -> Iterator[Hazard]:
    gate = gate_of(use.workflow, use.parent, use.step)
    if gate and (ledger := gate.input("ledger").strip().lower()) in {"none", "local"}:
        failure = f"With `ledger: {ledger}` on the gate, this job cannot read its ticket, so no work is done."
        yield use.hazard("no-audit", failure, "Remove `ledger` from the gate.")
    if named := _OUTPUT.search(use.step.input("ticket")):
        declared = {job.id.lower(): entries(job.source.at("outputs")) for job in use.workflow.jobs if job.steps}
        if named[2].lower() not in map(str.lower, declared.get(named[1].lower(), [named[2]])):
            failure = f"The job `{named[1]}` has no output `{named[2]}`, so no work is done."
            yield use.hazard("no-audit", failure, "Pass the gate's `ticket` on, under that job's `outputs`.")


def _moves_bundle(steps: tuple[Step, ...], verb: str) -> bool:
    """A script may move it by other means."""
    return any(verb in step.uses.lower() or "bundle" in step.run for step in steps)
