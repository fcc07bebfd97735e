"""Why a call is refused, and what the agent may do instead."""

import re

from watchclock.guard.policy import Policy

# These are not in RULES, because the other rules rest on them and nobody may switch them off.
UNREADABLE = "unreadable"
OWN_FILES = "own-files"
SANDBOX = "sandbox"

_REPORT = "If the work needs it, say so in your final message and go on with the rest."
_PUBLISHED = "Leave your changes in the working tree: watchclock commits and publishes them."
_ALLOWED_WAY = {
    "recursive-delete": "Remove files by name with `rm FILE`, and empty directories with `rmdir`. Keep drafts in /tmp.",
    "stage-all": "Name each file: `git add PATH...`, then `git commit -m MESSAGE`.",
    "discard-work": "Edit files back by hand, undo a commit with `git revert`, and change branch with `git switch`.",
    "force-push": "Add a commit and use a plain `git push`, or push to a new branch.",
    "ledger-write": "Only watchclock writes the ledger. Read it with `watchclock status`.",
    "background": "Run it in the foreground and wait for it to end, under `timeout` if it may hang.",
    "schedule": f"Nobody is there, and nothing runs after you stop: do the work now. {_REPORT}",
    "start-workflow": f"Workflows start from their own triggers; you may list and view them. {_REPORT}",
    "start-agent": "Do the work yourself, or with a subagent in the foreground.",
    "merge": "Leave the pull request open: a person merges it. Merge only into a branch of your own.",
    "read-credentials": f"Tools find their own credentials, and `printenv NAME` shows any other variable. {_REPORT}",
    "protected-path": f"You may read it, and write elsewhere in the workspace. {_REPORT}",
    SANDBOX: f"Use the files of the workspace. Only Bash can see the /tmp of the sandbox. {_REPORT}",
    OWN_FILES: "Write in the workspace, and leave the run's own files as they are.",
    UNREADABLE: "Write it more plainly: short commands, spelled out, with long text saved to a file first.",
}
_EXCERPT_LENGTH = 200
_SECRET_NAME = (
    r"(?i)^(?!HAS_|IS_|USE_).*(?<![^_])(?<!PAGE_)(TOKEN|SECRET|PASSWORD|PASSWD|CREDENTIALS?|PAT|WEBHOOK_URL"
    r"|(DB|SMTP)_PASS|(API|ACCESS|PRIVATE|SECRET|SSH|DEPLOY|SIGNING|OPENAI|ANTHROPIC|STRIPE)_?KEY)_?\d*$"
)


class Refusal:
    """One broken rule. `what` is a sentence without its full stop."""

    def __init__(self, rule: str, what: str) -> None:
        self.rule = rule
        self.what = what

    def message(self, policy: Policy) -> str:
        return f"watchclock guard refused this call [{self.rule}]: {self.what}. {self._allowed_way(policy)}"

    def _allowed_way(self, policy: Policy) -> str:
        if policy.publishes and self.rule in ("stage-all", "force-push"):
            return _PUBLISHED
        if self.rule == "outside-workspace":
            return f"Write under {policy.workspace}."
        if self.rule == "domains":
            return f"Use only these hosts and their subdomains, spelled out: {', '.join(policy.domains)}. {_REPORT}"
        if self.rule == "deny-input":
            return f"Leave that step to a person, and do not look for another way to it. {_REPORT}"
        return _ALLOWED_WAY[self.rule]


class UnreadableCall(Exception):
    """The guard cannot tell what a call would do."""


def unknown(name: str = "") -> str:
    """Stand in for text that exists only when the command runs. The marks are private-use characters."""
    return f"\ue000{name}\ue001"


def is_known(text: str) -> bool:
    return "\ue000" not in text


def is_secret_name(variable: str) -> bool:
    return re.search(_SECRET_NAME, variable) is not None


def known_start(text: str) -> str:
    return text.partition("\ue000")[0]


def unknown_names(text: str) -> list[str]:
    return [part.partition("\ue001")[0] for part in text.split("\ue000")[1:]]


def excerpt(text: str) -> str:
    """Quote a part of the call for a message."""
    shown = re.sub("\ue000(\\w*)\ue001", lambda match: f"${match[1]}" if match[1] else "...", text)
    return f"`{shown[:_EXCERPT_LENGTH]}{'...' if len(shown) > _EXCERPT_LENGTH else ''}`"
