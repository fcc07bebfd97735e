"""The client for alerts. GitHub notifies nobody of what their own token did, so it prefers the workflow's token."""

from collections.abc import Mapping
from typing import Any

from watchclock.system.github.client import GitHub, Json, Reply
from watchclock.system.site import Site

ALERT_TOKEN = "WATCHCLOCK_ALERT_TOKEN"  # Each action sets it to `github.token`.


def has_issues(site: Site) -> bool:
    return site.has_github or bool(site.env.get(ALERT_TOKEN) and site.repository)


def alert_client(site: Site) -> GitHub:
    """What the workflow's token may not do, `github_token` does."""
    workflows, given = site.env.get(ALERT_TOKEN), site.env.token
    if workflows in {None, given} or site.repository is None:
        return site.github
    from watchclock.system.github.transport import connect

    first, second = (connect(site.env.api_url, token or workflows or "") for token in (workflows, given))

    def send(method: str, path: str, query: Mapping[str, Any], body: Json | None) -> Reply:
        reply = first(method, path, query, body)
        if reply.status not in {401, 403}:
            return reply
        other = second(method, path, query, body)
        return reply if other.status == 401 else other  # A token that has expired says nothing about this request.

    return GitHub(site.repository, send, site.sleep)
