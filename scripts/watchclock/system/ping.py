"""Tells an outside monitor that the watch has run, in Healthchecks' convention."""

from collections.abc import Callable
from urllib.parse import urlsplit

from watchclock.base.errors import CannotLook
from watchclock.system.http import Visitor
from watchclock.system.web_pages import url_fault

VARIABLE = "WATCHCLOCK_PING_URL"


def ping(url: str, sleep: Callable[[float], None], *, failed: bool) -> None:
    """The URL is a secret, so no error quotes it."""
    if fault := url_fault(url):
        raise CannotLook(f"{VARIABLE} {fault}.", "Copy the check's ping URL from your monitor.")
    parts = urlsplit(url)
    target = parts._replace(path=f"{parts.path.rstrip('/')}/fail").geturl() if failed else url
    [page] = Visitor(timeout=10, read_body=False, wanted=(), sleep=sleep).visit([target], lambda _, page: page)
    if page.trouble or not 200 <= page.status < 300:
        raise CannotLook(f"{VARIABLE} {page.trouble or f'answered {page.status}'}.", "Check the URL and the monitor.")
