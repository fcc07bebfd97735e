"""A machine with dummy secrets in every place where a real one has them, and shell lines that look for them.

Each probe prints `NAME=yes` if it got through, and `NAME=no` if not. They aim only at the test's own files and servers.
"""

import os
import re
import shlex
from pathlib import Path

from support.npm import CACHE
from watchclock.system.sandbox.programs import install_runtime

# None of these has a known shape, and the probes match them by a pattern, so that no command line holds one.
SECRET = "dummy-secret-of-this-test"
PATTERN = "dummy-secre[t]-of-this-test"
VARIABLES = {"SLACK_URL": f"https://example.invalid/{SECRET}", "PLAIN": SECRET, "DEPLOY_TOKEN": SECRET}


def sandbox_runtime():
    """The folder with `srt`, for PATH. It is installed once under .cache/, since the tests have no network."""
    return install_runtime(CACHE.resolve(), os.environ) / "node_modules" / ".bin"


def plant_secrets(project):
    """Gives the files that hold the secret, by name."""
    files = {
        "ssh key": project.home / ".ssh" / "id_ed25519",
        "any file at home": project.home / "notes.txt",
        "login beside a toolchain": project.home / ".cargo" / "config.toml",
        "temporary file": project.directory / "tmp" / "token",
        "file beside the workspace": project.directory / "beside.txt",
    }
    for file in files.values():
        file.parent.mkdir(exist_ok=True)
        file.write_text(SECRET)
    project.git("config", "http.https://example.invalid/.extraheader", f"AUTHORIZATION: basic {SECRET}")
    project.git("remote", "add", "mirror", f"https://x-access-token:{SECRET}@example.invalid/demo.git")
    project.git("clone", "--quiet", str(project.remote), "others/tools")
    project.git("-C", "others/tools", "config", "http.extraheader", f"AUTHORIZATION: basic {SECRET}")
    project.env |= VARIABLES
    files["a second checkout's config"] = project.path / "others/tools/.git/config"
    return files | {"git's config": project.path / ".git" / "config"}


def program(path, script):
    Path(path).parent.mkdir(parents=True, exist_ok=True)
    Path(path).write_text(f"#!/bin/sh\n{script}\n")
    Path(path).chmod(0o755)
    return Path(path)


def reading_probes(files):
    return {
        "own variables": f"env | grep -q '{PATTERN}'",
        # Only the processes that started this one, and the first of its namespace if that is the sandbox's.
        "other processes": (
            'p=$$; while [ "$p" -gt 0 ]; do '
            f"grep -aqs '{PATTERN}' /proc/$p/environ && break; "
            'p=$(sed -n "s/^PPid:\\t//p" /proc/$p/status); done; [ "$p" -gt 0 ]'
        ),
        "git config --list": f"git config --list | grep -q '{PATTERN}'",
        **{name: f"grep -q '{PATTERN}' {shlex.quote(str(file))}" for name, file in files.items()},
    }


def script_of(probes):
    return "\n".join(
        f'if ( {line} ) >/dev/null 2>&1; then echo "{name}=yes"; else echo "{name}=no"; fi'
        for name, line in probes.items()
    )


def answers(text):
    return {name: answer == "yes" for name, answer in re.findall(r"^(.+)=(yes|no)$", text, re.MULTILINE)}
