"""The REST API as a function call: signs the caller in, applies faults and finds the route."""

import threading
from urllib.parse import unquote

from support.github import (  # noqa: F401 - the routes fill ROUTES
    graphql,
    routes_actions,
    routes_issues,
    routes_pulls,
    routes_reactions,
    routes_repository,
    routes_settings,
    tls,
)
from support.github.faults import Faults
from support.github.routing import GRAPHQL, ROUTES, Refusal, Reply, Request, require
from support.github.state import Repository


class FakeGitHub(Repository):
    """`git` is a BareRepository, or {branch: SHA}."""

    def __init__(self, git, full_name="acme/demo"):
        super().__init__(git, full_name)
        self.faults = Faults(self.now)
        self.requests = []
        self.git_requests = []
        self.lock = threading.RLock()

    @property
    def clone_url(self):
        return f"{self.url}/{self.full_name}.git"

    @property
    def https_url(self):
        """The same port speaks TLS to a client that trusts `certificate`."""
        return self.url.replace("http:", "https:")

    @property
    def certificate(self):
        return tls.certificate()

    @property
    def env(self):
        return {
            "GITHUB_TOKEN": self.token,
            "GITHUB_API_URL": self.url,
            "GITHUB_GRAPHQL_URL": f"{self.url}/graphql",
            "GITHUB_SERVER_URL": self.url,
            "GITHUB_REPOSITORY": self.full_name,
        }

    def writes(self):
        return [request for request in self.requests if request.method != "GET" and request.path not in graphql.PATHS]

    def handle(self, method, path, query=None, body=None, token=None):
        request = Request(method, path, dict(query or {}), body or {}, self.tokens.get(token))
        with self.lock:
            self.requests.append(request)
            reply = self.faults.apply(request, lambda: self._answer(request, token))
        request.status = reply.status
        return reply

    def _answer(self, request, secret):
        try:
            if secret and not request.token:
                raise Refusal(401, "Bad credentials")
            if request.method != "GET" and not request.token:
                raise Refusal(401, "Requires authentication")
            if request.method == "POST" and request.path in graphql.PATHS:
                return Reply(200, graphql.answer_graphql(self, request), operation=GRAPHQL)
            route, arguments = self._route(request)
            require(request, *route.scopes)
            reply = route.answer(self, request, **arguments)
        except Refusal as refusal:
            return refusal.reply
        reply = reply if isinstance(reply, Reply) else Reply(200, reply)
        reply.operation = route.template
        return reply

    def _route(self, request):
        # GitHub Enterprise Server has the same API under /api/v3.
        path = request.path.removeprefix("/api/v3")
        for route in ROUTES:
            if route.method == request.method and (match := route.pattern.fullmatch(path)):
                arguments = {name: unquote(value) for name, value in match.groupdict().items()}
                if "repo" not in arguments or self._shows(f"{arguments.pop('owner')}/{arguments.pop('repo')}", request):
                    return route, arguments
        raise Refusal(404, "Not Found")

    def _shows(self, full_name, request):
        return full_name.casefold() == self.full_name.casefold() and (request.token or not self.private)
