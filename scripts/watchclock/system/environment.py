"""The process's environment, read once."""

import json
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any

from watchclock.base.errors import UsageError
from watchclock.base.secrets import secret_values
from watchclock.base.words import parse_bool

_OURS_ALONE = frozenset(
    f"WATCHCLOCK_{name}"
    for name in (
        "LEDGER_TOKEN",
        "ALERT_TOKEN",
        "AGENT_TOKEN",
        "APP_TOKEN",
        "SIGNING_KEY",
        "SIGNER",
        "NOTIFY",
        "PING_URL",
        "NAME",
        "PROMPT",
        "CLAUDE_ARGS",
        "SETTINGS",
    )
)
# git sets these for a hook. With them, a command in a temporary workspace would act on the person's clone.
_OF_ONE_CLONE = frozenset({"GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_COMMON_DIR", "GIT_PREFIX"})


@dataclass(frozen=True)
class Environment:
    variables: Mapping[str, str] = field(repr=False)
    # Replaces variables for git, and for any program that starts outside a sandbox once that has a workspace.
    safeguards: dict[str, str] = field(default_factory=dict, repr=False, compare=False)

    def get(self, name: str) -> str | None:
        """A variable's value. Actions sets an input that was left out to the empty string, so that is None too."""
        return self.variables.get(name, "").strip() or None

    def flag(self, name: str) -> bool:
        try:
            return parse_bool(self.get(name) or "false")
        except ValueError as error:
            raise UsageError(f"{name}: {error}") from None

    @cached_property
    def inherited(self) -> dict[str, str]:
        """What the programs that we start may see."""
        # Where the repository is not in a .git folder, git cannot find it without being told.
        is_found = ".git" in Path(self.variables.get("GIT_DIR", ".git")).parts
        hidden = _OURS_ALONE | _OF_ONE_CLONE if is_found else _OURS_ALONE
        return {name: value for name, value in self.variables.items() if name not in hidden}

    @cached_property
    def secrets(self) -> tuple[str, ...]:
        return secret_values(self.variables)

    @property
    def on_actions(self) -> bool:
        return self.get("GITHUB_ACTIONS") == "true"

    @property
    def token(self) -> str | None:
        return self.get("GITHUB_TOKEN") or self.get("GH_TOKEN")

    @property
    def agent_token(self) -> str | None:
        return self.get("WATCHCLOCK_AGENT_TOKEN")

    @property
    def server_url(self) -> str:
        return (self.get("GITHUB_SERVER_URL") or "https://github.com").rstrip("/")

    @property
    def api_url(self) -> str:
        return (self.get("GITHUB_API_URL") or "https://api.github.com").rstrip("/")

    @property
    def graphql_url(self) -> str:
        return f"{self.api_url.removesuffix('/v3')}/graphql"

    @property
    def repository(self) -> str | None:
        return self.get("GITHUB_REPOSITORY")

    @property
    def run_id(self) -> str | None:
        return self.get("GITHUB_RUN_ID") if self.on_actions else None

    @property
    def run_url(self) -> str:
        return f"{self.server_url}/{self.repository}/actions/runs/{self.run_id}" if self.run_id else ""

    @property
    def event_name(self) -> str | None:
        return self.get("GITHUB_EVENT_NAME") if self.on_actions else None

    @cached_property
    def event(self) -> dict[str, Any]:
        path = self.get("GITHUB_EVENT_PATH")
        if not (self.on_actions and path):
            return {}
        try:
            return dict(json.loads(Path(path).read_bytes()))
        except (OSError, ValueError, TypeError) as error:
            raise UsageError(
                f"GITHUB_EVENT_PATH ({path}) cannot be read: {error}.", "Unset it, or fix the file."
            ) from None

    @property
    def workflow_file(self) -> str | None:
        """The running workflow's file name, from `owner/repo/.github/workflows/x.yml@ref`."""
        return (self.get("GITHUB_WORKFLOW_REF") or "").partition("@")[0].rpartition("/")[2] or None

    @property
    def workflow_path(self) -> str:
        """That file from the top of the repository. Off Actions there is no file at this path."""
        return f".github/workflows/{self.workflow_file}"

    @property
    def workflow_name(self) -> str | None:
        """Its file's name without the ending, which stays when the workflow gets another title."""
        return (self.workflow_file or "").rpartition(".")[0] or self.get("GITHUB_WORKFLOW")
