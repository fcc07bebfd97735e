"""Fixtures `model` and `claude`: the real Claude CLI, shut in with a scripted model and dummy credentials.

    claude.bare(folder, "Hello")                      # the CLI alone
    project.watchclock("run", "job", env=claude.env)  # watchclock, and the CLI that it starts

Either runs as user 1000 in a network namespace, where only the servers that the test has started can be reached. So
does `claude.executable`, whoever starts it. Namespaces nest, so a sandbox can start inside.

The CLI is the one that the pinned claude-code-action installs. A test marked `@pytest.mark.both_clis` runs on the
newest too, and `claude.is_pinned` tells which it has.
"""

import importlib.util
import json
import os
import platform
import shlex
import shutil
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

import pytest

from support.loopback import isolated
from support.model import Model
from support.npm import npm_file

PINNED_VERSION = "2.1.240"
PINNED_BUILDS = {
    "x86_64": (
        "linux-x64",
        "sha512-cyQBaMWj9svNFgO07Xu24CB2F/KMv/PTGm8KwX9mcOYR5m1VO7IQQ2HB+dWh6zG02FOfSeKLd/Rbw+wsuIecaA==",
    ),
    "aarch64": (
        "linux-arm64",
        "sha512-pzI3/EiPTkORSy4YcKy9r7ICrl5KjDZJLvIh8H6dIWR4KFzXZ0CPZakRqtWNr79HzJCczAz1DiSzbipbqHvMUg==",
    ),
}
# watchclock and act are in a namespace already, and their CLI must share it.
WRAPPER = """\
#!/bin/sh
[ "$({readlink} /proc/self/ns/net)" = '{outside}' ] && exec {isolated} "$@"
exec {cli} "$@"
"""


def pinned_cli():
    build, integrity = PINNED_BUILDS[platform.machine()]
    return npm_file(f"@anthropic-ai/claude-code-{build}@{PINNED_VERSION}", integrity, "claude")


def newest_cli():
    """The one in claude-agent-sdk, which `python tests/lock.py` updates. Importing that package takes a second."""
    return Path(importlib.util.find_spec("claude_agent_sdk").origin).parent / "_bundled" / "claude"


@dataclass(frozen=True)
class BareRun:
    code: int
    stdout: str
    stderr: str

    @property
    def messages(self):
        return [json.loads(line) for line in self.stdout.splitlines()]

    @property
    def result(self):
        return [message for message in self.messages if message["type"] == "result"][-1]


class Claude:
    def __init__(self, folder, model, is_pinned=True):
        self.home = folder
        self.is_pinned = is_pinned
        self.executable = folder / "bin" / "claude"
        self.executable.parent.mkdir()
        self.executable.write_text(_wrapper(pinned_cli() if is_pinned else newest_cli()))
        self.executable.chmod(0o755)
        # Not the caller's PATH: no other Claude on this machine may be found.
        folders = [self.executable.parent, Path(sys.executable).parent, Path(shutil.which("git")).parent, os.defpath]
        self.env = {
            "PATH": os.pathsep.join(map(str, folders)),
            "CLAUDE_CONFIG_DIR": str(folder / ".claude"),
            "ANTHROPIC_API_KEY": "sk-ant-dummy-key-for-tests",
            "ANTHROPIC_BASE_URL": model.url,
            "CLAUDE_CODE_MAX_RETRIES": "0",
            "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1",
        }

    @property
    def subscription_env(self):
        """`env`, signed in with a subscription in place of an API key."""
        return {**self.env, "ANTHROPIC_API_KEY": "", "CLAUDE_CODE_OAUTH_TOKEN": "sk-ant-oat01-dummy-token-for-tests"}

    def bare(self, cwd, prompt, *flags, env=None):
        """Runs `claude -p` without watchclock. Its `stdout` is a stream log."""
        done = subprocess.run(
            [self.executable, "-p", "--output-format", "stream-json", "--verbose", *flags],
            input=prompt,
            cwd=cwd,
            env={"HOME": str(self.home), **self.env, **(env or {})},
            capture_output=True,
            encoding="utf-8",
            timeout=120,
        )
        return BareRun(done.returncode, done.stdout, done.stderr)


def _wrapper(cli):
    return WRAPPER.format(
        readlink=shlex.quote(shutil.which("readlink")),
        outside=Path("/proc/self/ns/net").readlink(),
        isolated=shlex.join(isolated([cli])),
        cli=shlex.quote(str(cli)),
    )


def pytest_configure(config):
    config.addinivalue_line("markers", "both_clis: runs on the newest Claude CLI as well as on the pinned one")


def pytest_generate_tests(metafunc):
    if "claude" in metafunc.fixturenames and metafunc.definition.get_closest_marker("both_clis"):
        metafunc.parametrize("claude", ["pinned", "newest"], indirect=True)


@pytest.fixture
def model():
    scripted = Model()
    yield scripted
    scripted.close()


@pytest.fixture
def claude(request, model, tmp_path_factory):
    return Claude(tmp_path_factory.mktemp("claude"), model, getattr(request, "param", "pinned") == "pinned")
