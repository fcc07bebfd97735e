"""Starts every program of a user's, and decides its environment, its time and its clean-up."""

import contextlib
import math
import os
import signal
import subprocess
import tempfile
import time
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from datetime import timedelta
from enum import Enum, auto
from pathlib import Path
from typing import IO, TYPE_CHECKING, NamedTuple

from watchclock.base.errors import UsageError
from watchclock.base.secrets import CLAUDE_KEYS, redact
from watchclock.system.environment import Environment
from watchclock.system.held_folders import held_folder
from watchclock.system.processes import MARK, end_marked, signals_deferred

if TYPE_CHECKING:
    from watchclock.system.sandbox.sandbox import Sandbox

KEPT_BYTES = 1024 * 1024
_SECONDS_TO_EXIT = 5
_SECONDS_TO_NOTICE = 0.25  # A signal.


class Role(Enum):
    """What a program is started for."""

    SOURCE = auto()
    AGENT = auto()
    COMMAND = auto()  # A job's `run`.
    CHECK = auto()
    SEND = auto()  # `outbox.send.run`: a command of the base commit, with the job's secrets.


class Finished(NamedTuple):
    code: int | None  # None: its time ran out.
    stdout: str  # The last KEPT_BYTES of each.
    stderr: str
    truncated: bool = False

    def tail(self, secrets: Sequence[str], lines: int = 20) -> str:
        """The end of what it said, which is where programs put the reason. It masks before it cuts."""
        said = redact(f"{self.stdout.rstrip()}\n{self.stderr}".strip(), secrets)
        return "\n".join(said.splitlines()[-lines:])[-2000:]


@dataclass(frozen=True)
class Executor:
    env: Environment
    variables: Mapping[str, str] = field(default_factory=dict)  # WATCHCLOCK_JOB and the rest.
    sandbox: "Sandbox | None" = None

    def shell(
        self, role: Role, command: str, *, cwd: Path, timeout: timedelta | None, stdin: Path | None = None
    ) -> Finished:
        """As on Actions, the first command that fails ends the script, also inside a pipe."""
        argv = ["bash", "--noprofile", "--norc", "-eo", "pipefail", "-c", command]
        return self.run(role, argv, cwd=cwd, timeout=timeout, stdin=stdin)

    def run(
        self,
        role: Role,
        argv: Sequence[str],
        *,
        cwd: Path,
        timeout: timedelta | None,
        stdin: Path | None = None,
        stdout: Path | None = None,
    ) -> Finished:
        with contextlib.ExitStack() as cleanup:
            entry = cleanup.enter_context(self.sandbox.around(cwd)) if self.sandbox and role is Role.CHECK else []
            return _in_own_group([*entry, *argv], cwd, self.environment(role), timeout, stdin, stdout)

    def environment(self, role: Role) -> dict[str, str]:
        """Only the work itself may call Claude. A check runs what the agent wrote, so it must not see the key."""
        hidden = () if role in {Role.AGENT, Role.COMMAND} else CLAUDE_KEYS
        inherited = {name: value for name, value in self.env.inherited.items() if name not in hidden}
        # A job's `run` is its own code, in place of an agent.
        safeguards = self.env.safeguards if self.sandbox and role is not Role.COMMAND else {}
        return {**inherited, **safeguards, **self.variables}


def _in_own_group(
    argv: Sequence[str],
    cwd: Path,
    env: Mapping[str, str],
    timeout: timedelta | None,
    stdin: Path | None,
    stdout: Path | None,
) -> Finished:
    """The program gets a process group of its own, so that all of it ends when its time does."""
    # Files, not pipes: a pipe stays open for as long as any stray child lives, and fills memory.
    with (
        signals_deferred() as signals,
        held_folder() as held,  # If this process is killed, the next tick finds the program by the folder's name.
        stdout.open("w+b") if stdout else tempfile.TemporaryFile() as out,
        tempfile.TemporaryFile() as err,
        (stdin or Path(os.devnull)).open("rb") as source,
    ):
        code, env = None, {**env, MARK: held.name}
        try:
            child = subprocess.Popen(
                argv, cwd=cwd, env=env, stdin=source, stdout=out, stderr=err, start_new_session=True
            )
        except (OSError, ValueError) as error:
            raise UsageError(f"{argv[0]} cannot be started: {error}.", "Install it, or put it on PATH.") from None
        deadline = time.monotonic() + (timeout.total_seconds() if timeout else math.inf)
        try:
            while code is None and not signals and (left := deadline - time.monotonic()) > 0:
                with contextlib.suppress(subprocess.TimeoutExpired):
                    code = child.wait(min(left, _SECONDS_TO_NOTICE))
        finally:
            _end_group(child)
            if code is None:  # It was cut off, and could not end what it had started in other groups.
                end_marked(held.name)
        return Finished(code, _end_of(out), _end_of(err), truncated=out.tell() > KEPT_BYTES)


def _end_group(child: "subprocess.Popen[bytes]") -> None:
    with contextlib.suppress(ProcessLookupError, PermissionError):
        os.killpg(child.pid, signal.SIGTERM)
        with contextlib.suppress(subprocess.TimeoutExpired):
            child.wait(_SECONDS_TO_EXIT)
        os.killpg(child.pid, signal.SIGKILL)
    child.wait()


def _end_of(file: IO[bytes]) -> str:
    file.seek(max(0, file.seek(0, os.SEEK_END) - KEPT_BYTES))
    return file.read().decode(errors="replace")
