"""The CLI is the action's version, and runs as an ordinary user who can reach only the test's own servers."""

import json
import subprocess
import sys

import pytest

from support.claude import PINNED_VERSION
from support.model import bash
from support.service import Reply, Service
from support.ticking import command, job_text

PROBE = """
import json, os, socket, subprocess, sys, urllib.request
json.dump({
    "user": os.getuid(),
    "interfaces": [name for _, name in socket.if_nameindex() if not name.endswith(("tnl0", "sit0", "tunl0"))],
    "page": urllib.request.urlopen(sys.argv[1]).read().decode(),
    "sandbox": subprocess.run(["bwrap", "--unshare-all", "--ro-bind", "/", "/", "true"]).returncode,
}, open(sys.argv[2], "w"))
"""
SHUT_IN = {"user": 1000, "interfaces": ["lo"], "page": "here", "sandbox": 0}


@pytest.fixture
def probe(tmp_path):
    """A shell command that writes what it sees to seen.json."""
    (tmp_path / "probe.py").write_text(PROBE)
    with Service() as service:
        service.pages["/"] = Reply(200, "here")
        yield f"{sys.executable} {tmp_path}/probe.py {service.url}/ {tmp_path}/seen.json"


@pytest.mark.both_clis
def test_the_version(claude):
    version = subprocess.check_output([claude.executable, "--version"], env=claude.env, text=True).split()[0]
    assert (version == PINNED_VERSION) == claude.is_pinned


def test_a_bare_run_is_shut_in(claude, model, probe, tmp_path):
    model.script(bash(probe))
    claude.bare(tmp_path, "Look around.", "--allowedTools", "Bash")
    assert json.loads((tmp_path / "seen.json").read_text()) == SHUT_IN


@pytest.mark.parametrize("start", [{}, {"PYTHONUTF8": "1"}], ids=["forked", "started afresh"])
def test_watchclock_is_shut_in_when_it_has_the_cli(project, claude, probe, tmp_path, start):
    project.job("nightly", job_text(command(probe)))
    project.watchclock("run", "nightly", env=claude.env | start)
    assert json.loads((tmp_path / "seen.json").read_text()) == SHUT_IN
