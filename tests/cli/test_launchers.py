"""The launchers in a clone, started by a Python that has nothing installed. The cold builds reach PyPI."""

import ast
import functools
import json
import os
import shutil
import subprocess
import sys
import threading
import venv
from concurrent.futures import ThreadPoolExecutor
from hashlib import sha256
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import pytest

from support.checkout import ROOT, copy_checkout, index_settings

NOTICE = "watchclock: libraries are missing or too old"
COMMANDS = ["run", "gate", "settle", "audit", "heartbeat", "alert", "watch", "report"]
CHECK = ["--expect", "[{file: {path: notes.md}}]", "--json"]


class Machine:
    """A home folder, a repository to work in, and a Python with only the standard library."""

    def __init__(self, folder, clone):
        self.clone = clone
        self.home, self.workspace, self.python = folder / "home", folder / "work", folder / "bare/bin/python"
        venv.create(folder / "bare", symlinks=True)
        (folder / "bare/bin/git").symlink_to(shutil.which("git"))
        self.env = {"HOME": str(self.home), "PATH": str(self.python.parent)}
        subprocess.run(["git", "init", "--quiet", self.workspace], env=self.env, check=True)
        (self.workspace / "notes.md").write_text("Notes\n")

    def launch(self, name, *arguments, python=None, **env):
        command = [python or self.python, self.clone / "scripts" / f"{name}.py", *arguments]
        return subprocess.run(command, cwd=self.workspace, env=self.env | env, capture_output=True, text=True)

    @property
    def environments(self):
        return [path for path in self.home.glob(".cache/watchclock/environments/*") if path.is_dir()]


@pytest.fixture(scope="module")
def clone(tmp_path_factory):
    return copy_checkout(tmp_path_factory.mktemp("a clone 時計"))


@pytest.fixture
def machine(tmp_path, clone):
    return Machine(tmp_path, clone)


@pytest.fixture
def index(tmp_path):
    """An empty package index on loopback: its folder, and its address with a password in it."""
    folder = tmp_path / "index"
    folder.mkdir()
    with ThreadingHTTPServer(("127.0.0.1", 0), functools.partial(SimpleHTTPRequestHandler, directory=folder)) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield folder, f"http://someone:hunter2@127.0.0.1:{server.server_port}/"
        server.shutdown()


def passed(done):
    assert done.returncode == 0, done.stderr
    return json.loads(done.stdout)["status"] == "ok"


def test_racing_launchers_build_once_and_the_result_needs_no_network(machine, index):
    with ThreadPoolExecutor() as pool:
        racers = list(pool.map(lambda _: machine.launch("audit", *CHECK, **index_settings()), range(3)))
    warm = machine.launch("audit", *CHECK, PIP_INDEX_URL=index[1])

    assert all(map(passed, [*racers, warm]))
    [notice] = "".join(racer.stderr for racer in racers).splitlines()
    assert notice.startswith(NOTICE)
    assert warm.stderr == ""
    assert len(machine.environments) == 1
    assert sorted(path.name for path in machine.workspace.iterdir()) == [".git", "notes.md"]
    assert subprocess.run([machine.python, "-I", "-c", "import click"], capture_output=True).returncode == 1


def test_notifications_bring_their_library_and_a_lost_library_is_put_back(machine):
    uv = Path(sys.executable).with_name("uv")
    (machine.python.parent / "uv").symlink_to(uv)
    env = {**index_settings(), "WATCHCLOCK_NOTIFY": "json://127.0.0.1"}
    assert machine.launch("alert", "--help", **env).returncode == 0
    [environment] = machine.environments
    for folder in environment.glob("lib/*/site-packages/apprise*"):
        shutil.rmtree(folder)

    again = machine.launch("alert", "--help", **env)

    assert (again.returncode, again.stderr.count(NOTICE)) == (0, 1)
    assert subprocess.run([environment / "bin/python", "-I", "-c", "import apprise"]).returncode == 0


@pytest.mark.parametrize("name", COMMANDS)
def test_a_python_that_has_the_libraries_installs_nothing(machine, index, name):
    done = machine.launch(name, "--help", python=sys.executable, PIP_INDEX_URL=index[1])

    assert (done.returncode, done.stderr) == (0, "")
    assert done.stdout.startswith(f"Usage: watchclock {name} ")


def test_the_exit_code_is_the_commands(machine):
    assert machine.launch("audit", "--expect", "[{file: {path: absent.md}}]", python=sys.executable).returncode == 1


