"""Input past a limit is refused by a process that has far less memory than the input would need."""

import os
import subprocess
import sys

import pytest

CAPPED = ["sh", "-c", 'ulimit -v 524288 && exec "$@"', "sh", sys.executable, "-m", "watchclock"]
HUGE = 2 * 1024**3  # As a hole in the file, which takes no room on the disk.
JOB = ".github/watchclock/big.md"
BOMB = "a0: &a0 [x, x]\n" + "".join(f"a{n + 1}: &a{n + 1} [*a{n}, *a{n}]\n" for n in range(40))

CASES = {
    "a job": (JOB, None, "run big", "larger than the limit"),
    "a config": (".github/watchclock/config.yml", None, "run small", "larger than the limit"),
    "a table": ("plan.md", None, "table due plan.md --due Date", "larger than the limit"),
    "a log": ("log.json", '{"type": "result", "result": "', "explain log.json", "limit"),
    "aliases": (JOB, f"---\n{BOMB}---\nWork.", "run big", "more values than the limit"),
    "nesting": (JOB, f"---\nexpect: {'[' * 5000}{']' * 5000}\n---\nWork.", "run big", "deeper than the limit"),
}


@pytest.mark.parametrize(("path", "text", "command", "message"), CASES.values(), ids=CASES)
def test_it_is_refused_within_512_megabytes(project, path, text, command, message):
    project.job("small", "---\nrun: 'true'\n---\n")
    file = project.write(path, text or "")
    if text is None or command.startswith("explain"):
        os.truncate(file, HUGE)
    done = subprocess.run(
        [*CAPPED, *command.split()], cwd=project.path, env=project.env, capture_output=True, text=True
    )
    assert (done.returncode, message in done.stderr, "Traceback" in done.stderr) == (2, True, False), done.stderr
