"""One sandbox, from its start to what it leaves behind."""

import contextlib
import json
import logging
import os
import re
import shutil
import subprocess
import tempfile
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from watchclock.base.words import shown
from watchclock.system.environment import Environment
from watchclock.system.git import Git
from watchclock.system.own_python import python_command
from watchclock.system.sandbox.bounds import Bounds, SandboxOff, home_of, private_folders, write_folders
from watchclock.system.sandbox.files import SandboxFiles
from watchclock.system.sandbox.links import remove_links_out
from watchclock.system.sandbox.programs import find_programs
from watchclock.system.sandbox.toolchains import credentials_in_workspace

log = logging.getLogger(__name__)

_SECONDS = 120
_REMEDY = "Remove the cause, or run the job on another machine. The agent's commands never run without the sandbox."
_RUN_VALUES = (
    "JOB", "SLOT", "DATE", "ITEM", "ITEMS", "ITEM_TEXT", "ANSWER", "REPOSITORY", "WORK", "TIMEZONE", "OUTBOX",
)  # fmt: skip
_MOST_HOSTS = 10
_HOST = re.compile(r"[\w.:-]{1,253}", re.ASCII)
# Each line prints its name if the promise is broken.
_SELF_TEST = """
test -e "$1" && echo "watchclock's own files can be read"
test -w .github && echo "a protected folder can be written"
test -n "$WATCHCLOCK_CANARY" && echo "any variable can be read"
test "$PPID" = 1 || echo "other processes can be seen"
test "$(readlink /proc/self/ns/net)" = "$2" && echo "the network is open"
echo held
"""


@dataclass(frozen=True)
class Sandbox:
    bounds: Bounds
    folder: Path  # It need not exist yet.
    env: Environment

    @property
    def files(self) -> SandboxFiles:
        return SandboxFiles(str(self.folder))

    @property
    def entry(self) -> list[str]:
        return python_command("watchclock.system.sandbox.enter", str(self.folder))

    @property
    def present_bounds(self) -> Bounds:
        """With the credentials that its first command found."""
        layout = Path(self.files.layout)
        late = json.loads(layout.read_bytes())["masked_late"] if layout.exists() else []
        return replace(self.bounds, masked=[*self.bounds.masked, *late])

    def start(self, *, lay_out_now: bool) -> bool:
        """Whether it holds. If not, `fault` says why.

        Its first command lays it out, and so sees what earlier steps and a job's `run` have done. `lay_out_now` is for
        a workspace that an agent's files will reach before that.
        """
        try:
            self.create()
            self.prove()
        except SandboxOff as error:
            self.files.note_fault(error.fault, error.remedy)
        if lay_out_now and not self.fault():
            self.ask("true")
        return self.fault() is None

    def create(self) -> None:
        """Raises SandboxOff."""
        self.folder.mkdir(mode=0o700, exist_ok=True)
        if not os.path.exists(self.files.bounds):  # A launch writes them, with what it adds.
            Path(self.files.bounds).write_text(self.bounds.to_json())
        if not os.path.exists(self.files.programs):
            Path(self.files.programs).write_text(json.dumps(find_programs(self.bounds, self.env)))

    def prove(self) -> None:
        """Starts a sandbox like this one, and tries its walls from inside. Raises SandboxOff."""
        with self._another(
            replace(self.bounds, fixed={**self.bounds.fixed, "GITHUB_PATH": "", "GITHUB_ENV": ""})
        ) as trial:
            done = trial.ask(_SELF_TEST, trial.files.bounds, str(Path("/proc/self/ns/net").readlink()))
            if (fault := trial.fault()) and not done.stderr.startswith(b"bwrap:"):
                raise fault
            if done.stdout != b"held\n":
                said = (done.stdout.replace(b"held\n", b"").replace(b"\n", b"; ") + done.stderr).decode(
                    errors="replace"
                )
                reason = " ".join(said.partition("watchclock: the command")[0].split())[:500]
                raise SandboxOff(f"The sandbox failed its test: {reason or 'it gave no answer'}", _REMEDY)

    @contextlib.contextmanager
    def around(self, cwd: Path) -> Iterator[list[str]]:
        """What to put before a program, to run it in the sandbox. Another work tree gets a sandbox of its own."""
        root = str(cwd.resolve())
        if fault := self.fault():
            raise fault
        with contextlib.ExitStack() as cleanup:
            sandbox = self
            if root != self.bounds.root or not os.path.exists(self.files.bounds):
                # Its ignored files are links into the workspace.
                borrowed = [] if root == self.bounds.root else _link_targets(cwd, self.present_bounds)
                sandbox = cleanup.enter_context(
                    self._another(replace(self.bounds, root=root, read=borrowed, masked=()))
                )
            yield [*sandbox.entry, "--"]
            sandbox.remove_links_out()
            if fault := sandbox.fault():
                raise fault

    @contextlib.contextmanager
    def _another(self, bounds: Bounds) -> Iterator["Sandbox"]:
        other = Sandbox(bounds, Path(tempfile.mkdtemp(prefix="watchclock-sandbox-")).resolve(), self.env)
        try:
            if os.path.exists(self.files.programs):
                shutil.copyfile(self.files.programs, other.files.programs)
            other.create()
            yield other
        finally:
            remove_sandbox(other.folder)

    def ask(self, script: str, *words: str) -> "subprocess.CompletedProcess[bytes]":
        argv = [*self.entry, "--", "bash", "-c", script, "bash", *words]
        variables = {
            **self.env.inherited,
            **self.bounds.safe_search_paths(self.env.inherited),
            "WATCHCLOCK_CANARY": "1",
        }
        try:
            return subprocess.run(
                argv, cwd=self.bounds.root, env=variables, input=b"", capture_output=True, timeout=_SECONDS, check=False
            )
        except subprocess.TimeoutExpired:
            return subprocess.CompletedProcess(argv, 1, b"", b"")

    def remove_links_out(self) -> None:
        if removed := remove_links_out(self.files):
            log.warning("Links that led out of the sandbox were removed: %s.", ", ".join(map(shown, removed[:5])))

    def fault(self) -> SandboxOff | None:
        noted = Path(self.files.fault)
        if not noted.exists():
            return None
        fault, _, remedy = noted.read_text("utf-8").partition("\n")[0].partition("\t")
        return SandboxOff(fault, remedy or _REMEDY)

    def refused_hosts(self) -> list[str]:
        if not os.path.exists(self.files.refused):
            return []
        with Path(self.files.refused).open(encoding="utf-8", errors="replace") as file:
            return list(dict.fromkeys(filter(_HOST.fullmatch, file.read(100_000).split())))[:_MOST_HOSTS]


