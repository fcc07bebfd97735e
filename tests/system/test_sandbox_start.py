"""The sandbox starts and holds, or says what is missing. It changes a machine only where GitHub hosts it."""

import shutil
import sys
import tempfile
from pathlib import Path

import pytest

from support.sandbox import program, sandbox_runtime
from watchclock.base.errors import WatchclockError
from watchclock.base.finding import Finding, Status
from watchclock.system.environment import Environment
from watchclock.system.git import Git
from watchclock.system.sandbox.bounds import Bounds
from watchclock.system.sandbox.sandbox import Sandbox, bounds_of
from watchclock.system.sandbox.variables import variables_inside

HOSTED = {"GITHUB_ACTIONS": "true", "RUNNER_ENVIRONMENT": "github-hosted"}
BWRAP = shutil.which("bwrap")


@pytest.fixture
def programs(project):
    """The only folder on PATH. Its `sudo` is a script that takes notes, so nothing here can change this machine."""
    folder = project.directory / "programs"
    program(folder / "sudo", f'echo "$*" >> {project.directory}/sudo.log; . {project.directory}/as-root')
    (project.directory / "as-root").write_text("")
    for name in ("git", "bash", "grep", "readlink"):
        (folder / name).symlink_to(shutil.which(name))
    project.env["PATH"] = str(folder)
    return folder


def check(project, variables=None, **bounds):
    git = Git(project.path, Environment(project.env | (variables or {})))
    try:
        with tempfile.TemporaryDirectory() as folder:
            Sandbox(bounds_of(git, **bounds), Path(folder), git.env).prove()
    except WatchclockError as error:
        return Finding("sandbox", Status.FAILED, error.fault, remedy=error.remedy)
    return Finding("sandbox", Status.OK, "The sandbox starts, and holds.")


def asked_of_sudo(project):
    log = project.directory / "sudo.log"
    return log.read_text().splitlines() if log.exists() else []


def test_it_holds_and_leaves_the_work_tree_as_it_was(project):
    before = sorted(project.path.iterdir())
    finding = check(project, {"PATH": f"{project.env['PATH']}:{sandbox_runtime()}"}, domains=["example.invalid"])
    assert (finding.check, finding.status) == ("sandbox", Status.OK), finding
    assert sorted(project.path.iterdir()) == before


@pytest.mark.parametrize("machine", [{}, HOSTED | {"RUNNER_ENVIRONMENT": "self-hosted"}], ids=["own", "self-hosted"])
def test_a_persons_machine_is_told_what_to_do_and_is_not_changed(project, programs, machine):
    assert "apt-get install bubblewrap" in check(project, machine).remedy
    program(programs / "bwrap", "echo 'bwrap: setting up uid map: Permission denied' >&2; exit 1")
    finding = check(project, machine)
    assert finding.status is Status.FAILED
    assert "uid map: Permission denied" in finding.summary
    assert "apparmor_restrict_unprivileged_userns=0" in finding.remedy
    assert asked_of_sudo(project) == []


def test_a_hosted_runner_gets_bubblewrap_and_namespaces(project, programs):
    allowed = project.directory / "allowed"
    packaged = program(project.directory / "packaged", f'[ -e {allowed} ] && exec {BWRAP} "$@"; exit 1')
    steps = f'case "$*" in *install*) {shutil.which("cp")} {packaged} {programs}/bwrap;; *sysctl*) : > {allowed};; esac'
    (project.directory / "as-root").write_text(steps)
    assert check(project, HOSTED).status is Status.OK
    assert asked_of_sudo(project) == [
        "-n apt-get install --yes --no-install-recommends bubblewrap",
        "-n sysctl -w kernel.apparmor_restrict_unprivileged_userns=0",
    ]


def test_a_program_that_only_pretends_to_be_bubblewrap_fails_the_test(project, programs):
    # It runs the first program as it is, with any free port in place of the proxy's.
    pretence = '[ "$1" = --args ] || exit 0; p=$3 code=$7 fd=$8; shift 9; exec "$p" -I -S -c "$code" "$fd" 0 "$@"'
    program(programs / "bwrap", pretence)
    finding = check(project)
    assert finding.status is Status.FAILED
    assert "own files can be read" in finding.summary
    assert "the network is open" in finding.summary


def test_hosts_need_node_and_the_runtime(project, programs):
    (programs / "bwrap").symlink_to(BWRAP)
    assert "Install Node.js" in check(project, domains=["example.invalid"]).remedy
    (programs / "node").symlink_to(shutil.which("node"))
    assert "npm install -g @anthropic-ai/sandbox-runtime" in check(project, domains=["example.invalid"]).remedy


def test_the_proxy_passes_over_a_node_that_cannot_run_it(project):
    old = program(project.directory / "old" / "node", "exit 1").parent
    path = f"{old}:{project.env['PATH']}:{sandbox_runtime()}"
    assert check(project, {"PATH": path}, domains=["example.invalid"]).status is Status.OK


def test_untracked_credentials_are_masked_unless_write_names_them(project):
    project.commit(files={"web/app.py": "", ".gitignore": ".env\n"})
    for name in (".env", "web/.env", "web/master.key", "credentials.py", "node_modules/left/.env"):
        project.write(name, "A=1\n")
    project.write(".env.example", "A=\n")
    project.write(".env.local", "")
    git = Git(project.path, Environment(project.env))
    assert bounds_of(git).masked_names == [".env", "web/.env", "web/master.key"]
    assert bounds_of(git, write=[".env"]).masked_names == ["web/.env", "web/master.key"]


@pytest.mark.parametrize(
    ("domain", "own"),
    [("pypi.org", "localhost,127.0.0.1"), ("localhost:8080", "127.0.0.1"), ("127.0.0.1:8080", "localhost")],
)
def test_a_listed_loopback_name_goes_to_the_proxy(domain, own):
    assert variables_inside(Bounds("/work", domains=[domain]), {})["NO_PROXY"] == f"{own},::1,0.0.0.0"


def test_another_system_fails_closed(project, monkeypatch):
    monkeypatch.setattr(sys, "platform", "darwin")
    assert check(project).summary == "The sandbox needs Linux, and this is macOS."


@pytest.mark.parametrize("folder", ["~", "/", "..", "/tmp", "~/.local", "~/.config"])
def test_write_cannot_open_a_folder_that_holds_credentials_or_our_programs(project, folder):
    assert "would open all of" in check(project, write=[folder]).summary


def test_a_workspace_that_holds_the_home_folder_fails_closed(project):
    assert "holds the home folder" in check(project, {"HOME": str(project.path)}).summary


def test_a_protected_folder_that_is_a_link_fails_closed(project):
    (project.path / ".claude").symlink_to("docs")
    assert "is a link" in check(project).summary
