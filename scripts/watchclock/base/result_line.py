"""The agent's last word: `RESULT done=<n> stopped=<n> [commit=<sha>] [reason="..."]`. It explains, and never passes."""

import re
from dataclasses import dataclass

MAX_REASON = 500
_TAIL = 20_000
_LINE = re.compile(r"^[ \t\u3000>*_`#-]{0,20}RESULT[*_`:：]{0,5}[ \t\u3000](.*)$", re.MULTILINE | re.IGNORECASE)
_FIELD = re.compile(
    r"""\b(done|stopped|commit|reason) ?[=＝] ?(?:["“「](.*)["”」]|'(.*)'|[`*]{0,2}([^\s,`*]*))""", re.IGNORECASE
)
_BARE_REASON = re.compile(r"""\breason=([^\s"'“「=][^"=]*?)[\s`*]*(?=\s\w+=|$)""")


@dataclass(frozen=True)
class ResultLine:
    done: int
    stopped: int
    commit: str = ""
    reason: str = ""

    def __str__(self) -> str:
        commit = f" commit={self.commit}" if self.commit else ""
        reason = f' reason="{self.reason}"' if self.reason else ""
        return f"RESULT done={self.done} stopped={self.stopped}{commit}{reason}"


def parse_result_line(message: str) -> ResultLine | None:
    """The last well-formed RESULT line of a message, even in a code span or in bold."""
    for line in reversed(_LINE.findall(message[-_TAIL:])):
        # Counts may be quoted too, and only the reason's quotes may hold further quotes.
        unquoted = re.sub(r'=["\'](\w{1,40})["\'](?=[\s,]+\w+=)', r"=\1", line[:2000])
        unquoted = _BARE_REASON.sub(r'reason="\1"', unquoted)
        fields = {name.lower(): "".join(values) for name, *values in _FIELD.findall(unquoted)}
        done, stopped = fields.get("done", "").rstrip("."), fields.get("stopped", "").rstrip(".")
        if all(count.isdecimal() and len(count) < 10 for count in (done, stopped)):
            return ResultLine(
                int(done), int(stopped), fields.get("commit", "")[:64], fields.get("reason", "")[:MAX_REASON]
            )
    return None
