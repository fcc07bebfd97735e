"""Does a run's work on this machine, and says how it ended."""

import contextlib
import json
import logging
import signal
from collections.abc import Iterator, Sequence
from pathlib import Path

from watchclock.base.ending import Ending
from watchclock.base.outcomes import Cause
from watchclock.base.result_line import parse_result_line
from watchclock.base.times import spoken_duration
from watchclock.ledger.records import time_of
from watchclock.run.frozen import Run
from watchclock.run.session import Session
from watchclock.system import executor

log = logging.getLogger(__name__)

_OURS_ALONE = ("WATCHCLOCK_LEDGER_TOKEN", "WATCHCLOCK_NOTIFY", "WATCHCLOCK_PING_URL", "WATCHCLOCK_NAME")
_CANCELLED = Ending(Cause.INTERRUPTED, "The run was cancelled or timed out.", "If it needs longer, raise its timeouts.")


def run_command(session: Session, run: Run) -> Ending:
    job = session.job
    with contextlib.suppress(KeyboardInterrupt), _signals_interrupt():
        done = executor.run_shell(
            str(job.keys.run), cwd=session.workspace.root, env=_variables(session, run), timeout=job.limits.timeout
        )
        if output := f"{done.stdout}{done.stderr}".rstrip():
            log.info("%s", output)
        if done.code is None:
            summary = f"The command ran past its {spoken_duration(job.limits.timeout)}." if job.limits.timeout else ""
            return Ending(Cause.INTERRUPTED, summary, "Make it quicker, or raise `limits.timeout`.")
        if done.code:
            return _failed(f"The command exited with {done.code}.")
        return Ending(result=parse_result_line(done.stdout))
    return _CANCELLED


def run_claude(session: Session, run: Run, args: Sequence[str], prompt: Path) -> Ending:
    stream, step = run.folder / "stream.jsonl", "cancelled"
    with contextlib.suppress(KeyboardInterrupt), _signals_interrupt():
        done = executor.run(
            ["claude", *args],
            cwd=session.workspace.root,
            env=_variables(session, run),
            timeout=session.job.limits.timeout,
            stdin=prompt,
            stdout=stream,
        )
        step = "timeout" if done.code is None else "failure" if done.code else "success"
        if done.stderr.strip():
            log.info("%s", done.stderr.strip()[-2000:])
    return ending_of_step(session, run, stream, step)


def save_ending(run: Run, ending: Ending) -> None:
    words = [ending.cause, ending.summary, ending.remedy, str(ending.result or "")]
    (run.folder / "ending.json").write_text(json.dumps(words))


def ending_of_step(session: Session, run: Run, execution_file: Path | None, step: str | None) -> Ending:
    """How work that somebody else started has ended. `step` is its outcome on Actions, or None if nobody says."""
    if session.job.is_agent:
        from watchclock.agent.explain import read_ending

        return read_ending(run.folder, execution_file, step=step, variables=session.site.env.variables)
    if (run.folder / "ending.json").exists():
        cause, summary, remedy, result = json.loads((run.folder / "ending.json").read_bytes())
        return Ending(cause and Cause(cause), summary, remedy, result=parse_result_line(result))
    endings = {
        "failure": _failed("The job's step failed."),
        "cancelled": _CANCELLED,
        "skipped": Ending(Cause.NOT_STARTED, "The job's step was skipped.", "Check the step's `if`."),
    }
    return endings.get(step or "", Ending())


def _failed(summary: str) -> Ending:
    return Ending(Cause.COMMAND_FAILED, summary, "Read its output in the run's log.")


def _variables(session: Session, run: Run) -> dict[str, str]:
    inherited = {name: value for name, value in session.site.env.variables.items() if name not in _OURS_ALONE}
    return inherited | session.variables(run.claim["slot"], time_of(run.claim), run.items, run.claim["work"])


@contextlib.contextmanager
def _signals_interrupt() -> Iterator[None]:
    """A run that is told to stop ends its work, and is still settled."""
    numbers = [number for number in (signal.SIGTERM, signal.SIGHUP) if signal.getsignal(number) != signal.SIG_IGN]
    before = [signal.signal(number, signal.default_int_handler) for number in numbers]
    try:
        yield
    finally:
        for number, handler in zip(numbers, before, strict=True):
            signal.signal(number, handler)
