"""Asks outside services for pages: politely, with no credentials, and within limits of time and size."""

import codecs
import contextlib
import threading
import time
import urllib.request
from collections import Counter
from collections.abc import Callable, Collection, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass, field
from http.client import HTTPException, HTTPResponse
from typing import TypeVar
from urllib.parse import quote, urljoin, urlsplit

from tenacity import RetryCallState, Retrying, retry_if_result, stop_after_attempt, stop_after_delay

from watchclock import __version__
from watchclock.base.times import parse_time
from watchclock.system.web_pages import MAX_PAGE_BYTES, WebPage, url_fault

AT_ONCE = 4
ATTEMPTS = 3
MAX_REDIRECTS = 5
MAX_PAUSE_SECONDS = 5  # A service that asks for a longer one is left alone.
MAX_REFUSALS = 4  # After this many pages in a row, a host is asked no more.
TOTAL_SECONDS = 120

_HEADERS = {"User-Agent": f"watchclock/{__version__}", "Accept": "*/*"}
_URL_MARKS = "%/:?#[]@!$&'()*+,;="
T = TypeVar("T")


@dataclass
class Visitor:
    timeout: float  # Seconds for one attempt, with its redirects and its body.
    read_body: bool
    wanted: Collection[int]  # A status that is asked for is an answer, even a redirect or a refusal.
    sleep: Callable[[float], None]
    total_seconds: float = TOTAL_SECONDS
    _refusals: Counter[str] = field(default_factory=Counter)

    def visit(self, urls: Sequence[str], judge: Callable[[str, WebPage], T]) -> list[T]:
        """Fetches the pages side by side. Each is judged as it arrives, so that few bodies are held at once."""
        deadline = time.monotonic() + self.total_seconds
        with ThreadPoolExecutor(AT_ONCE) as pool:
            return list(pool.map(lambda url: judge(url, self._page(url, deadline)), urls))

    def _page(self, url: str, deadline: float) -> WebPage:
        host = urlsplit(url).netloc
        if self._refusals[host] >= MAX_REFUSALS:
            return WebPage(trouble="was not requested, because the service is refusing requests")
        if time.monotonic() >= deadline:
            return WebPage(trouble=f"was not requested, because the limit of {self.total_seconds:g} seconds ran out")
        page: WebPage = Retrying(
            retry=retry_if_result(lambda page: self._refused(page) and page.retry_after <= MAX_PAUSE_SECONDS),
            stop=stop_after_attempt(ATTEMPTS) | stop_after_delay(2 * self.timeout),
            wait=lambda state: max(_last(state).retry_after, state.attempt_number / 2),
            sleep=self.sleep,
            retry_error_callback=_last,
        )(self._attempt, url)
        if self._refused(page):
            self._refusals[host] += MAX_REFUSALS if page.retry_after > MAX_PAUSE_SECONDS else 1
        elif self._refusals[host] < MAX_REFUSALS:
            self._refusals[host] = 0
        return page

    def _refused(self, page: WebPage) -> bool:
        return page.status not in self.wanted and (page.status in {0, 403, 408, 429} or page.status >= 500)

    def _attempt(self, url: str) -> WebPage:
        # A socket's timeout starts again with every byte, and does not cover DNS. A thread can be left behind.
        answer: Future[WebPage] = Future()
        deadline = time.monotonic() + self.timeout
        threading.Thread(target=lambda: answer.set_result(self._follow(url, deadline)), daemon=True).start()
        try:
            return answer.result(self.timeout)
        except TimeoutError:
            return WebPage(trouble="timed out")

    def _follow(self, url: str, deadline: float) -> WebPage:
        opener = urllib.request.OpenerDirector()  # It knows no other scheme, no cookies and no passwords.
        for handler in (urllib.request.ProxyHandler(), urllib.request.HTTPHandler(), urllib.request.HTTPSHandler()):
            opener.add_handler(handler)
        try:
            for _ in range(MAX_REDIRECTS + 1):
                with opener.open(urllib.request.Request(_ascii(url), headers=_HEADERS), timeout=self.timeout) as reply:
                    location = reply.headers.get("Location")
                    if reply.status in self.wanted or not (location and 300 <= reply.status < 400):
                        return self._read(reply, url, deadline)
                url = urljoin(url, quote(location, _URL_MARKS, "latin-1"))
                if url_fault(url):
                    return WebPage(reply.status, trouble="redirects to something other than a plain http(s) address")
            return WebPage(reply.status, trouble=f"redirects more than {MAX_REDIRECTS} times")
        except (OSError, HTTPException, ValueError) as error:  # Their own messages can quote the URL.
            cause = getattr(error, "reason", error)
            if isinstance(cause, TimeoutError):
                return WebPage(trouble="timed out")
            return WebPage(trouble=f"gave no answer ({getattr(cause, 'strerror', None) or type(cause).__name__})")

    def _read(self, reply: HTTPResponse, url: str, deadline: float) -> WebPage:
        body = bytearray()
        while self.read_body and len(body) <= MAX_PAGE_BYTES:
            if time.monotonic() > deadline:
                raise TimeoutError
            if not (piece := reply.read1(65_536)):
                if reply.length:
                    return WebPage(trouble="stopped in the middle of its answer")
                break
            body += piece
        text = body.decode(_charset(reply), "replace").removeprefix("\ufeff")
        return WebPage(reply.status, url, text, cut=len(body) > MAX_PAGE_BYTES, retry_after=_retry_after(reply))


def _last(state: RetryCallState) -> WebPage:
    assert state.outcome is not None
    page: WebPage = state.outcome.result()
    return page


def _ascii(url: str) -> str:
    parts = urlsplit(url)
    host, path, query = parts.netloc.encode("idna").decode(), parts.path, parts.query
    return parts._replace(netloc=host, path=quote(path, _URL_MARKS), query=quote(query, _URL_MARKS)).geturl()


def _charset(reply: HTTPResponse) -> str:
    with contextlib.suppress(LookupError):
        return codecs.lookup(reply.headers.get_content_charset("utf-8")).name
    return "utf-8"


def _retry_after(reply: HTTPResponse) -> float:
    value = reply.headers.get("Retry-After", "").strip()
    with contextlib.suppress(ValueError):
        return float(value) if value.isdigit() else parse_time(value).timestamp() - time.time()
    return 0
