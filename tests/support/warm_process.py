"""Runs watchclock in a process of its own, forked from one that has already imported it.

Imports are most of a command's time, and the tests start thousands. Run as a script, this file is that parent.
"""

import atexit
import gc
import importlib
import json
import os
import pkgutil
import runpy
import signal
import subprocess
import sys
import tempfile
import threading
import time
import traceback
from functools import cache
from pathlib import Path

SECONDS = 180
_busy = threading.Lock()


def run_warm(args, cwd, env, stdin, relay=None):
    """The exit code, stdout and stderr. None if the caller must start an interpreter of its own.

    With a `relay` of loopback.py, the command runs in a namespace.
    """
    # These act when Python starts, which for a fork is long past.
    needs_a_start = any(name.startswith(("PYTHON", "LC_")) for name in env) or env.get("LANG") != "C.UTF-8"
    if needs_a_start or not _busy.acquire(blocking=False):
        return None
    try:
        with tempfile.TemporaryDirectory() as folder:
            streams = [Path(folder, name) for name in ("stdin", "stdout", "stderr")]
            streams[0].write_text(stdin or "", encoding="utf-8")
            parent = _parent()
            print(json.dumps([args, str(cwd), env, list(map(str, streams)), relay]), file=parent.stdin, flush=True)
            return int(parent.stdout.readline()), *(stream.read_text(encoding="utf-8") for stream in streams[1:])
    finally:
        _busy.release()


@cache
def _parent():
    env = {"PYTHONPATH": str(Path(__file__).resolve().parents[2] / "scripts"), "LANG": "C.UTF-8"}
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    parent = subprocess.Popen([sys.executable, "-P", __file__], env=env, **pipes)
    atexit.register(parent.communicate)
    return parent


def _serve():
    import watchclock
    from watchclock.checks.engine import KINDS
    from watchclock.job.config import ConfigKeys
    from watchclock.job.keys import JobKeys

    for module in pkgutil.walk_packages(watchclock.__path__, "watchclock."):
        if not module.name.endswith(("__main__", "_hook")):
            importlib.import_module(module.name)
    for model in (JobKeys, ConfigKeys, *KINDS.all().values()):
        model.model_rebuild()
    gc.freeze()
    for line in sys.stdin:
        if (child := os.fork()) == 0:
            os._exit(_command(*json.loads(line)))
        print(os.waitstatus_to_exitcode(os.waitpid(child, 0)[1]), flush=True)


def _command(args, cwd, env, streams, relay):
    from watchclock.cli.main import main

    signal.alarm(SECONDS)
    for number, path in enumerate(streams):
        os.dup2(os.open(path, os.O_RDWR | os.O_CREAT), number)
    os.chdir(cwd)
    os.environ.clear()
    os.environ.update(env)
    time.tzset()
    tempfile.tempdir = None
    try:
        if relay:
            runpy.run_path(str(Path(__file__).with_name("namespace.py")))["enter"](relay)
        main(args)
    except SystemExit as end:
        return end.code or 0
    except BaseException:
        traceback.print_exc()
    finally:
        sys.stdout.flush()
    return 1


if __name__ == "__main__":
    _serve()
