"""The files with which cron, launchd or systemd starts a job. Nothing here installs them."""

import itertools
import plistlib
import shlex
import shutil
import sys
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path

from cronsim import CronSim

from watchclock.base.errors import UsageError
from watchclock.base.words import shown
from watchclock.job.config import JOBS_FOLDER
from watchclock.job.crons import crons_for
from watchclock.job.slots import Schedule
from watchclock.system.environment import Environment

FOLDER = f"{JOBS_FOLDER}/local"

_PROGRAMS = ("claude", "git", "gh", "node", "python3")
_SYSTEM_PATH = ("/usr/local/bin", "/usr/bin", "/bin")
_WEEKDAYS = ("Sun", "Mon", "Tue", "Wed", "Thu", "Fri", "Sat")


@dataclass(frozen=True)
class LocalCommand:
    name: str
    schedule: Schedule
    root: Path
    command: tuple[str, ...]
    variables: dict[str, str]


@dataclass(frozen=True)
class Scheduled:
    files: dict[str, str]
    crons: tuple[str, ...]
    install: str
    secrets_go: str  # Never in these files, which lie in the repository.

    @property
    def telling(self) -> str:
        """The first thing to do. An issue would not do: GitHub notifies nobody of what their own token did."""
        return (
            "Set up notifications, or a failure is only written to a log. Install watchclock[notify], and set "
            f"WATCHCLOCK_NOTIFY to an Apprise URL (mail, Slack, Discord and more) {self.secrets_go}. "
            "Try the URL: apprise -b test URL"
        )


def launch_for(name: str, schedule: Schedule, root: Path, env: Environment) -> LocalCommand:
    """A scheduler starts with next to no PATH, so the programs are looked up now."""
    path = env.get("PATH") or ""
    used = {Path(found).parent for program in _PROGRAMS if (found := shutil.which(program, path=path))}
    folders = [str(Path(folder).absolute()) for folder in path.split(":") if Path(folder) in used]
    variables = {"PATH": ":".join(dict.fromkeys([*folders, *_SYSTEM_PATH]))}
    if python_path := env.get("PYTHONPATH"):
        variables["PYTHONPATH"] = ":".join(str(Path(each).absolute()) for each in python_path.split(":"))
    command = (sys.executable, "-m", "watchclock", "run", name, "-C", str(root))
    for text in (*command, *variables.values()):
        if min(text) < " " or "\\%" in text:
            raise UsageError(f"A scheduler's file cannot hold the path {shown(text)}.", "Rename that folder.")
    return LocalCommand(name, schedule, root, command, variables)


def _cron(launch: LocalCommand) -> Scheduled:
    crons = crons_for(launch.schedule, clock=None)
    variables = " ".join(f"{name}={shlex.quote(value)}" for name, value in launch.variables.items())
    command = f'{variables} {shlex.join(launch.command)} >> "$HOME/watchclock-{launch.name}.log" 2>&1'
    escaped = command.replace("%", r"\%")  # cron ends the command at a bare %.
    path = f"{FOLDER}/{launch.name}.crontab"
    text = "# In this machine's time zone.\n" + "".join(f"{cron} {escaped}\n" for cron in crons)
    install = f"(crontab -l; cat {shlex.quote(str(launch.root / path))}) | crontab -"
    return Scheduled({path: text}, crons, install, "as a line NAME=value at the top of `crontab -e`")


def _launchd(launch: LocalCommand) -> Scheduled:
    crons = crons_for(launch.schedule, clock=None)
    label = f"watchclock.{launch.name}"
    log = str(Path.home() / "Library" / "Logs" / f"{label}.log")
    agent = {
        "Label": label,
        "ProgramArguments": launch.command,
        "EnvironmentVariables": launch.variables,
        "StartCalendarInterval": [interval for cron in crons for interval in _intervals(cron)],
        "StandardOutPath": log,
        "StandardErrorPath": log,
    }
    path = f"{FOLDER}/{label}.plist"
    install = (
        f"cp {shlex.quote(str(launch.root / path))} ~/Library/LaunchAgents/"
        f" && launchctl bootstrap gui/$(id -u) ~/Library/LaunchAgents/{label}.plist"
    )
    place = f"under EnvironmentVariables in ~/Library/LaunchAgents/{label}.plist, before it is loaded"
    return Scheduled({path: plistlib.dumps(agent, sort_keys=False).decode()}, crons, install, place)


def _systemd(launch: LocalCommand) -> Scheduled:
    crons = crons_for(launch.schedule)
    unit = f"watchclock-{launch.name}"
    heading = ["[Unit]", f"Description=watchclock job {launch.name}", ""]
    service = [
        *heading,
        "[Service]",
        "Type=oneshot",
        *(f"Environment={_unit_word(f'{name}={value}')}" for name, value in launch.variables.items()),
        "ExecStart=" + " ".join(_unit_word(word).replace("$", "$$") for word in launch.command),
    ]
    timer = [
        *heading,
        "[Timer]",
        *map(_on_calendar, crons),
        "Persistent=true",
        "",
        "[Install]",
        "WantedBy=timers.target",
    ]
    files = {f"{FOLDER}/{unit}.service": "\n".join(service) + "\n", f"{FOLDER}/{unit}.timer": "\n".join(timer) + "\n"}
    service_path, timer_path = (shlex.quote(str(launch.root / path)) for path in files)
    install = f"systemctl --user link {service_path} && systemctl --user enable --now {timer_path}"
    place = f"as Environment=NAME=value under [Service] in `systemctl --user edit {unit}.service`, once it is installed"
    return Scheduled(files, crons, install, place)


SCHEDULERS: dict[str, Callable[[LocalCommand], Scheduled]] = {"cron": _cron, "launchd": _launchd, "systemd": _systemd}


def _values(cron: str) -> dict[str, list[int]]:
    """The numbers in each field that is not `*`."""
    parsed = CronSim(cron, datetime(2000, 1, 1, tzinfo=UTC))
    fields: dict[str, Iterable[object]] = {
        "Minute": parsed.minutes,
        "Hour": parsed.hours,
        "Day": parsed.days,
        "Month": parsed.months,
        "Weekday": parsed.weekdays,
    }
    return {
        name: sorted(value for value in values if isinstance(value, int))
        for (name, values), typed in zip(fields.items(), cron.split(), strict=True)
        if typed != "*"
    }


def _intervals(cron: str) -> Iterator[dict[str, int]]:
    """launchd takes one number to a field."""
    values = _values(cron)
    return (dict(zip(values, numbers, strict=True)) for numbers in itertools.product(*values.values()))


def _on_calendar(cron: str) -> str:
    values = _values(cron)
    month, day, hour, minute = (
        ",".join(f"{number:02}" for number in values.get(name, ())) or "*"
        for name in ("Month", "Day", "Hour", "Minute")
    )
    weekdays = ",".join(_WEEKDAYS[number] for number in values.get("Weekday", ()))
    return "OnCalendar=" + f"{weekdays} *-{month}-{day} {hour}:{minute}:00 UTC".lstrip()


def _unit_word(text: str) -> str:
    return '"' + text.replace("\\", "\\\\").replace('"', '\\"').replace("%", "%%") + '"'
