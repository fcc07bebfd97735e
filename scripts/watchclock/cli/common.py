"""What every command shares: --json, --now and -C, and the one place where errors become exit codes."""

import functools
import logging
import os
import sys
from collections.abc import Callable
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

import click

from watchclock.base.errors import CannotLook, WatchclockError
from watchclock.base.times import parse_duration, parse_time
from watchclock.cli.output import Printer
from watchclock.system.environment import Environment
from watchclock.system.processes import signals_interrupt
from watchclock.system.site import Site


class Parsed(click.ParamType):  # type: ignore[type-arg]
    """A flag's value, read by one of our parsers."""

    def __init__(self, name: str, parse: Callable[[str], Any]) -> None:
        self.name = name
        self.parse = parse

    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> Any:
        try:
            return self.parse(value) if isinstance(value, str) else value
        except ValueError as error:
            self.fail(str(error), param, ctx)


TIME = Parsed("time", lambda text: parse_time(text).astimezone(UTC))
DURATION = Parsed("duration", parse_duration)


def standard(function: Callable[..., int]) -> Callable[..., None]:
    """Calls `function(site, output, **its_own_options)` and exits with what it returns. Goes right above the def."""

    @click.option("--json", "as_json", is_flag=True, help="Print one JSON object.")
    @click.option("--now", type=TIME, help="Act as if it were this time.")
    @click.option(
        "-C", "directory", type=click.Path(exists=True, file_okay=False, path_type=Path), default=".", metavar="DIR",
        help="Run in this folder.",
    )  # fmt: skip
    @functools.wraps(function)
    def command(*, as_json: bool, now: datetime | None, directory: Path, **options: Any) -> None:
        env = Environment(dict(os.environ))
        # Others' plugins have no business with a job's keys, and looking for them reads every installed package.
        os.environ["PYDANTIC_DISABLE_PLUGINS"] = "__all__"
        site = Site(directory.resolve(), env, lambda: now or datetime.now(UTC).replace(microsecond=0))
        output = Printer(env, as_json=as_json)
        logging.getLogger("watchclock").handlers = [output.log_handler()]
        logging.getLogger("watchclock").setLevel(logging.INFO)
        try:
            with signals_interrupt():
                code = function(site, output, **options)
        except WatchclockError as error:
            code = output.error(error)
        except BrokenPipeError:
            raise
        except OSError as error:
            code = output.error(CannotLook(f"{error}.", "Check that path's permissions, and the free disk space."))
        sys.exit(code)

    return command
