"""Requests to GitHub: paged, bounded, patient with rate limits, and never repeating a write blindly."""

import logging
import re
import time
from collections.abc import Callable, Iterator, Mapping
from typing import Any, NamedTuple, TypeVar
from urllib.parse import parse_qsl, urlsplit

from watchclock.base.errors import GitHubError

log = logging.getLogger(__name__)

Json = dict[str, Any]
T = TypeVar("T")

TRIES = 4
MAX_PAGES = 100
LONGEST_WAIT = 65  # Seconds. A longer rate limit is left to the next tick.
_PERMISSIONS = {"issues": "issues", "labels": "issues", "pulls": "pull-requests", "actions": "actions"}


class Reply(NamedTuple):
    status: int  # 0: no answer came.
    headers: Mapping[str, str]  # In lower case.
    body: Any


Transport = Callable[[str, str, Mapping[str, Any], Json | None], Reply]


class _TryAgain(GitHubError):
    wait: float | None = None


class GitHub:
    """Paths without a leading slash are under the repository: `issues/7`. `/user` is from the API's root."""

    def __init__(self, repository: str, transport: Transport, sleep: Callable[[float], None] = time.sleep) -> None:
        self.repository = repository
        self.sleep = sleep
        self._transport = transport

    def get(self, path: str, /, **query: Any) -> Any:
        return self._patiently(lambda: self._send("GET", path, query)).body

    def pages(self, path: str, *, key: str | None = None, **query: Any) -> Iterator[Json]:
        """Every entry of a list. A page is asked for only when it is reached. `key` is for lists inside an object."""
        query = {"per_page": 100, **query}
        for _ in range(MAX_PAGES):
            reply = self._patiently(lambda: self._send("GET", path, query))
            yield from reply.body[key] if key else reply.body
            link = re.search(r'<([^>]+)>;\s*rel="next"', reply.headers.get("link", ""))
            if link is None:
                return
            query.update(parse_qsl(urlsplit(link[1]).query))
        raise GitHubError(
            f"GitHub's list of {path} is longer than {MAX_PAGES} pages.", "Use a narrower filter or a shorter period."
        )

    def details(self, path: str) -> Iterator[Json]:
        """A list below an issue or a pull request that was just read. A server without that route has no entries."""
        try:
            yield from self.pages(path)
        except GitHubError as error:
            if error.status != 404:
                raise
            log.warning("%s The work goes on without that list.", error.fault)

    def query(self, url: str, text: str, **variables: Any) -> Json:
        """A GraphQL query. Its `errors` come with the status 200, so they are for the caller to read."""
        return dict(self._patiently(lambda: self._send("POST", url, {}, {"query": text, "variables": variables})).body)

    def write(self, method: str, path: str, body: Json | None = None) -> Any:
        """A write that does no harm when it is repeated: an edit, a label, a cancellation."""
        return self._patiently(lambda: self._send(method, path, {}, body)).body

    def create(self, path: str, body: Json, *, find: Callable[[], Json | None]) -> Json:
        """A write that must happen once. When the answer is lost, `find` looks for it before it is sent again."""
        unsure = False

        def look_then_send() -> Json:
            nonlocal unsure
            if unsure and (found := find()) is not None:
                return found
            unsure = True
            created: Json = self._send("POST", path, {}, body).body or {}
            return created

        # Lists lag behind writes by some seconds, so the look waits longer than a plain retry would.
        return self._patiently(look_then_send, first_wait=5)

    def _patiently(self, action: Callable[[], T], first_wait: float = 0.5) -> T:
        from tenacity import RetryCallState, Retrying, retry_if_exception_type, stop_after_attempt

        def wait(state: RetryCallState) -> float:
            error = state.outcome.exception() if state.outcome else None
            asked = error.wait if isinstance(error, _TryAgain) else None
            return asked if asked is not None else first_wait * state.attempt_number

        retry = retry_if_exception_type(_TryAgain)
        return Retrying(retry=retry, stop=stop_after_attempt(TRIES), wait=wait, sleep=self.sleep, reraise=True)(action)

    def _send(self, method: str, path: str, query: Mapping[str, Any], body: Json | None = None) -> Reply:
        url = path if path.startswith(("/", "https://", "http://")) else f"/repos/{self.repository}/{path}".rstrip("/")
        reply = self._transport(method, url, {name: value for name, value in query.items() if value is not None}, body)
        if 200 <= reply.status < 300:
            return reply
        raise _refusal(method, url, reply)


def _refusal(method: str, url: str, reply: Reply) -> GitHubError:
    status, message = reply.status, _message(reply.body)
    fault = f"GitHub answered {status} to {method} {url} ({message})."
    if status == 0 or status >= 500:
        fault = fault if status else f"GitHub did not answer {method} {url} ({message})."
        return _TryAgain(fault, "Check the network and GitHub's status, and try again.", status=status, message=message)
    if (wait := _rate_limit_wait(reply, message)) is not None:
        remedy = f"The rate limit resets in about {wait:.0f} seconds; try again then."
        if wait > LONGEST_WAIT:
            return GitHubError(fault, remedy, status=429, message=message)
        error = _TryAgain(fault, remedy, status=429, message=message)
        error.wait = wait
        return error
    area = _PERMISSIONS.get([*url.split("/"), "", "", ""][4], "contents")
    permission = f"`{area}: {'read' if method == 'GET' else 'write'}`"
    if area == "issues" and method != "GET" and re.search(r"/issues/\d", url):  # These routes serve both.
        permission += ", or `pull-requests: write` if that is a pull request"
    remedies = {
        401: "The token is wrong or has expired: set a valid GITHUB_TOKEN.",
        403: f"Give the token the permission {permission}.",
        404: f"Check GITHUB_REPOSITORY, and that the token has the permission {permission}.",
        410: "Turn on Issues in the repository's settings.",
    }
    return GitHubError(fault, remedies.get(status, "Correct what it names."), status=status, message=message)


def _message(body: Any) -> str:
    if not isinstance(body, dict):
        return str(body)[:200]
    details = [
        str(error.get("message") or error) if isinstance(error, dict) else str(error)
        for error in body.get("errors") or []
    ]
    return " ".join("; ".join([str(body.get("message", "")), *details]).split())[:400]


def _rate_limit_wait(reply: Reply, message: str) -> float | None:
    if reply.status not in {403, 429}:
        return None
    if reply.headers.get("retry-after", "").isdigit():
        return float(reply.headers["retry-after"])
    if reply.headers.get("x-ratelimit-remaining") == "0" and reply.headers.get("x-ratelimit-reset", "").isdigit():
        return max(1.0, int(reply.headers["x-ratelimit-reset"]) - time.time())
    return 60.0 if reply.status == 429 or "rate limit" in message.lower() else None
