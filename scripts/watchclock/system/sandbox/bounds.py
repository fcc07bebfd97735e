"""What a job lets its sandbox see and do. It is fixed before Claude Code starts, so a repository cannot change it."""

import json
import os
import tempfile
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, field
from pathlib import Path

from watchclock.base.errors import CannotLook, UsageError
from watchclock.base.sandbox_view import is_under
from watchclock.base.words import shown
from watchclock.system.environment import Environment

# The system looks for programs and libraries along these.
SEARCH_PATHS = ("PATH", "LD_LIBRARY_PATH", "PYTHONPATH", "NODE_PATH")
_RUNNER_FILES = ("GITHUB_ENV", "GITHUB_PATH", "GITHUB_OUTPUT", "GITHUB_EVENT_PATH")
_HOSTED_RUNNER = ("/opt/hca", "/opt/runner", "/opt/actions-runner")
# Claude Code, git and Python load these by themselves, outside the sandbox.
_RUN_FROM_HOME = (".claude", ".config/git", ".gitconfig", ".local/lib", ".local/share/claude")


class SandboxOff(CannotLook):
    """The sandbox cannot start, or did not hold."""


@dataclass(frozen=True)
class Bounds:
    root: str  # The workspace.
    home: str = ""
    private: Sequence[str] = ()  # Folders that hold credentials, or our own files.
    write: Sequence[str] = ()
    names: Sequence[str] = ()  # More variables to pass in.
    domains: Sequence[str] = ()
    protect: Sequence[str] = ()  # Patterns in the workspace.
    read: Sequence[str] = ()  # More paths to show.
    run_outside: Sequence[str] = ()  # Words of commands that run outside. A file that one of them names is read-only.
    masked: Sequence[str] = ()  # Files in the workspace that hold credentials.
    let_in: Sequence[str] = ()  # Paths in the workspace that are never masked.
    for_agent: bool = False  # Its first command comes before any work, so what is new by then is not the work's.
    variables: Mapping[str, str] = field(default_factory=dict, repr=False)  # Set inside, whatever the environment has.
    fixed: Mapping[str, str] = field(default_factory=dict, repr=False)  # In place of the environment's values.

    @property
    def masked_names(self) -> list[str]:
        return [os.path.relpath(path, self.root) for path in self.masked]

    @property
    def writable(self) -> list[str]:
        return [self.root, *self.write]

    def can_write(self, path: str) -> bool:
        """A relative path counts, since most programs are started in the workspace."""
        spellings = (os.path.normpath(path), os.path.realpath(path))
        return not os.path.isabs(path) or any(is_under(spelling, self.writable) for spelling in spellings)

    def safe_search_paths(self, variables: Mapping[str, str]) -> dict[str, str]:
        """Each search path that has a folder which the agent can write, without those folders."""
        folders = {name: variables[name].split(os.pathsep) for name in SEARCH_PATHS if variables.get(name)}
        safe = {name: [folder for folder in listed if not self.can_write(folder)] for name, listed in folders.items()}
        return {name: os.pathsep.join(safe[name]) for name in folders if safe[name] != folders[name]}

    def to_json(self) -> str:
        return json.dumps(asdict(self))

    @classmethod
    def read_from(cls, path: str) -> "Bounds":
        return cls(**json.loads(Path(path).read_bytes()))


def home_of(env: Environment) -> str:
    return os.path.realpath(env.get("HOME") or Path.home())


def own_cache(env: Environment) -> str:
    """Where watchclock installs its libraries and the proxy."""
    return os.path.join(env.get("RUNNER_TEMP") or env.get("XDG_CACHE_HOME") or f"{home_of(env)}/.cache", "watchclock")


def private_folders(env: Environment) -> list[str]:
    places = [home_of(env), tempfile.gettempdir(), env.get("RUNNER_TEMP"), env.get("CLAUDE_CONFIG_DIR")]
    places += [os.path.dirname(file) for name in _RUNNER_FILES if (file := env.get(name))]
    above = Path(env.get("RUNNER_TEMP") or "/").parents
    places += [str(folder) for folder in above if os.path.exists(folder / ".runner")]
    return sorted({os.path.realpath(place) for place in (*places, *_HOSTED_RUNNER) if place} - {"/"})


def write_folders(typed: Sequence[str], root: str, env: Environment) -> list[str]:
    """The places that `sandbox.write` adds."""
    places = set()
    loaded = (os.path.realpath(os.path.join(home_of(env), name)) for name in _RUN_FROM_HOME)
    closed = (root, *private_folders(env), *loaded, "/proc")
    for text in typed:
        place = os.path.realpath(os.path.join(root, home_of(env) + text[1:] if text.split("/")[0] == "~" else text))
        if is_under(place, [root]):
            continue
        if held := [folder for folder in closed if is_under(folder, [place])]:
            raise UsageError(
                f"sandbox.write: {shown(text)} would open all of {held[0]} to the agent.",
                "Name a smaller folder, like ~/.cache/pip. The sandbox has a /tmp and a home folder of its own.",
            )
        places.add(place)
    return sorted(place for place in places if not is_under(place, places - {place}))
