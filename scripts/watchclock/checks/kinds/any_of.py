"""`any_of`: one of several checks holds."""

from collections.abc import Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, Any, Self

from pydantic import Field

from watchclock.base.finding import Finding, Status
from watchclock.base.yaml_document import Fragment
from watchclock.checks.base import Check, Context
from watchclock.checks.engine import look_safely, parse_checks

if TYPE_CHECKING:
    from watchclock.job.job_file import Job


class AnyOf(Check):
    """One of several checks holds."""

    kind = "any_of"
    local = False
    takes_turns = True
    lags = True
    shorthand = "checks"

    checks: Any = Field(description="The alternatives. They inherit the group's `since` and `grace`.")

    @classmethod
    def parse(cls, options: Fragment) -> Self:
        is_long_form = options.at("checks").value is not None
        members = parse_checks(options.at("checks") if is_long_form else options)
        if not members:
            raise options.error("any_of has no alternatives.", "List the checks under it.")
        group = super().parse(options if is_long_form else replace(options, value={"checks": []}))
        return group.model_copy(update={"checks": tuple(map(group._hand_down, members))})

    def _hand_down(self, member: Check) -> Check:
        shared = {"since": self.since, "grace": self.grace}
        update: dict[str, Any] = {
            name: value for name, value in shared.items() if value is not None and getattr(member, name) is None
        }
        if isinstance(member, AnyOf):
            update["checks"] = tuple(map(self._hand_down, member.checks))
        return member.model_copy(update=update)

    def within(self, job: "Job", *, alone: bool) -> Self:
        return self.model_copy(update={"checks": tuple(check.within(job, alone=alone) for check in self.checks)})

    @property
    def leaves(self) -> Sequence[Check]:
        return [leaf for check in self.checks for leaf in check.leaves]

    def beside(self, finding: Finding, proofs: Sequence[Finding]) -> Finding:
        if finding.status is not Status.OK:
            return finding
        held = Finding.from_json(finding.evidence["alternatives"][0])
        seen = next(check for check in self.checks if check.kind == held.check).beside(held, proofs)
        return self.finding(seen.status, seen.summary, {"alternatives": [seen.to_json()]}, seen.remedy)

    @property
    def is_local(self) -> bool:
        return all(check.is_local for check in self.checks)

    @property
    def proves_delivery(self) -> bool:
        return all(check.proves_delivery for check in self.checks)

    @property
    def is_hearsay(self) -> bool:
        return any(check.is_hearsay for check in self.checks)

    def describe(self) -> str:
        return "One of these: " + " Or: ".join(check.describe() for check in self.checks)

    def look(self, context: Context) -> Finding:
        # The group does the waiting, so that no alternative is waited for while another already holds.
        without_waiting = replace(context, patient=False)
        found: dict[int, Finding] = {}
        pending = list(range(len(self.checks)))
        while pending:
            for index in pending:
                found[index] = look_safely(self.checks[index], without_waiting)
                if found[index].status is Status.OK:
                    return self.finding(Status.OK, found[index].summary, {"alternatives": [found[index].to_json()]})
            pending = [i for i in pending if self.checks[i].lags and found[i].status is not Status.UNKNOWN]
            if pending and not context.wait_for_lists():
                break
        findings = list(found.values())
        return self.finding(
            min((finding.status for finding in findings), key=list(Status).index),
            "No alternative holds. " + " ".join(finding.summary for finding in findings),
            {"alternatives": [finding.to_json() for finding in findings]},
            " Or: ".join(dict.fromkeys(finding.remedy for finding in findings if finding.remedy)),
        )
