"""The package installs outside the checkout, and the locks say what pyproject.toml says. The installs reach PyPI."""

import re
import shutil
import subprocess
import sys
import tomllib
from pathlib import Path

import pytest
from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

import _launcher
from support.checkout import ROOT, copy_checkout, index_settings

PYPROJECT = tomllib.loads((ROOT / "pyproject.toml").read_text(encoding="utf-8"))
RUNTIME = PYPROJECT["project"]["dependencies"]
NOTIFY = RUNTIME + PYPROJECT["project"]["optional-dependencies"]["notify"]
LOCKS = {
    "scripts/requirements.txt": RUNTIME,
    "scripts/requirements-notify.txt": NOTIFY,
    "scripts/requirements-uv.txt": PYPROJECT["dependency-groups"]["installer"],
    "tests/requirements.txt": NOTIFY + PYPROJECT["dependency-groups"]["dev"],
}
PIN = re.compile(r"([a-z0-9-]+)==(\S+)(?: ; [^\n]+)?(?: \\\n    --hash=sha256:[0-9a-f]{64})+\n")


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    """Runs a command far from the checkout, with one download cache for the module."""
    home = tmp_path_factory.mktemp("home")
    settings = index_settings()
    env = {"HOME": str(home), "PATH": f"{Path(sys.executable).parent}:{Path(shutil.which('git')).parent}", **settings}
    if "PIP_INDEX_URL" in settings:
        env.setdefault("UV_DEFAULT_INDEX", settings["PIP_INDEX_URL"])
    return lambda *command, cwd=home: subprocess.check_output(command, cwd=cwd, env=env, text=True)


def wheel_from_the_sdist(run, source):
    run("uv", "build", "--no-build-isolation", "--python", sys.executable, cwd=source)
    return next(source.glob("dist/*.whl"))


def git_url(run, source):
    run("git", "init", "--quiet", cwd=source)
    run("git", "add", ".", cwd=source)
    run("git", "-c", "user.name=test", "-c", "user.email=test@example.com", "commit", "--message=All", cwd=source)
    return f"git+{source.as_uri()}"


def files_under(folder):
    return {path.relative_to(folder): path.read_bytes() for path in folder.rglob("*") if path.is_file()}


@pytest.mark.parametrize("package", [wheel_from_the_sdist, git_url])
def test_it_installs_with_its_templates(run, tmp_path, tmp_path_factory, package):
    source = copy_checkout(tmp_path_factory.mktemp("source"))
    run("uv", "venv", "--python", sys.executable, tmp_path)

    run("uv", "pip", "install", "--python", tmp_path, "-c", ROOT / "scripts/requirements.txt", package(run, source))
    shutil.rmtree(source)

    assert run(tmp_path / "bin/watchclock", "--version").split()[-1] == PYPROJECT["project"]["version"]
    assert "heartbeat" in run(tmp_path / "bin/watchclock", "--help")  # which imports every command
    [templates] = tmp_path.glob("lib/*/site-packages/watchclock/templates")
    assert files_under(templates) == files_under(ROOT / "workflows-templates")
    (tmp_path / "w.yml").write_text("jobs: {a: {steps: [{uses: o/watchclock/actions/alert@v1, with: {titel: x}}]}}")
    with pytest.raises(subprocess.CalledProcessError) as linted:
        run(tmp_path / "bin/watchclock", "lint", tmp_path / "w.yml")
    assert "Did you mean 'title'" in linted.value.output


def pins_in(lock):
    return dict(PIN.findall((ROOT / lock).read_text()))


@pytest.mark.parametrize(("lock", "declared"), LOCKS.items(), ids=LOCKS)
def test_a_lock_pins_what_is_declared_at_the_tested_versions(lock, declared):
    pins = pins_in(lock)

    assert PIN.sub("", (ROOT / lock).read_text()) == "", "A lock holds hashed pins, and no address or path."
    assert pins.items() <= pins_in("tests/requirements.txt").items()
    for requirement in map(Requirement, declared):
        assert pins[canonicalize_name(requirement.name)] in requirement.specifier


FLOORS = {"plain": (_launcher.LIBRARIES, RUNTIME), "notify": (_launcher.NOTIFY_LIBRARIES, NOTIFY)}


@pytest.mark.parametrize(("known", "declared"), FLOORS.values(), ids=FLOORS)
def test_the_launcher_knows_the_declared_libraries(known, declared):
    floors = {Requirement(f"{name}>={'.'.join(map(str, oldest))}") for name, oldest in known.items()}

    assert floors == set(map(Requirement, declared))
