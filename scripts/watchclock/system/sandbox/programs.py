"""Finds the programs that the sandbox is made of. Only on a runner that GitHub hosts does it change the system."""

import fcntl
import hashlib
import logging
import os
import shutil
import subprocess
import sys
from collections.abc import Mapping
from pathlib import Path

from watchclock.base.secrets import redact
from watchclock.system.environment import Environment
from watchclock.system.sandbox.bounds import Bounds, SandboxOff, own_cache

log = logging.getLogger(__name__)

_HERE = Path(__file__).resolve().parent
_RUNTIME = "node_modules/@anthropic-ai/sandbox-runtime"
_ALLOW_NAMESPACES = ("sysctl", "-w", "kernel.apparmor_restrict_unprivileged_userns=0")
_TRIAL = ("--unshare-user", "--unshare-all", "--ro-bind", "/", "/", "--proc", "/proc", "--dev", "/dev")
_SECONDS = 300


def find_programs(bounds: Bounds, env: Environment) -> dict[str, object]:
    """Each has been started once. Raises SandboxOff."""
    if sys.platform != "linux":
        raise SandboxOff(
            f"The sandbox needs Linux, and this is {'macOS' if sys.platform == 'darwin' else sys.platform}.",
            "Run the job on Linux, such as in a virtual machine or on Actions, or remove `sandbox` from it.",
        )
    variables = {**env.inherited, **bounds.safe_search_paths(env.inherited)}
    bash = _which("bash", variables)
    if bash is None:
        raise SandboxOff("The sandbox needs `bash`, which is not on PATH.", "Install it.")
    bwrap = _bubblewrap(variables, bash, hosted=env.on_actions and env.get("RUNNER_ENVIRONMENT") == "github-hosted")
    return {"bash": os.path.realpath(bash), "bwrap": bwrap, "proxy": _proxy(variables, env) if bounds.domains else []}


def _which(program: str, variables: Mapping[str, str]) -> str | None:
    return shutil.which(program, path=variables.get("PATH") or os.defpath)


def _failure(variables: Mapping[str, str], *argv: str, cwd: Path = _HERE) -> str:
    """Why a program failed. Empty if it did not."""
    try:
        done = subprocess.run(
            argv, cwd=cwd, env=variables, input=b"", capture_output=True, timeout=_SECONDS, check=False
        )
    except (OSError, subprocess.TimeoutExpired) as error:
        return str(error)
    said = " ".join(redact(done.stderr.decode(errors="replace")).split())[:300]
    return (said or f"exit code {done.returncode}") if done.returncode else ""


def _bubblewrap(variables: Mapping[str, str], bash: str, *, hosted: bool) -> str:
    if hosted and not _which("bwrap", variables):
        log.info("Installing bubblewrap for the sandbox.")
        install = ("sudo", "-n", "apt-get", "install", "--yes", "--no-install-recommends", "bubblewrap")
        if _failure(variables, *install):  # The image's list of packages can be out of date.
            _failure(variables, "sudo", "-n", "apt-get", "update")
            _failure(variables, *install)
    bwrap = _which("bwrap", variables)
    if bwrap is None:
        raise SandboxOff(
            "The sandbox needs bubblewrap, and `bwrap` is not on PATH.",
            "Install it, for example with `sudo apt-get install bubblewrap`.",
        )
    trial = (bwrap, *_TRIAL, bash, "-c", ":")
    if (failure := _failure({}, *trial)) and hosted:
        log.info("Allowing user namespaces on this runner, for the sandbox.")
        _failure(variables, "sudo", "-n", *_ALLOW_NAMESPACES)
        failure = _failure({}, *trial)
    if failure:
        raise SandboxOff(
            f"bubblewrap cannot start here ({failure}).",
            f"It needs user namespaces. On Ubuntu 24.04 or later, run `sudo {' '.join(_ALLOW_NAMESPACES)}` or give "
            "bwrap an AppArmor profile. A container, `ubuntu-slim` included, usually forbids them: use a full machine.",
        )
    return bwrap


def _proxy(variables: Mapping[str, str], env: Environment) -> list[str]:
    """The command that starts it."""
    nodes, srt = _nodes(variables), _which("srt", variables)
    if not nodes:
        raise SandboxOff(
            "With `tools.domains` the sandbox needs Node.js, and `node` is not on PATH.", "Install Node.js 20 or later."
        )
    runtime = Path(srt).resolve().parents[1] if srt else None
    if runtime is None or runtime.name != "sandbox-runtime":
        runtime = install_runtime(Path(own_cache(env)), variables) / _RUNTIME
    for node in nodes:  # The first may be an old one that the project needs, or a version manager's script.
        command = [node, str(_HERE / "proxy.mjs"), str(runtime)]
        if not (failure := _failure({}, *command)):
            return command
    raise SandboxOff(
        f"The proxy of the sandbox runtime in {runtime} cannot start ({failure}).",
        "Put Node.js 20.11 or later anywhere on PATH. If you installed `srt` yourself, update or remove it.",
    )


def _nodes(variables: Mapping[str, str]) -> list[str]:
    found = (shutil.which("node", path=folder) for folder in (variables.get("PATH") or os.defpath).split(os.pathsep))
    return list(dict.fromkeys(filter(None, found)))


def install_runtime(cache: Path, variables: Mapping[str, str]) -> Path:
    """Installs the pinned runtime once, by hash and without its scripts. Gives the folder that has node_modules."""
    folder = cache / f"sandbox-runtime-{hashlib.sha256((_HERE / 'package-lock.json').read_bytes()).hexdigest()[:16]}"
    folder.mkdir(parents=True, exist_ok=True)
    with (folder / "lock").open("w") as turn:
        fcntl.flock(turn, fcntl.LOCK_EX)
        if not (folder / "installed").exists():
            log.info("Installing the sandbox runtime once in %s.", folder)
            for name in ("package.json", "package-lock.json"):
                shutil.copyfile(_HERE / name, folder / name)
            options = (
                "--ignore-scripts",
                "--no-audit",
                "--no-fund",
                "--fetch-retry-maxtimeout=2000",
                "--fetch-retry-mintimeout=500",
            )
            if failure := _failure(variables, "npm", "ci", *options, cwd=folder):
                raise SandboxOff(
                    f"With `tools.domains` the sandbox needs its runtime, and npm could not install it ({failure}).",
                    "Check the network, or put `srt` on PATH with `npm install -g @anthropic-ai/sandbox-runtime`.",
                )
            (folder / "installed").touch()
    return folder
