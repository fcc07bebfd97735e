"""`when.command`: each line that a command prints is an item."""

from collections.abc import Iterator
from datetime import timedelta

from pydantic import Field

from watchclock.base.errors import CannotLook
from watchclock.base.item import Item
from watchclock.base.schema import Command
from watchclock.base.times import spoken_duration
from watchclock.sources.base import Search, Source
from watchclock.system.executor import KEPT_BYTES, Role

COMMAND_TIMEOUT = timedelta(minutes=5)
MAX_LINE = 4000
_CUT_BY_HEAD = 141  # With pipefail, `... | head` ends so.


class CommandSource(Source):
    kind = "command"

    command: Command = Field(description="Exit 0 means work and 1 none; each output line is an item.")

    def items(self, search: Search) -> Iterator[Item]:
        done = search.executor.shell(Role.SOURCE, self.command, cwd=search.workspace.root, timeout=COMMAND_TIMEOUT)
        if done.code == 1:
            return
        if done.code != 0 and not (done.code == _CUT_BY_HEAD and done.stdout):
            how = f"ran past {spoken_duration(COMMAND_TIMEOUT)}" if done.code is None else f"exited with {done.code}"
            said = f" ({last})" if (last := done.tail(search.site.env.secrets, 1)) else ""
            raise CannotLook(
                f"`when.command` {how}{said}.",
                "Correct the command. It must exit with 0 when there is work, and 1 when there is none.",
            )
        lines = dict.fromkeys(filter(None, (line.strip() for line in done.stdout.removeprefix("\ufeff").splitlines())))
        if done.truncated or any(len(line) > MAX_LINE or "\0" in line for line in lines):
            raise CannotLook(
                f"`when.command` printed over {KEPT_BYTES:,} bytes, a line over {MAX_LINE:,} characters, or a NUL.",
                "Print one short line for each item.",
            )
        yield from (Item(line, text=line) for line in lines)
        if not lines:  # "There is work", and no more: the slot itself is the item.
            yield Item(search.slot)
