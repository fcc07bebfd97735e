"""PyGithub, with its own retries and pauses off. Importing it is slow, so only a command that calls the API does."""

from collections.abc import Mapping
from typing import Any

from github import Auth, Github, GithubException

from watchclock.base.errors import GitHubError, UsageError
from watchclock.system.github.client import Json, Reply, Transport

_OPTIONAL = frozenset({"body", "user", "commit_id", "original_commit_id", "pull_request_review_id"})


class _Fields(dict[str, Any]):
    """An older server, or a proxy, may leave fields out. Those that GitHub itself can leave empty are then empty."""

    def __missing__(self, name: str) -> None:
        if name not in _OPTIONAL:
            raise GitHubError(f"GitHub's reply lacks the field `{name}`.", "Check GITHUB_API_URL, and any proxy.")


def _as_fields(data: Any) -> Any:
    if isinstance(data, dict):
        return _Fields({name: _as_fields(value) for name, value in data.items()})
    return list(map(_as_fields, data)) if isinstance(data, list) else data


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
        return Reply(200, headers, _as_fields(data))

    return send
