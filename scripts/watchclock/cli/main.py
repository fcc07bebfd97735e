"""The `watchclock` command. Each subcommand is a module that is imported only when it is used."""

import atexit
import gc
import importlib
import io
import sys

import click

from watchclock import __version__

COMMANDS = (
    "run", "gate", "work", "settle", "audit", "heartbeat", "watch", "alert", "explain", "guard", "table", "status",
    "report", "show", "retry", "pause", "resume", "init", "lint", "doctor",
)  # fmt: skip


class _Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in COMMANDS:
            return None
        command: click.Command = importlib.import_module(f"watchclock.cli.{cmd_name}").command
        return command


@click.group(cls=_Commands, context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 120})
@click.version_option(__version__, prog_name="watchclock")
def watchclock() -> None:
    """Run Claude Code with nobody watching, and prove that the work was done.

    Exit codes: 0 ok, waiting or skipped; 1 failed or stopped; 2 wrong usage or configuration; 3 could not look.
    """


def main(args: list[str] | None = None) -> None:
    # Nearly all that a command allocates lives until it ends, so looking for garbage often, or at exit, is wasted time.
    gc.set_threshold(200_000)
    atexit.register(gc.freeze)
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):  # cron gives no locale.
            stream.reconfigure(encoding="utf-8", errors="backslashreplace")
    watchclock(args, prog_name="watchclock")
