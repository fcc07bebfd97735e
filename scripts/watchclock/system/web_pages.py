"""An outside service's addresses and answers, and what an answer proves."""

import json
import re
from collections.abc import Callable, Collection
from dataclasses import dataclass
from urllib.parse import quote, urlsplit

from watchclock.base.field_conditions import Conditions, first_unmet
from watchclock.base.finding import Status
from watchclock.base.words import shown

MAX_PAGE_BYTES = 5 * 1024 * 1024
PLACEHOLDER = re.compile(r"(?<!\$)\{\{\s*([^{}\s]+)\s*\}\}")
_KEEP_SLASHES = {"path", "repository"}


@dataclass(frozen=True)
class WebPage:
    status: int = 0  # 0: there was no answer.
    url: str = ""  # After redirects.
    text: str = ""
    cut: bool = False  # The body went on past the limit.
    retry_after: float = 0
    trouble: str = ""  # Why there is nothing to judge.


def url_fault(url: str) -> str | None:
    try:
        parts = urlsplit(url)
        if parts.scheme not in {"http", "https"} or not parts.hostname or parts.port == 0:
            return "is not an http(s) address"
    except ValueError:
        return "is not an http(s) address"
    return "holds a user name or password" if "@" in parts.netloc else None


def shown_url(url: str) -> str:
    """Without the places where a secret can stand: the query, the fragment and a login."""
    address, *rest = re.split(r"[?#]", url, maxsplit=1)
    return re.sub(r"//[^/]*@", "//", address) + ("?…" if rest else "")


def fill_text(template: str, lookup: Callable[[str], str], escape: Callable[[str], str] = str) -> str:
    return PLACEHOLDER.sub(lambda match: escape(lookup(match[1])), template)


def fill_url(template: str, lookup: Callable[[str], str]) -> str:
    """Each value is percent-encoded, so it stays in its place. One at the very start is an address itself."""

    def encoded(match: re.Match[str]) -> str:
        value = lookup(match[1])
        if not value.strip("."):  # The parent page would answer in its place.
            raise ValueError(f"{match[0]} is {shown(value)}, which names no page.")
        if match.start() == 0:
            return value
        return quote(value, "/" if match[1] in _KEEP_SLASHES else "", errors="surrogateescape")

    url = PLACEHOLDER.sub(encoded, template)
    if fault := url_fault(url):
        raise ValueError(f"{shown(shown_url(url))} {fault}.")
    return url


def judge(
    page: WebPage, statuses: Collection[int], pattern: str | None, fields: Conditions | None
) -> tuple[Status, str]:
    """The verdict, and its reason as the rest of a sentence about the page. Only a clear "no" is a failure."""
    if page.trouble:
        return Status.UNKNOWN, page.trouble
    answered = f"answered {page.status}"
    if not (page.status in statuses if statuses else 200 <= page.status < 300):
        is_clear = statuses or page.status in {404, 410} or page.status < 400
        return Status.FAILED if is_clear else Status.UNKNOWN, answered
    if fault := _content_fault(page.text, pattern, fields):
        if page.cut:
            return Status.UNKNOWN, f"is larger than the limit of {MAX_PAGE_BYTES:,} bytes"
        return Status.FAILED, f"{answered}, but {fault}"
    return Status.OK, answered


def _content_fault(text: str, pattern: str | None, fields: Conditions | None) -> str | None:
    if pattern is not None and not re.search(pattern, text, re.MULTILINE):
        return f"nothing in it matches {shown(pattern)}"
    if fields is None:
        return None
    try:
        return first_unmet(fields, json.loads(text, parse_int=str, parse_float=str))
    except (ValueError, RecursionError):
        return "it is not JSON"
