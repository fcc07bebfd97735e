"""What a check, a watcher or a lint rule says."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from enum import StrEnum
from typing import Any


class Status(StrEnum):
    """From best to worst."""

    OK = "ok"
    WAITING = "waiting"
    UNKNOWN = "unknown"
    FAILED = "failed"

    @property
    def exit_code(self) -> int:
        return {Status.FAILED: 1, Status.UNKNOWN: 3}.get(self, 0)


@dataclass(frozen=True)
class Finding:
    check: str
    status: Status
    summary: str
    evidence: Mapping[str, Any] = field(default_factory=dict)
    remedy: str = ""

    @property
    def leaves(self) -> list["Finding"]:
        """Itself or, for a group of checks, what its members found."""
        members = map(Finding.from_json, self.evidence.get("alternatives", ()))
        return [leaf for member in members for leaf in member.leaves] or [self]

    def to_json(self) -> dict[str, Any]:
        return {
            "check": self.check,
            "status": self.status.value,
            "summary": self.summary,
            "evidence": dict(self.evidence),
            "remedy": self.remedy,
        }

    @classmethod
    def from_json(cls, data: Mapping[str, Any]) -> "Finding":
        return cls(data["check"], Status(data["status"]), data["summary"], data["evidence"], data["remedy"])


def leaves_of(findings: Iterable[Finding]) -> list[Finding]:
    return [leaf for finding in findings for leaf in finding.leaves]


def worst(findings: Iterable[Finding]) -> Status:
    return max((finding.status for finding in findings), key=list(Status).index, default=Status.OK)
