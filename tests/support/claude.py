"""Fixtures `model` and `claude`: the real Claude CLI, shut in with a scripted model and dummy credentials."""

import importlib.util
import json
import os
import shutil
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

import pytest

from support.model import Model

# Found without importing the package, which takes a second.
BUNDLED_CLI = Path(importlib.util.find_spec("claude_agent_sdk").origin).parent / "_bundled" / "claude"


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
    def __init__(self, folder, model):
        self.home = folder
        self.executable = folder / "bin" / "claude"
        self.executable.parent.mkdir()
        self.executable.symlink_to(BUNDLED_CLI)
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


@pytest.fixture
def model():
    scripted = Model()
    yield scripted
    scripted.close()


@pytest.fixture
def claude(model, tmp_path_factory):
    return Claude(tmp_path_factory.mktemp("claude"), model)
