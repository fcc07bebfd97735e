"""Every released command, flag, action input and output, key and name is still there."""

import subprocess
import sys
import tomllib

import pytest
import yaml

from promises import declared
from promises.released import broken, frozen, newly_required
from support.project import ROOT

SURFACES = {"command-line": declared.command_line, "actions": declared.actions, "keys": declared.keys}
NAMES = frozen("names")


@pytest.mark.parametrize("name", SURFACES)
def test_nothing_released_is_gone_or_changed(name):
    promised = {key: set(facts) - {"required"} for key, facts in frozen(name).items()}  # It may become optional.
    assert broken(promised, SURFACES[name]()) == []


@pytest.mark.parametrize("name", SURFACES)
def test_nothing_new_is_required(name):
    assert newly_required(frozen(name), SURFACES[name]()) == []


def test_lint_knows_every_released_rule(project):
    flags = [f"--ignore={rule}" for rule in NAMES["lint rules"]]
    assert project.watchclock("lint", *flags).code == 0
    assert project.watchclock("lint", *flags, "--ignore=no-such-rule").code == 2


@pytest.mark.parametrize("command", NAMES["launchers"])
def test_a_launcher_starts_its_command(command, tmp_path_factory):
    env = {"XDG_CACHE_HOME": str(tmp_path_factory.getbasetemp() / "launcher-cache")}
    script = ROOT / "scripts" / f"{command}.py"
    done = subprocess.run([sys.executable, script, "--help"], env=env, capture_output=True, text=True)
    assert done.stdout.startswith(f"Usage: watchclock {command} "), done.stderr


def test_the_pre_commit_hook_keeps_its_id():
    hooks = yaml.safe_load((ROOT / ".pre-commit-hooks.yaml").read_bytes())
    assert set(NAMES["pre-commit hooks"]) <= {hook["id"] for hook in hooks}


def test_the_package_keeps_its_command_and_extras():
    package = tomllib.loads((ROOT / "pyproject.toml").read_text(encoding="utf-8"))["project"]
    assert set(NAMES["programs"]) <= set(package["scripts"])
    assert set(NAMES["extras"]) <= set(package["optional-dependencies"])
