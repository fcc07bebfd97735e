"""PyGithub, with its own retries and pauses off. Importing it is slow, so only a command that calls the API does."""

from collections.abc import Mapping
from typing import Any

from github import Auth, Github, GithubException

from watchclock.base.errors import UsageError
from watchclock.system.github.client import Json, Reply, Transport


def connect(api_url: str, token: str) -> Transport:
    if not api_url.startswith(("https://", "http://")):
        raise UsageError(f"GITHUB_API_URL is {api_url!r}, which is not a URL.", "Write it like https://api.github.com.")
    requester = Github(
        base_url=api_url,
        auth=Auth.Token(token),
        user_agent="watchclock",
        timeout=20,
        retry=None,
        seconds_between_requests=None,
        seconds_between_writes=None,
    ).requester

    def send(method: str, path: str, query: Mapping[str, Any], body: Json | None) -> Reply:
        try:
            headers, data = requester.requestJsonAndCheck(method, path, parameters=dict(query), input=body)
        except GithubException as error:
            return Reply(error.status, error.headers or {}, error.data)
        except (OSError, ValueError, RuntimeError) as error:  # No connection, half a reply, a redirect to elsewhere.
            return Reply(0, {}, type(error).__name__)
        return Reply(200, headers, data)

    return send
