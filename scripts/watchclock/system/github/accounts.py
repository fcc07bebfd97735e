"""Accounts on GitHub: who wrote something, whether that is an app, and who may write to the repository."""

from urllib.parse import quote

from watchclock.base.errors import GitHubError
from watchclock.system.github.client import GitHub, Json

ACTIONS_BOT = "github-actions[bot]"
INSIDERS = frozenset({"OWNER", "MEMBER", "COLLABORATOR"})  # Values of `author_association`.
_WRITES = {"admin", "maintain", "write"}


def login_of(thing: Json, field: str = "user") -> str:
    """Empty for an account that was deleted."""
    return str((thing.get(field) or {}).get("login", ""))


def is_app(login: str) -> bool:
    return login.endswith("[bot]")


def is_by_insider(post: Json) -> bool:
    return is_app(login_of(post)) or post.get("author_association", "MEMBER") in INSIDERS


def permission_of(github: GitHub, login: str) -> str:
    """`author_association` cannot say who may write: it hides private members, and includes readers."""
    return str(github.get(f"collaborators/{quote(login, safe='')}/permission")["permission"])


def has_write_access(github: GitHub, login: str) -> bool:
    try:
        return permission_of(github, login) in _WRITES
    except GitHubError as error:
        if error.status == 404:  # An app, or an account that is gone.
            return False
        raise
