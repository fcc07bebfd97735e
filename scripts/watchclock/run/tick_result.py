"""What `run`, `gate` and `settle` answer."""

from dataclasses import dataclass
from typing import Any

from watchclock.base.finding import Finding, Status
from watchclock.base.outcomes import Account, Outcome, Reason


@dataclass(frozen=True)
class TickResult:
    job: str
    slot: str
    summary: str
    reason: Reason | None = None  # None: the decision is to run.
    items: tuple[str, ...] = ()
    attempt: int | None = None
    outcome: Outcome | None = None  # A skipped tick has one when it finished an earlier run's work.
    cause: str | None = None
    cost_usd: float | None = None
    findings: tuple[Finding, ...] = ()
    remedy: str = ""
    account: Account | None = None  # For the step summary.

    @property
    def decision(self) -> str:
        return "skip" if self.reason else "run"

    @property
    def exit_code(self) -> int:
        if self.outcome in {Outcome.FAILED, Outcome.STOPPED}:
            return 1
        return 3 if any(finding.status is Status.UNKNOWN for finding in self.findings) else 0

    def to_json(self) -> dict[str, Any]:
        return {
            "job": self.job,
            "slot": self.slot,
            "items": list(self.items),
            "attempt": self.attempt,
            "decision": self.decision,
            "reason": self.reason,
            "outcome": self.outcome,
            "cause": self.cause,
            "cost_usd": self.cost_usd,
            "findings": [finding.to_json() for finding in self.findings],
            "summary": self.summary,
            "remedy": self.remedy,
        }

    @classmethod
    def from_json(cls, data: dict[str, Any]) -> "TickResult":
        typed: dict[str, Any] = {
            "reason": data["reason"] and Reason(data["reason"]),
            "outcome": data["outcome"] and Outcome(data["outcome"]),
            "items": tuple(data["items"]),
            "findings": tuple(map(Finding.from_json, data["findings"])),
        }
        return cls(**{name: value for name, value in (data | typed).items() if name != "decision"})