def bounds_of(git: Git, *, write: Sequence[str] = (), names: Sequence[str] = (), domains: Sequence[str] = ()) -> Bounds:
    env, root = git.env, os.path.realpath(git.root)
    token = env.agent_token
    bounds = Bounds(
        root,
        home_of(env),
        private_folders(env),
        write_folders(write, root, env),
        names=[*names, *(f"WATCHCLOCK_{name}" for name in _RUN_VALUES)],
        domains=domains,
        let_in=[os.path.normpath(os.path.join(root, path)) for path in write],
        variables={"GH_TOKEN": token} if token else {},
    )
    safe_paths = bounds.safe_search_paths(env.variables)
    masked = credentials_in_workspace(git.with_variables(**safe_paths), bounds)
    # Claude Code gets the safe search paths, and its commands get the job's own back.
    fixed = {name: env.variables[name] for name in safe_paths}
    return replace(bounds, masked=masked, fixed=fixed)


def remove_sandbox(folder: Path) -> None:
    with contextlib.suppress(OSError):
        for made in json.loads(Path(SandboxFiles(str(folder)).layout).read_bytes())["made"]:
            with contextlib.suppress(OSError):
                os.rmdir(made)
    for parent, names, _ in os.walk(folder):  # Go, for one, leaves read-only folders.
        for path in (Path(parent, name) for name in names):
            if not path.is_symlink():
                path.chmod(0o700)
    shutil.rmtree(folder, ignore_errors=True)


def _link_targets(work_tree: Path, bounds: Bounds) -> Sequence[str]:
    """Only links that lead to their own name in the workspace count: the agent's patch can add any other."""
    targets = []
    for parent, folders, names in os.walk(work_tree):
        for link in (Path(parent, name) for name in (*folders, *names)):
            original = str(bounds.root / link.relative_to(work_tree))
            if link.is_symlink() and str(link.readlink()) == original == os.path.realpath(original):
                targets.append(original)
    return [target for target in targets if target not in bounds.masked]
