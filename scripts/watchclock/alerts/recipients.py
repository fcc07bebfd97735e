"""Who hears of an alert. Nobody may be watching the repository, so an issue has to name a person."""

import logging
import re
from collections.abc import Iterator
from functools import cached_property
from typing import Any

from watchclock.base.errors import GitHubError
from watchclock.job.config import JOBS_FOLDER, AlertSettings
from watchclock.system.environment import Environment
from watchclock.system.github.accounts import login_of
from watchclock.system.github.client import GitHub, Json

log = logging.getLogger(__name__)

_MOST_ASKED = 5  # People whose permission is asked for.
# The account behind the commits that GitHub's own pages make.
_NO_PERSON = frozenset({"web-flow", "ghost"})


class Recipients:
    def __init__(self, github: GitHub, env: Environment, settings: AlertSettings, writer: str) -> None:
        """`writer` is the login that writes the alert. GitHub notifies nobody of what their own token did."""
        self._github = github
        self._env = env
        self._writer = writer
        self.configured = [name.removeprefix("@") for name in settings.assignees]
        self.wanted = bool(self.configured) or "assignees" not in settings.model_fields_set

    def first_choice(self) -> list[str]:
        return self.configured or (self.default if self.wanted else [])

    @cached_property
    def default(self) -> list[str]:
        """The repository's owner or, in an organisation, a person with write access who is close to the job."""
        owner = (self._get("") or {}).get("owner") or {}
        if owner.get("type") == "User" and self._is_person(owner["login"]):
            return [owner["login"]]
        asked: dict[str, str | None] = {}
        for login in filter(self._is_person, self._close_to_the_job()):
            if login not in asked and len(asked) < _MOST_ASKED:
                asked[login] = (self._get(f"collaborators/{login}/permission") or {}).get("permission")
                if asked[login] in {"admin", "write"}:
                    return [login]
        # One whose permission GitHub would not tell is a better guess than one who is known to have none.
        return (self._members() or [login for login, permission in asked.items() if permission is None])[:1]

    def _close_to_the_job(self) -> Iterator[str]:
        # On a schedule the actor is whoever last changed the cron, which may be a merge queue or another bot.
        yield from (self._env.get(name) or "" for name in ("GITHUB_ACTOR", "GITHUB_TRIGGERING_ACTOR"))
        workflow = [self._env.workflow_path] if self._env.workflow_file else []
        for path in (*workflow, JOBS_FOLDER):
            commits = self._get("commits", path=path, per_page=10) or ()
            yield from (login_of(commit, "author") for commit in commits)

    def _members(self) -> list[str]:
        """Those with write access, administrators first."""
        listed: list[Json] = self._get("collaborators", per_page=100) or []
        rights = {each["login"]: each.get("permissions") or {} for each in listed if self._is_person(each["login"])}
        writers = [login for login in rights if rights[login].get("push")]
        return sorted(writers, key=lambda login: not rights[login].get("admin"))

    def _is_person(self, login: str) -> bool:
        return is_login(login) and login not in _NO_PERSON and login.lower() != self._writer.lower()

    def _get(self, route: str, **query: Any) -> Any:
        """An alert for nobody in particular is better than no alert, so a refusal only rules out a source."""
        try:
            return self._github.get(route, **query)
        except GitHubError as error:
            log.debug("%s", error)
            return None


def is_login(name: str) -> bool:
    """Not an app's, whose login ends in `[bot]`, nor a team's."""
    return re.fullmatch(r"[A-Za-z0-9][\w-]{0,38}", name, re.ASCII) is not None
