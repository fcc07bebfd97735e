"""The bundle: what the work hands to settle. It names no path of the machine, so any runner can settle it."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import cache
from typing import Any, Literal

from pydantic import ConfigDict, TypeAdapter, with_config

from watchclock.base.ending import Ending
from watchclock.base.finding import Finding
from watchclock.run.verdict import Work


@with_config(ConfigDict(ser_json_bytes="base64", val_json_bytes="base64"))
@dataclass(frozen=True)
class Bundle:
    claim: str  # The id of the claim that it answers.
    work: Work
    findings: tuple[Finding, ...] = ()  # Of the checks that read the workspace.
    refusal: str = ""  # Why the changes must not be published.
    base: str | None = None  # What the patch applies to, if the work pulled newer commits than its claim names.
    also_done: tuple[str, ...] = ()  # Items that the run's own changes brought about.
    # Set for a bundle from another job, where settle runs no program: what the `command` checks that are left found.
    commands: Mapping[str, Finding] | None = None
    error: bool = False  # The work job ended with an error of watchclock's. The ending has its words, and that is all.
    # These are files. They travel beside the manifest.
    patch: bytes = b""  # What is to be published.
    unpublished: bytes = b""  # Other changes, which are saved if the run does not deliver.
    state: Mapping[str, bytes] = field(default_factory=dict)
    outbox: Mapping[str, bytes] = field(default_factory=dict)  # By name, as written. Settle reads and validates them.
    ticket: bytes = b""  # A copy of the stored one, in case the ledger is deleted. The ticket's line vouches for it.
    v: Literal[1] = 1

    @staticmethod
    def without_work(claim: str, ending: Ending | None = None) -> "Bundle":
        """For a run that has handed nothing over, or only how it ended."""
        return Bundle(claim, Work(ending or Ending(), changed=False, publishable=False, checked=False))

    @staticmethod
    def of_error(claim: str, fault: str, remedy: str, cost_usd: float | None) -> "Bundle":
        ending = Ending(summary=fault, remedy=remedy, cost_usd=cost_usd)
        return replace(Bundle.without_work(claim, ending), error=True)

    def to_json(self) -> Any:
        return _codec().dump_python(self, mode="json")

    def manifest(self) -> Any:
        return _codec().dump_python(self, mode="json", exclude={"patch", "unpublished", "state", "outbox", "ticket"})

    @staticmethod
    def from_manifest(manifest: Any, **files: Any) -> "Bundle":
        return replace(_codec().validate_python(manifest), **files)


@cache
def _codec() -> TypeAdapter[Bundle]:
    return TypeAdapter(Bundle)
