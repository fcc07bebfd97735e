"""Requests, replies and the table of routes, with the paging and sorting that every list shares."""

import math
import re
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any
from urllib.parse import urlencode

from support.git import moment
from support.github.records import Lag, Token

REPO = "/repos/{owner}/{repo}"
ROUTES = []
GRAPHQL = "graphql"  # The one operation that the API description does not cover.


@dataclass
class Request:
    method: str
    path: str
    query: dict = field(default_factory=dict)
    body: Any = None
    token: Token | None = None
    status: int | None = None
    lag: Lag | None = field(default=None, repr=False)


@dataclass
class Reply:
    """`lost` means that the client never gets it. `operation` is the route's path in GitHub's API description."""

    status: int
    json: Any = None
    headers: dict = field(default_factory=dict)
    content: bytes = b""
    lost: bool = False
    operation: str | None = None


class Refusal(Exception):
    def __init__(self, status, message, errors=None, headers=None):
        body = {"message": message, "documentation_url": "https://docs.github.com/rest", "status": str(status)}
        self.reply = Reply(status, body | ({"errors": errors} if errors else {}), headers or {})


def invalid(resource, code="custom", **details):
    return Refusal(422, "Validation Failed", [{"resource": resource, "code": code, **details}])


def found(thing):
    if thing is None:
        raise Refusal(404, "Not Found")
    return thing


@dataclass(frozen=True)
class Route:
    method: str
    template: str
    pattern: re.Pattern
    scopes: tuple[str, ...]
    answer: Callable


def route(method, template, *scopes):
    """Registers a route under its path in GitHub's API description. A token needs any one of `scopes`."""

    def placeholder(match):
        numeric = match[1].endswith(("_number", "comment_id", "review_id", "run_id"))
        text = "[0-9]+" if numeric else ".+" if match[1] in ("ref", "branch", "name") else "[^/]+"
        return f"(?P<{match[1]}>{text})"

    def register(answer):
        ROUTES.append(Route(method, template, re.compile(re.sub(r"\{(\w+)\}", placeholder, template)), scopes, answer))
        return answer

    return register


def require(request, *scopes):
    token, level = request.token, "read" if request.method == "GET" else "write"
    if not token and {"secrets", "administration"}.intersection(scopes):
        raise Refusal(401, "Requires authentication")
    if token and scopes and not any(token.may(level, scope) for scope in scopes):
        holder = "integration" if token.is_installation else "personal access token"
        raise Refusal(403, f"Resource not accessible by {holder}")
    if level == "write" and "actions" in scopes:
        require_push_access(request)


def require_push_access(request, unless_by=None):
    """Without push access, people may change only what they wrote."""
    if not request.token.push_access and request.token.login != unless_by:
        raise Refusal(403, "Must have admin rights to Repository.")


def time_in(text):
    try:
        return moment(text if len(text) > len("2000-01-01") else f"{text}T00:00:00Z")
    except ValueError:
        raise Refusal(422, f"{text} is not in ISO 8601 format: YYYY-MM-DDTHH:MM:SSZ") from None


def updated_since(request, things):
    if "since" not in request.query:
        return things
    since = time_in(request.query["since"])
    return [each for each in things if each.updated_at >= since]


def ordered(request, things, direction):
    time = "updated_at" if request.query.get("sort") == "updated" else "created_at"
    descending = request.query.get("direction", direction) == "desc"
    return sorted(things, key=lambda each: (getattr(each, time), each.id), reverse=descending)


def caught_up(github, request, things):
    """Leaves out what still lags. Only a first page counts as a list, so that one listing's pages agree."""
    now, first_page = github.now(), int(request.query.get("page", 1)) == 1
    for thing in things:
        if thing.lag and first_page:
            if thing.lag.lists <= 0 and now >= thing.lag.until:
                thing.lag = None
            else:
                thing.lag.lists -= 1
    return [thing for thing in things if not thing.lag]


def page(github, request, things, render, key=None):
    """One page of `things`, bare or under `key` with their count."""
    size = min(int(request.query.get("per_page", 30)), github.max_per_page)
    number, last = int(request.query.get("page", 1)), math.ceil(len(things) / size)
    neighbours = {"next": number + 1, "last": last} if number < last else {}
    if number > 1:
        neighbours |= {"prev": number - 1, "first": 1}
    links = ", ".join(
        f'<{github.url}{request.path}?{urlencode(request.query | {"page": target})}>; rel="{relation}"'
        for relation, target in neighbours.items()
    )
    items = [render(github, thing) for thing in things[(number - 1) * size : number * size]]
    return Reply(200, {"total_count": len(things), key: items} if key else items, {"Link": links} if links else {})
