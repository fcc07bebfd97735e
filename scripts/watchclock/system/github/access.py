"""Who may write to the repository. `author_association` cannot say: it hides private members, and includes readers."""

from urllib.parse import quote

from watchclock.base.errors import GitHubError
from watchclock.system.github.client import GitHub

_WRITES = {"admin", "maintain", "write"}


def has_write_access(github: GitHub, login: str) -> bool:
    try:
        return github.get(f"collaborators/{quote(login, safe='')}/permission")["permission"] in _WRITES
    except GitHubError as error:
        if error.status == 404:  # An app, or an account that is gone.
            return False
        raise
