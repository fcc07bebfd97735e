"""The PreToolUse hook: `python -I -m watchclock.guard.hook POLICY.json`, with the event on stdin.

Claude Code runs the tool after any exit code but 2, and after a timeout, so every failure here must end in a prompt 2.
Each tool call waits for this process: it imports little, and uses `os.path` since `pathlib` is slow to load.
"""

import json
import os
import signal
import sys
import time
from itertools import islice

from watchclock.guard.decide import refusal_for, wrap_up_notice
from watchclock.guard.paths import Disk
from watchclock.guard.policy import Policy
from watchclock.guard.refusal import UNREADABLE, Refusal

ALLOW = 0
BLOCK = 2
MAX_EVENT_BYTES = 16 * 2**20
_DEADLINE_SECONDS = 8
_MAX_GLOB_MATCHES = 2_000


def judge(event: bytes, policy: Policy, home: str) -> Refusal | None:
    """Never raises: whatever goes wrong is a refusal."""
    if len(event) > MAX_EVENT_BYTES:
        return Refusal(UNREADABLE, f"the event is longer than {MAX_EVENT_BYTES} bytes")
    try:
        disk = Disk(home, os.path.realpath, _glob, os.path.lexists, _read)
        return refusal_for(json.loads(event.decode("utf-8-sig")), policy, disk)
    except (json.JSONDecodeError, UnicodeDecodeError) as error:
        return Refusal(UNREADABLE, f"the event is not JSON in UTF-8 ({error})")
    except Exception as error:
        return Refusal(UNREADABLE, f"the guard could not judge it ({type(error).__name__}: {error})")


def judge_stdin(policy: Policy) -> Refusal | None:
    return _judge_in_time(sys.stdin.buffer.read(MAX_EVENT_BYTES + 1), policy)


def _judge_in_time(event: bytes, policy: Policy) -> Refusal | None:
    previous = signal.signal(signal.SIGALRM, _give_up)
    signal.alarm(_DEADLINE_SECONDS)
    try:
        return judge(event, policy, os.path.expanduser("~"))  # noqa: PTH111
    finally:
        signal.alarm(0)
        signal.signal(signal.SIGALRM, previous)


def main(args: list[str]) -> int:
    try:
        (path,) = args
        with open(path, "rb") as file:  # noqa: PTH123
            policy = Policy.from_json(file.read())
        event = sys.stdin.buffer.read(MAX_EVENT_BYTES + 1)
        refusal = _judge_in_time(event, policy)
        notice = wrap_up_notice(policy, time.time())
    except Exception as error:
        return _block(f"watchclock guard refuses every call, because it cannot use its policy {args}: {error}")
    if refusal:
        return _block(" ".join(filter(None, [refusal.message(policy), notice])))
    answer: dict[str, object] = {"additionalContext": notice} if notice else {}
    if policy.any_command:
        from watchclock.guard.sandbox import as_one_word

        answer |= as_one_word(event)
    if answer:
        print(json.dumps({"hookSpecificOutput": {"hookEventName": "PreToolUse", **answer}}))
    return ALLOW


def _block(reason: str) -> int:
    sys.stderr.buffer.write(reason.encode(errors="backslashreplace") + b"\n")
    return BLOCK


def _give_up(_signal: int, _frame: object) -> None:
    raise TimeoutError(f"no answer in {_DEADLINE_SECONDS} seconds")


def _glob(pattern: str) -> list[str]:
    import glob

    return list(islice(glob.iglob(pattern), _MAX_GLOB_MATCHES))  # noqa: PTH207


def _read(path: str) -> str:
    if not os.path.isfile(path):  # noqa: PTH113
        return ""
    with open(path, encoding="utf-8", errors="replace") as file:  # noqa: PTH123
        return file.read(MAX_EVENT_BYTES)


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
