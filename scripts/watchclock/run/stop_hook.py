"""Claude Code's Stop hook: runs the job's checks, and sends the agent back with what is missing.

It only helps. Whatever goes wrong here lets the agent stop, and settle judges the run as it always does.
"""

import json
import os
import sys
import time
from datetime import UTC, datetime, timedelta
from pathlib import Path

from watchclock.base.ending import Denial, Ending
from watchclock.base.errors import WatchclockError
from watchclock.base.finding import Finding, Status
from watchclock.base.outcomes import Outcome
from watchclock.base.result_line import parse_result_line
from watchclock.base.secrets import redact
from watchclock.checks.engine import programs_in, run_checks
from watchclock.ledger.records import time_of
from watchclock.run.claimed_run import Run
from watchclock.run.evidence import gather, note_files_of_checks
from watchclock.run.outbox_evidence import with_outbox_judged
from watchclock.run.own_changes import checking_before_the_end
from watchclock.run.verdict import judge
from watchclock.run.workplace import reopen
from watchclock.system.environment import Environment
from watchclock.system.site import Site

_WAY_OUT = 'If you cannot, end with the line: RESULT done=0 stopped=1 reason="<what a person must do>"'
_EMPTY = "If there was nothing to do, end with the line: RESULT done=0 stopped=0"
_NOT_EMPTY = 'A call of yours was refused, so "nothing to do" does not count in this run.'


def missing_work(folder: Path, env: Environment, last_message: str, transcript: str = "") -> str | None:
    run = Run(*reopen(Site(folder, env, lambda: datetime.now(UTC)), folder))
    # The run's clock may have been set with --now.
    run.session.site.now = lambda: time_of(run.claim) + timedelta(seconds=time.time() - run.here.started_epoch)
    job, counter = run.job, folder / "repairs"
    # Claude Code's own cap on repeats starts again at every tool call, so they are counted here.
    used = len(counter.read_bytes()) if counter.exists() else 0
    if used >= (job.limits.repairs or 0):
        return None
    denials = _denials(transcript) if job.keys.allow_empty else ()
    ending = Ending(result=parse_result_line(last_message), denials=denials, turns=1)
    tree = run.session.workspace.snapshot(job.keys.state)
    with checking_before_the_end(run):
        bundle = with_outbox_judged(run, gather(run, ending, tree=tree))
    findings = list(bundle.findings)
    if not job.delivers:  # Otherwise the remote has nothing to show until settle has delivered.
        findings += run_checks(run.remote_checks, run.context(ending.result))
    if programs_in(run.checks):
        note_files_of_checks(run, tree)
    failed = [finding for finding in findings if finding.status is Status.FAILED]
    if not failed or judge(job, bundle.work, findings).outcome is not Outcome.FAILED:
        return None
    counter.write_bytes(b"." * (used + 1))
    lines = ["The work is not delivered yet:", *map(_line, failed), f"Put that right. {_WAY_OUT}"]
    if job.keys.allow_empty and not bundle.work.changed:
        lines.append(_NOT_EMPTY if denials else _EMPTY)
    return redact("\n".join(lines), env.secrets)


def _denials(transcript: str) -> tuple[Denial, ...]:
    from watchclock.agent.explain import explain_file  # Only a job with `allow_empty` gets here.

    try:
        return explain_file(Path(transcript)).denials
    except WatchclockError:
        return ()


def _line(finding: Finding) -> str:
    outputs = filter(None, (leaf.evidence.get("output") for leaf in finding.leaves))
    return "\n".join([f"- {finding.check}: {finding.summary}", *outputs])


def main() -> None:
    try:
        event = json.load(sys.stdin.buffer)
        last_message, transcript = event.get("last_assistant_message") or "", event.get("transcript_path") or ""
        reason = missing_work(Path(sys.argv[1]), Environment(dict(os.environ)), last_message, transcript)
    except (WatchclockError, OSError, ValueError) as error:
        sys.exit(f"watchclock's stop hook could not look: {error}")
    if reason:
        json.dump({"decision": "block", "reason": reason}, sys.stdout)


if __name__ == "__main__":
    main()
