"""`kind: send`: gives a text to a command of the job's, which posts it somewhere else."""

import logging
from collections.abc import Sequence
from dataclasses import replace
from datetime import timedelta

from pydantic import Field

from watchclock.base.errors import PublishError
from watchclock.base.schema import Command
from watchclock.base.times import spoken_duration
from watchclock.outputs.base import FinishedWork
from watchclock.outputs.outbox.folder import VARIABLE
from watchclock.outputs.outbox.kind import FileKeys, OutboxFile, OutboxKeys, Sent, SentKind
from watchclock.system.executor import Finished, Role
from watchclock.system.held_folders import held_folder
from watchclock.system.remotes import fetch_commit
from watchclock.system.workspace import Workspace

log = logging.getLogger(__name__)

TIMEOUT = timedelta(minutes=5)
_REMEDY = (
    "Correct `outbox.send.run`, its secret or the service; a later tick tries again without the work. "
    "The command sees only the files of the commit that the run started from."
)


class SendKeys(OutboxKeys):
    run: Command = Field(description="A shell command that gets the text on its standard input.")


class SendOutput(SentKind[SendKeys, FileKeys]):
    """Messages that a command of yours posts elsewhere."""

    kind = "send"
    job_keys = SendKeys
    file_keys = FileKeys

    def instructions(self, issues: Sequence[int]) -> tuple[str, str]:
        return "sends its text as a message, outside GitHub.", "---\nkind: send\n---\nThe message."

    def validated(self, keys: FileKeys, body: str, issues: Sequence[int]) -> FileKeys:
        if not body:
            raise ValueError("it has no text. Write the message below the front matter.")
        return keys

    def send(self, file: OutboxFile[FileKeys], work: FinishedWork) -> Sent:
        done = run_at_base(work, self.options.run, f"{file.body}\n".encode())
        last = done.tail(work.site.env.secrets, 2)
        said = f" ({last[-300:].rstrip('.')})" if last else ""
        if done.code != 0:
            how = f"ran past {spoken_duration(TIMEOUT)}" if done.code is None else f"exited with {done.code}"
            raise PublishError(f"`outbox.send.run` {how} for {file.name}{said}.", _REMEDY)
        if output := done.tail(work.site.env.secrets):
            log.info("%s", output)
        # Only the command knows whether it posted anything, so its words stand in place of a claim of ours.
        return Sent(f"`outbox.send.run` exited with 0{said}")


def run_at_base(work: FinishedWork, command: str, text: bytes) -> Finished:
    """The command holds the job's secrets, so it must meet no file that the work could have changed."""
    git, origin, base = work.site.git, work.site.origin, work.claimed_base
    if base and origin and not git.commit_of(base):  # A later tick's clone may be shallow.
        fetch_commit(git, origin, base)
    clean = Workspace(git, base, temporary=True, remote=origin)
    with held_folder() as folder:
        (stdin := folder / "message").write_bytes(text)
        try:
            root = clean.root if base else folder
            own = {name: value for name, value in work.executor.variables.items() if name != VARIABLE}
            executor = replace(work.executor, variables=own | {"GITHUB_WORKSPACE": str(root)})
            return executor.shell(Role.SEND, command, cwd=root, timeout=TIMEOUT, stdin=stdin)
        finally:
            clean.close()
