"""The repository as doctor reads it: each question is asked once, and nothing is written to the user's clone."""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

from watchclock.base.errors import CannotLook, GitHubError
from watchclock.base.finding import Finding
from watchclock.report.doctor.findings import unknown
from watchclock.system.branches import Branches
from watchclock.system.git import Git
from watchclock.system.github.client import Json
from watchclock.system.site import Site


@dataclass
class Repository:
    site: Site
    scratch: Git  # A temporary repository, which takes all that is fetched or committed.
    _answers: dict[str, Any] = field(default_factory=dict)
    _silence: CannotLook | None = None

    def get(self, path: str = "") -> Json:
        answer: Json = self._once(path, lambda: self.site.github.get(path))
        return answer

    def listed(self, path: str, key: str | None = None) -> list[Json]:
        answer: list[Json] = self._once(path, lambda: list(self.site.github.pages(path, key=key)))
        return answer

    def _once(self, path: str, ask: Callable[[], Any]) -> Any:
        """Where GitHub does not answer, or refuses the token itself, asking more would only take time."""
        if path not in self._answers:
            try:
                self._answers[path] = self._silence or ask()
            except CannotLook as error:
                self._answers[path] = error
                if status_of(error) in {0, 401, 429}:
                    self._silence = error
        if isinstance(answer := self._answers[path], CannotLook):
            raise answer
        return answer

    @cached_property
    def default_branch(self) -> tuple[str, str] | None:
        """Its name and its commit. None where nothing was pushed."""
        return Branches(self.scratch, self.site.origin).default() if self.site.origin else None

    def unread(self, check: str, what: str, error: CannotLook, page: str, **evidence: Any) -> Finding:
        """`page` is where a person sees it, below the repository's address."""
        address = f"{self.site.env.server_url}/{self.site.repository or 'OWNER/REPOSITORY'}/{page}"
        if status_of(error) in {403, 404}:
            remedy = f"Look at {address}, or run doctor in a terminal with an administrator's token in GH_TOKEN."
            return unknown(check, f"This token may not read {what}.", remedy, **evidence)
        remedy = f"{error.remedy} Or look at {address}."
        return unknown(check, f"Could not read {what}. {error.fault}", remedy, **evidence)


def status_of(error: CannotLook) -> int:
    return error.status if isinstance(error, GitHubError) else 0
