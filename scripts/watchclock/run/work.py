"""Does a run's work on this machine, and says how it ended."""

import contextlib
import json
import logging
from collections.abc import Sequence
from pathlib import Path

from watchclock.base.ending import Ending
from watchclock.base.outcomes import Cause
from watchclock.base.result_line import parse_result_line
from watchclock.base.times import spoken_duration
from watchclock.run.bundle import Bundle
from watchclock.run.claimed_run import Run
from watchclock.run.rebased_work import put_back
from watchclock.system.executor import Role

log = logging.getLogger(__name__)

_BUNDLE = "bundle.json"
CANCELLED = Ending(Cause.INTERRUPTED, "The run was cancelled or timed out.", "If it needs longer, raise its timeouts.")


def run_command(run: Run) -> Ending:
    if run.sandbox and run.sandbox.fault():
        return Ending(cost_usd=0.0)
    if "rechecks" in run.claim:
        return put_back(run)
    job, root = run.job, run.session.workspace.root
    with contextlib.suppress(KeyboardInterrupt):
        done = run.executor.shell(Role.COMMAND, str(job.keys.run), cwd=root, timeout=job.limits.timeout)
        if output := f"{done.stdout}{done.stderr}".rstrip():
            log.info("%s", output)
        if done.code is None:
            summary = f"The command ran past its {spoken_duration(job.limits.timeout)}." if job.limits.timeout else ""
            return Ending(Cause.INTERRUPTED, summary, "Make it quicker, or raise `limits.timeout`.")
        if done.code:
            return _failed(f"The command exited with {done.code}.")
        return Ending(result=parse_result_line(done.stdout))
    return CANCELLED


def run_claude(run: Run, args: Sequence[str], prompt: Path) -> Ending:
    stream, step = run.here.folder / "stream.jsonl", "cancelled"
    with contextlib.suppress(KeyboardInterrupt):
        root, timeout = run.session.workspace.root, run.job.limits.timeout
        done = run.executor.run(Role.AGENT, ["claude", *args], cwd=root, timeout=timeout, stdin=prompt, stdout=stream)
        step = "timeout" if done.code is None else "failure" if done.code else "success"
        if done.stderr.strip():
            log.info("%s", done.stderr.strip()[-2000:])
    return ending_of_step(run, stream, step)


def save_ending(run: Run, ending: Ending) -> None:
    """Starts the bundle, for a settle in another process to complete."""
    begun = Bundle.without_work(run.claim["id"], ending)
    (run.here.folder / _BUNDLE).write_text(json.dumps(begun.manifest()))


def ending_of_step(run: Run, execution_file: Path | None, step: str | None) -> Ending:
    """How work that somebody else started has ended. `step` is its outcome on Actions, or None if nobody says."""
    if (begun := run.here.folder / _BUNDLE).exists():
        return Bundle.from_manifest(json.loads(begun.read_bytes())).work.ending
    if "rechecks" in run.claim:
        return put_back(run)
    if run.job.is_agent:
        from watchclock.agent.explain import read_ending

        return read_ending(run.here.folder, execution_file, step=step, variables=run.session.site.env.variables)
    endings = {
        "failure": _failed("The job's step failed."),
        "cancelled": CANCELLED,
        "skipped": Ending(Cause.NOT_STARTED, "The job's step was skipped.", "Check the step's `if`."),
    }
    return endings.get(step or "", Ending())


def _failed(summary: str) -> Ending:
    return Ending(Cause.COMMAND_FAILED, summary, "Read its output in the run's log.")
