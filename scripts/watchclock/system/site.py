"""Everything that a command may look at. Each part is found when it is first needed."""

import time
from collections.abc import Callable
from dataclasses import dataclass
from datetime import datetime
from functools import cached_property
from pathlib import Path

from watchclock.base.errors import CannotLook, UsageError
from watchclock.system.environment import Environment
from watchclock.system.git import Git, Remote
from watchclock.system.github.client import GitHub
from watchclock.system.remotes import find_remote, repository_of


@dataclass
class Site:
    directory: Path
    env: Environment
    now: Callable[[], datetime]
    sleep: Callable[[float], None] = time.sleep

    @cached_property
    def git(self) -> Git:
        return Git.discover(self.directory, self.env)

    @cached_property
    def in_repository(self) -> bool:
        try:
            return bool(self.git)
        except UsageError:
            return False

    @property
    def root(self) -> Path:
        """Where relative paths start: the top of the repository, or the folder itself when it is in none."""
        return self.git.root if self.in_repository else self.directory

    @cached_property
    def origin(self) -> Remote | None:
        return find_remote(self.git)

    @cached_property
    def repository(self) -> str | None:
        if self.env.repository:
            return self.env.repository
        return repository_of(self.origin.url) if self.in_repository and self.origin else None

    @property
    def has_github(self) -> bool:
        return bool(self.env.token and self.repository)

    @cached_property
    def github(self) -> GitHub:
        if self.env.token is None:
            raise CannotLook("There is no GitHub token.", "Set GITHUB_TOKEN or GH_TOKEN.")
        if self.repository is None:
            raise CannotLook("The GitHub repository is not known.", "Set GITHUB_REPOSITORY to owner/name.")
        from watchclock.system.github.transport import connect

        return GitHub(self.repository, connect(self.env.api_url, self.env.token), self.sleep)
