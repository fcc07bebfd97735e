"""The messages of a Claude Code log, one at a time: from a JSON array, JSON lines or one object, whole or cut short."""

import json
import re
from collections.abc import Callable, Iterator
from typing import Any

MAX_MESSAGE = 64 * 1024 * 1024
MAX_BAD_LINES = 5_000
_CHUNK = 16 * 1024  # Larger pieces fragment the heap, so that the process grows with the log.
_BETWEEN = re.compile(r"[\s,\[\]\ufeff]*")


def messages(read: Callable[[int], str]) -> Iterator[dict[str, Any]]:
    """Holds one message in memory, and passes over lines of other output. Raises ValueError for what is no log."""
    decode = json.JSONDecoder().raw_decode
    text, at, found, bad_lines = "", 0, False, 0
    while True:
        between = _BETWEEN.match(text, at)
        at = stuck = between.end() if between else at
        if text.startswith("{", at):
            try:
                message, at = decode(text, at)
            except json.JSONDecodeError as error:
                stuck = error.pos
            except RecursionError:
                raise ValueError("it is nested too deeply") from None
            else:
                found = True
                yield message
                continue
        # No JSON token spans lines. So if the line that failed is complete, reading on would not help.
        if text.find("\n", stuck) >= 0:
            at = text.index("\n", at) + 1
            bad_lines += 1
            if bad_lines > MAX_BAD_LINES:
                raise ValueError(f"more than {MAX_BAD_LINES:,} of its lines are not JSON")
        elif len(text) - at > MAX_MESSAGE:
            raise ValueError(f"one message is larger than the limit of {MAX_MESSAGE:,} characters")
        elif more := read(max(_CHUNK, min(3 * (len(text) - at), MAX_MESSAGE + 1 - (len(text) - at)))):
            text, at = text[at:] + more, 0
        elif found or not (bad_lines or text[at:]):
            return
        else:
            raise ValueError("it holds no JSON message in UTF-8")
