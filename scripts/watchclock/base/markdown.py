"""Other people's text inside our Markdown. It can mention nobody, link nowhere, and forge no marker."""

import re

from watchclock.base.markers import TRAILER

_BREAK = "\u200b"


def inline(text: str) -> str:
    """One line that reads as typed. A `code span` stays one."""
    parts = re.split(r"(`[^`]+`)", _defused(" ".join(text.split())))
    parts[::2] = [
        re.sub(r"[\\`*\[\]<>~]|&(?=#?\w+;)", r"\\\g<0>", part).replace("@", f"@{_BREAK}") for part in parts[::2]
    ]
    return "".join(parts)


def cell(text: str) -> str:
    return inline(text).replace("|", "\\|")


def block(text: str, limit: int = 4000) -> str:
    """A code block, cut to `limit` characters."""
    kept = _defused(text if len(text) <= limit else text[:limit] + "\n[cut]")
    fence = fence_for(kept)
    return f"{fence}text\n{kept.replace('@', f'@{_BREAK}')}\n{fence}"


def fence_for(text: str) -> str:
    """Longer than any run of backticks in the text, so that the text cannot close it."""
    return "`" * max(3, max(map(len, re.findall(r"`+", text)), default=0) + 1)


def _defused(text: str) -> str:
    return text.replace("<!--", f"<!{_BREAK}--").replace(TRAILER, TRAILER.replace("-", f"{_BREAK}-"))
