"""The guard's settings for one run."""

import json
from collections.abc import Sequence

from watchclock.job.guard_rules import RULES

FORMAT = 1


class Policy:
    """What the guard holds one run to. It is a plain class because importing `dataclasses` would slow every call."""

    def __init__(
        self,
        workspace: str,
        *,
        protect: Sequence[str] = (),
        domains: Sequence[str] = (),
        deny_input: Sequence[tuple[str, str]] = (),
        unguard: Sequence[str] = (),
        private: Sequence[str] = (),
        wrap_up_at: float | None = None,
        ledger_branches: str | None = None,
        publishes: bool = False,
        shared_branches: Sequence[str] = (),
        sandbox: str | None = None,  # The file that says what the sandbox shows.
        throw_away: bool = False,  # Nobody needs the workspace after the run.
        any_command: bool = False,  # It has a sandbox, and no rule of a user's could refuse a command.
    ) -> None:
        self.workspace = workspace
        self.protect = _texts("protect", protect)
        self.domains = _texts("domains", domains)
        self.deny_input = tuple((tool, pattern) for tool, pattern in deny_input)
        self.unguard = _texts("unguard", unguard)
        self.private = _texts("private", private)
        self.wrap_up_at = None if wrap_up_at is None else float(wrap_up_at)
        self.ledger_branches = ledger_branches
        self.publishes = publishes
        self.shared_branches = _texts("shared_branches", shared_branches)
        self.sandbox = sandbox
        self.throw_away = throw_away
        self.any_command = any_command
        for directory in (self.workspace, *self.private):
            if not directory.startswith("/"):
                raise ValueError(f"{directory!r} is not an absolute path")
        for rule in self.unguard:
            if rule not in RULES:
                raise ValueError(f"{rule!r} is not a rule of the guard; the rules are {', '.join(RULES)}")

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Policy) and vars(self) == vars(other)

    def __hash__(self) -> int:
        return hash(self.to_json())

    def __repr__(self) -> str:
        return f"Policy.from_json({self.to_json()!r})"

    def to_json(self) -> str:
        fields = {"v": FORMAT, **vars(self)}
        later = ("shared_branches", "sandbox", "throw_away", "any_command")  # The format began without these.
        return json.dumps({name: value for name, value in fields.items() if value or name not in later})

    @classmethod
    def from_json(cls, text: str | bytes) -> "Policy":
        """Raise on anything but a policy that `to_json` wrote: a guard that guessed would be off unnoticed."""
        fields = json.loads(text)
        if not isinstance(fields, dict) or fields.pop("v", None) != FORMAT:
            raise ValueError(f"not a guard policy of format {FORMAT}")
        return cls(**fields)


def _texts(name: str, values: Sequence[str]) -> tuple[str, ...]:
    if isinstance(values, str) or not all(isinstance(value, str) for value in values):
        raise ValueError(f"{name} must be a list of texts, not {values!r}")
    return tuple(values)