def test_the_users_files_shadow_nothing_even_in_a_hook(machine):
    for name in ("watchclock", "click", "yaml"):
        (machine.workspace / f"{name}.py").write_text("raise SystemExit('shadowed')\n")

    assert passed(machine.launch("audit", *CHECK, python=sys.executable, PYTHONPATH="."))

    [environment] = machine.environments
    hook = [environment / "bin/python", "-I", "-c", "import click, watchclock; print(watchclock.__file__)"]
    found = subprocess.check_output(hook, cwd=machine.workspace, encoding="utf-8")
    assert Path(found.strip()).is_relative_to(machine.clone)


def test_on_actions_the_environment_lives_in_the_runners_temporary_folder(machine, tmp_path):
    assert passed(machine.launch("audit", *CHECK, python=sys.executable, RUNNER_TEMP=str(tmp_path / "runner")))
    assert machine.environments == []
    assert list(tmp_path.glob("runner/watchclock/environments/*/bin/python"))


DAMAGE = {"the build was cut short": "lib/*/site-packages/watchclock.pth", "its Python is gone": "bin/python"}


@pytest.mark.parametrize("lost", DAMAGE.values(), ids=DAMAGE)
def test_a_broken_environment_is_built_again(machine, lost):
    machine.launch("audit", *CHECK, python=sys.executable)
    next(machine.environments[0].glob(lost)).unlink()

    assert passed(machine.launch("audit", *CHECK, python=sys.executable))


def test_a_library_that_is_too_old_is_not_used(machine, index, tmp_path):
    (tmp_path / "old/pydantic-1.10.4.dist-info").mkdir(parents=True)

    done = machine.launch("audit", python=sys.executable, PYTHONPATH=str(tmp_path / "old"), PIP_INDEX_URL=index[1])

    assert done.stderr.startswith(NOTICE)


def offer_nothing(folder):
    (folder / "uv").mkdir()


def offer_false_wheels(folder):
    offer_nothing(folder)
    version = (ROOT / "scripts/requirements-uv.txt").read_text().split()[0].removeprefix("uv==")
    for system in ("musllinux_1_1", "macosx_11_0"):
        (folder / f"uv/uv-{version}-py3-none-{system}_{os.uname().machine}.whl").write_text("not uv")


BAD_INDEXES = {
    "it does not answer for uv": (lambda folder: None, "cannot fetch uv"),
    "it lacks the pinned version": (offer_nothing, "Put uv on PATH"),
    "its file is not the pinned one": (offer_false_wheels, "does not match its pinned hash"),
}


@pytest.mark.parametrize(("fill", "cause"), BAD_INDEXES.values(), ids=BAD_INDEXES)
def test_a_bad_index_gets_one_line_without_its_password(machine, index, fill, cause):
    folder, url = index
    fill(folder)

    done = machine.launch("heartbeat", PIP_INDEX_URL=url)

    _notice, error = done.stderr.splitlines()
    assert (done.returncode, done.stdout) == (3, "")
    assert cause in error
    assert "hunter2" not in error


def test_uv_uses_pips_index_and_its_failure_is_one_line(machine, index):
    (machine.python.parent / "uv").symlink_to(Path(sys.executable).with_name("uv"))

    done = machine.launch("heartbeat", PIP_INDEX_URL=index[1])

    _notice, error = done.stderr.splitlines()
    assert done.returncode == 3
    assert "uv could not install the libraries" in error


def test_a_cache_that_cannot_be_written_names_the_remedy(machine):
    done = machine.launch("heartbeat", XDG_CACHE_HOME=str(machine.workspace / "notes.md"))

    [error] = done.stderr.splitlines()
    assert done.returncode == 3
    assert "XDG_CACHE_HOME" in error


PRETEND = "import sys; sys.version_info = (3, 9); sys.version = '3.9.18'; sys.path[0] = sys.argv.pop(1); import audit"
NEW_PYTHON = f'#!/bin/sh\nexec "{sys.executable}" "$@"\n'


def launch_as_old(machine, index, **env):
    """Starts `audit` in a Python that says it is 3.9. Nothing but `index` can be reached."""
    command = [sys.executable, "-c", PRETEND, machine.clone / "scripts", *CHECK]
    servers = dict.fromkeys(("PIP_INDEX_URL", "UV_PYTHON_INSTALL_MIRROR"), index[1])
    variables = machine.env | {"PATH": str(tools(machine))} | servers | env
    env = {name: value for name, value in variables.items() if value}
    return subprocess.run(command, cwd=machine.workspace, env=env, capture_output=True, text=True)


