"""Issues and their comments, read in few requests however large the repository is."""

import itertools
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from datetime import datetime
from functools import cached_property

from watchclock.base.errors import GitHubError
from watchclock.system.github.accounts import ACTIONS_BOT, is_app, is_by_insider, login_of
from watchclock.system.github.client import GitHub, Json

_PAGE = 100
_PROBES = 10


@dataclass(frozen=True)
class Issue:
    number: int
    title: str
    body: str
    open: bool
    author: str
    by_insider: bool  # Its author is an installed app or belongs to the repository, and is no passer-by.
    is_pull: bool
    assignees: tuple[str, ...] = ()


class Issues:
    def __init__(self, github: GitHub, token: str) -> None:
        self._github = github
        self._token = token

    @cached_property
    def login(self) -> str:
        """Whose token this is. An app's token cannot ask, and is taken for that of Actions until it has written."""
        if self._token.startswith("ghs_"):
            return ACTIONS_BOT
        try:
            return str(self._github.get("/user")["login"])
        except GitHubError as error:
            if error.status in {403, 404}:
                return ACTIONS_BOT
            raise

    def may_be_us(self, login: str) -> bool:
        """An app's token does not know its own name, so any app may be."""
        return is_app(login) or login == self.login

    def likely_ours(self, label: str | None) -> dict[int, Issue]:
        """The latest issues. In a large repository also those by us or with the label: the latest and the open."""
        found = self._latest()
        if len(found) == _PAGE:
            filters = [{"creator": login} for login in sorted({ACTIONS_BOT, self.login})]
            for only in [*filters, *([{"labels": label}] if label else [])]:
                latest = self._latest(**only)
                found += latest
                if len(latest) == _PAGE:
                    found += map(_issue, self._github.pages("issues", key=None, state="open", **only))
        return {issue.number: issue for issue in found}

    def unlisted(self, known: Iterable[int]) -> dict[int, Issue]:
        """New issues that the lists do not show yet. Lists lag, but an issue can be read by its number at once."""
        numbers = set(known)
        newest = max(numbers, default=0)
        gaps = [self._get(number) for number in range(max(1, newest - _PROBES // 2), newest) if number not in numbers]
        newer = itertools.takewhile(bool, map(self._get, range(newest + 1, newest + 1 + _PROBES)))
        return {issue.number: issue for issue in (*gaps, *newer) if issue}

    def closing(self, number: int) -> tuple[str, datetime]:
        """Who closed it, and when."""
        data = self._github.get(f"issues/{number}")
        at = datetime.fromisoformat(data.get("closed_at") or data["updated_at"])
        return login_of(data, "closed_by"), at

    def assign(self, number: int, logins: Sequence[str]) -> Issue:
        """GitHub leaves out, without a word, those who cannot be assigned."""
        return _issue(self._github.write("POST", f"issues/{number}/assignees", {"assignees": list(logins)}))

    def create(self, fields: Json, *, find: Callable[[], Issue | None]) -> Issue:
        def look() -> Json | None:
            return self._github.get(f"issues/{issue.number}") if (issue := find()) else None

        return _issue(self._github.create("issues", fields, find=look))

    def edit(self, number: int, fields: Json) -> Issue:
        return _issue(self._github.write("PATCH", f"issues/{number}", fields))

    def comment_once(self, number: int, text: str, tag: str, *, author: str = ACTIONS_BOT, again: bool = False) -> None:
        """Comments, unless one of our comments there has `tag` already.

        `author` is a further name under which we may have written. `again`: one may have been sent just now.
        """
        path = f"issues/{number}/comments"

        def is_among(comments: Iterable[Json]) -> bool:
            ours = {author, self.login, ACTIONS_BOT}
            return any(tag in (comment.get("body") or "") and login_of(comment) in ours for comment in comments)

        def find_after_lost_reply() -> Json | None:
            """The list can lag. The issue's own count of comments does not."""
            listed = list(self._github.pages(path))
            arrived = is_among(listed) or self._github.get(f"issues/{number}").get("comments", 0) > len(listed)
            return {} if arrived else None

        if not (find_after_lost_reply() is not None if again else is_among(self._github.pages(path))):
            self._github.create(path, {"body": f"{text}\n\n{tag}"}, find=find_after_lost_reply)

    def _latest(self, **only: str) -> list[Issue]:
        listed = self._github.pages("issues", key=None, state="all", sort="updated", direction="desc", **only)
        return list(map(_issue, itertools.islice(listed, _PAGE)))

    def _get(self, number: int) -> Issue | None:
        try:
            issue = _issue(self._github.get(f"issues/{number}"))
        except GitHubError as error:
            if error.status in {301, 403, 404, 410}:  # Transferred, a pull request out of reach, not there, deleted.
                return None
            raise
        return issue if issue.number == number else None


def _issue(data: Json) -> Issue:
    author = login_of(data)
    return Issue(
        number=data["number"],
        title=data["title"],
        body=data.get("body") or "",
        open=data["state"] == "open",
        author=author,
        by_insider=is_by_insider(data),
        is_pull=bool(data.get("pull_request")),
        assignees=tuple(user["login"] for user in data.get("assignees") or ()),
    )


def label_names(labels: Iterable[Json | str]) -> set[str]:
    """In lower case: GitHub matches labels in any case."""
    return {(label if isinstance(label, str) else label["name"]).casefold() for label in labels}
