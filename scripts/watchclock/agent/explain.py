"""Reads how a run ended, from its log or else from its transcript."""

import contextlib
import json
from collections.abc import Iterator, Mapping
from dataclasses import replace
from pathlib import Path

from watchclock.agent.launched import Launched
from watchclock.agent.log_ending import INTERRUPTED, NEVER_STARTED, ending_of
from watchclock.agent.log_messages import messages
from watchclock.agent.log_session import ClaudeSession, last_session
from watchclock.agent.run_files import RunFiles, config_folder
from watchclock.base.ending import Ending
from watchclock.base.errors import UsageError
from watchclock.base.outcomes import FREE, Cause

_GUARD_OFF = Ending(
    Cause.GUARD_OFF,
    "The agent ran without watchclock's hooks, so the guard did not check its calls.",
    "Start Claude Code with the gate's `claude_args`, and look for a wrongly typed value in `settings`, "
    "or for managed settings that turn hooks off.",
)


def explain_file(path: Path) -> Ending:
    return ending_of(_read_session(path), {})


def read_ending(folder: Path, log: Path | None, *, step: str | None, variables: Mapping[str, str]) -> Ending:
    """How the launch in `folder` ended. `step` is success, failure, cancelled, skipped, timeout, or None if unknown."""
    files = RunFiles(folder)
    session = next(_sessions(files, log, variables), None)
    cut_off = step in {"cancelled", "timeout"}
    if session is None:
        if cut_off or (step is not None and files.proof.exists()):
            return INTERRUPTED
        return Ending() if step is None else NEVER_STARTED
    ending = ending_of(session, variables, Launched.read(files))
    if ending.turns and not files.proof.exists():
        return _because(ending, _GUARD_OFF)
    if cut_off and ending.cause not in FREE:
        return _because(ending, INTERRUPTED)
    return ending


def _because(ending: Ending, reason: Ending) -> Ending:
    return replace(ending, cause=reason.cause, summary=reason.summary, remedy=reason.remedy, retry_at=None)


def _read_session(path: Path) -> ClaudeSession | None:
    try:
        # A log that was cut short can end inside a character.
        with path.open(encoding="utf-8-sig", errors="replace", newline="\n") as file:
            return last_session(messages(file.read))
    except OSError as error:
        raise UsageError(f"{path} cannot be read ({error.strerror}).", "Check the path.") from None
    except ValueError as error:
        raise UsageError(
            f"{path} is not a log of Claude Code: {error}.",
            "Give it claude-code-action's execution file, the output of --output-format stream-json or json, "
            "or a transcript.",
        ) from None


def _sessions(files: RunFiles, log: Path | None, variables: Mapping[str, str]) -> Iterator[ClaudeSession]:
    """This launch's session, from the best source first. The action can hand back the file of an earlier call."""
    launched = files.session_id.exists()
    ours = files.session_id.read_text(encoding="utf-8") if launched else ""
    since = files.session_id.stat().st_mtime_ns if launched else 0
    for path in _logs(files, log, ours, variables):
        try:
            session = _read_session(path)
        except UsageError:
            continue
        if session and (session.id == ours or path.stat().st_mtime_ns >= since):
            yield session


def _logs(files: RunFiles, log: Path | None, session_id: str, variables: Mapping[str, str]) -> Iterator[Path]:
    if log:
        yield log
    with contextlib.suppress(OSError, ValueError, LookupError, TypeError):
        yield Path(json.loads(files.proof.read_bytes())["transcript_path"])
    if session_id:
        yield from config_folder(variables).glob(f"projects/*/{session_id}.jsonl")