def tools(machine):
    """A folder for PATH with git, and no Python."""
    folder = machine.home / "bin"
    if not folder.exists():
        folder.mkdir(parents=True)
        (folder / "git").symlink_to(shutil.which("git"))
    return folder


def program(path, text):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text)
    path.chmod(0o755)


PLACES = {
    "on PATH, by its version": "bin/python3.12",
    "on PATH, as python3": "bin/python3",
    "in the runner's tool cache": "tool cache/Python/3.12.7/x64/bin/python3",
}


@pytest.mark.parametrize("place", PLACES.values(), ids=PLACES)
def test_an_old_python_hands_over_to_a_newer_one_that_works(machine, index, place):
    program(tools(machine) / "python3.11", "#!/bin/sh\necho 'pyenv: python3.11: command not found'; exit 127\n")
    program(machine.home / place, NEW_PYTHON)
    # The old Python's libraries must not count.
    (machine.home / "old/pydantic-1.10.4.dist-info").mkdir(parents=True)
    env = {"RUNNER_TOOL_CACHE": str(machine.home / "tool cache"), "PYTHONPATH": str(machine.home / "old")}

    done = launch_as_old(machine, index, **env)

    assert passed(done)
    assert done.stderr == ""


def offer_python(folder):
    """Publishes a tiny stand-in for a Python build, and returns the list of downloads from which uv learns of it."""
    root = folder / "build/python"
    for name in ("python3", "python3.13"):
        program(root / "bin" / name, NEW_PYTHON)
    program(root / "lib/python3.13/_sysconfigdata__any.py", "# system configuration\nbuild_time_vars = {}\n")
    archive = Path(shutil.make_archive(folder / "python", "gztar", root.parent))
    system, libc = ("darwin", "none") if sys.platform == "darwin" else ("linux", "gnu")
    family = os.uname().machine.replace("arm64", "aarch64")
    build = {"name": "cpython", "major": 3, "minor": 13, "patch": 0, "os": system, "libc": libc}
    details = {"arch": {"family": family}, "url": archive.as_uri(), "sha256": sha256(archive.read_bytes()).hexdigest()}
    (folder / "downloads.json").write_text(json.dumps({f"cpython-3.13.0-{system}-{family}-{libc}": build | details}))
    return str(folder / "downloads.json")


def test_with_no_newer_python_uv_fetches_one_once(machine, index):
    (tools(machine) / "uv").symlink_to(Path(sys.executable).with_name("uv"))
    downloads = {"UV_PYTHON_DOWNLOADS_JSON_URL": offer_python(index[0]), "UV_PYTHON_INSTALL_MIRROR": ""}

    first = launch_as_old(machine, index, **downloads)
    (tools(machine) / "uv").unlink()
    second = launch_as_old(machine, index)

    assert passed(first) and passed(second)
    assert "installed Python 3.13" in first.stderr
    assert second.stderr == ""
    assert not (machine.home / ".local/bin").exists()


@pytest.mark.parametrize(("has_uv", "cause"), [(False, "cannot fetch uv"), (True, "404")])
def test_an_old_python_is_told_so(machine, index, has_uv, cause):
    if has_uv:
        (tools(machine) / "uv").symlink_to(Path(sys.executable).with_name("uv"))

    done = launch_as_old(machine, index)

    [error] = done.stderr.splitlines()
    assert done.returncode == 2
    assert "needs Python 3.11 or newer, not 3.9.18" in error
    assert cause in error
    assert "actions/setup-python" in error
    assert "hunter2" not in error


@pytest.mark.parametrize("name", ["_launcher", "_newer_python", "_uv", "_cannot_start", "_alert_subject"])
def test_what_an_old_python_imports_has_no_newer_syntax_or_annotations(name):
    tree = ast.parse((ROOT / f"scripts/{name}.py").read_bytes(), feature_version=(3, 6))
    annotations = [getattr(node, field, None) for node in ast.walk(tree) for field in ("annotation", "returns")]
    assert [ast.unparse(node) for node in annotations if isinstance(node, ast.Subscript | ast.BinOp)] == []


def test_settle_starts_under_the_gates_python_whatever_comes_first_on_path(machine, index, tmp_path):
    runner = {"RUNNER_TEMP": str(tmp_path / "runner"), "PIP_INDEX_URL": index[1]}
    machine.launch("gate", "--help", python=sys.executable, **runner)
    done = machine.launch("settle", "--help", **runner)  # This Python has no libraries, and the index has none.
    assert (done.returncode, done.stderr) == (0, "")
