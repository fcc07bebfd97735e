"""The outbox's part in a verdict. Only the files' bytes are taken from a bundle; all else is worked out again."""

from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path

from watchclock.base.errors import UsageError
from watchclock.base.finding import Finding, Status
from watchclock.base.globs import OUTBOX
from watchclock.base.secrets import redact
from watchclock.ledger.gate_records import lease_length
from watchclock.outputs.engine import outputs_of
from watchclock.outputs.left_out import CHECK, listed
from watchclock.outputs.outbox.folder import create_outbox, read_folder, written_since
from watchclock.outputs.outbox.validation import Outbox, files_of_kinds, read_outbox, secret_faults
from watchclock.run.bundle import Bundle
from watchclock.run.claimed_run import Run
from watchclock.system.file_lock import hold_until_exit

_NOTHING = Finding(
    "outbox",
    Status.FAILED,
    f"No file was written to {OUTBOX}/, so there is nothing to send.",
    remedy="The work must be written to files in the outbox. If having no work is normal, set `allow_empty`.",
)


def open_outbox(run: Run) -> Path | None:
    """Makes the empty folder. Jobs that work in one person's clone share it, so there they take turns."""
    session, job = run.session, run.job
    if not job.delivers:
        return None
    if not session.owns_workspace:
        hold_until_exit(session.workspace.git.directory / "watchclock" / "outbox.lock", lease_length(job), OUTBOX)
    try:
        return create_outbox(session.workspace.root)
    except UsageError:
        if job.keys.outbox is None:  # It only publishes, and can do so without a description.
            return None
        raise


def with_outbox_files(run: Run, bundle: Bundle) -> Bundle:
    """Only this machine may know a secret's value, so a file that holds one does not leave it."""
    secrets = run.session.site.env.secrets
    files = read_folder(run.here.outbox) if run.here.outbox else {}
    leaks = secret_faults(files, secrets)
    leaking = {leak.evidence["name"] for leak in leaks}
    unsent, warnings = _not_for_this_run(run, files)
    clean = {name: data for name, data in files.items() if name not in {*leaking, *unsent}}
    named = [replace(leak, summary=redact(leak.summary, secrets), evidence={}) for leak in leaks]
    work = replace(bundle.work, changed=bundle.work.changed or bool(leaks))
    return replace(bundle, outbox=clean, work=work, findings=(*bundle.findings, *named, *warnings))


def _not_for_this_run(run: Run, files: Mapping[str, bytes]) -> tuple[list[str], list[Finding]]:
    """The files that fail no run and are not sent, and a finding that names them."""
    if not run.job.delivers:
        names = written_since(run.session.workspace.root / OUTBOX, run.here.started_epoch)
        why, remedy = "the job has no `outbox`", "To have them sent, add `outbox` to the job, with their kinds."
    elif "revises" in run.claim:
        names = files_of_kinds(files, [each for each in outputs_of(run.job) if not each.in_revisions])
        why, remedy = "a revision only changes its pull request", ""
    else:
        return [], []
    summary = redact(f"Not sent from {OUTBOX}/ ({why}): {listed(names)}.", run.session.site.env.secrets)
    return names, [Finding(CHECK, Status.OK, summary, remedy=remedy)] if names else []


def outbox_of(run: Run, bundle: Bundle) -> Outbox:
    return read_outbox(bundle.outbox, run.outputs, run.items, run.session.site.env.secrets)


def with_outbox_judged(run: Run, bundle: Bundle) -> Bundle:
    if not run.job.delivers:
        return replace(bundle, outbox={}, work=replace(bundle.work, sends=False))
    outbox, findings = outbox_of(run, bundle), list(bundle.findings)
    sends, faults = bool(outbox.to_send), list(outbox.faults)
    unreadable = len(outbox.files) < len(bundle.outbox)
    if (sends or unreadable) and not bundle.work.publishable:
        findings = [each for finding in findings for each in _without_demand_for_changes(finding)]
    has_fault = faults or any(finding.check == _NOTHING.check for finding in findings)
    if not (run.job.publishes or sends or has_fault):
        faults = [_NOTHING]
    work = replace(bundle.work, sends=sends, changed=bundle.work.changed or sends or unreadable)
    return replace(bundle, work=work, findings=(*faults, *findings))


def _without_demand_for_changes(finding: Finding) -> list[Finding]:
    """A run that sends something need not publish too. Changes that were left out are still named."""
    if finding.check != "publish" or "left_out" not in finding.evidence or finding.status is Status.OK:
        return [finding]
    return [replace(finding, status=Status.OK, remedy="")] if finding.evidence["left_out"] else []
