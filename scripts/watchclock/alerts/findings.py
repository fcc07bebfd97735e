"""What a named check's findings mean for its alert: the same for `audit`, `heartbeat` and the watch."""

from collections.abc import Sequence
from datetime import datetime

from watchclock.alerts.causes import HEARTBEAT
from watchclock.base.finding import Finding, Status, worst
from watchclock.base.problem import Problem, Recovery
from watchclock.base.words import counted
from watchclock.job.job_file import name_from
from watchclock.ledger.health import subject_of


def check_subject(name: str) -> str:
    return f"check:{name}"


def judge(
    name: str, findings: Sequence[Finding], now: datetime, link: str = "", checks: Sequence[object] = ()
) -> tuple[list[Problem], list[Recovery]]:
    """Failed findings are one problem, and all ok is a recovery. `waiting` and `unknown` prove neither.

    Of the `checks` that found them, a heartbeat gives its time zone, and the job whose trouble explains its silence.
    """
    subject, failed = check_subject(name), [finding for finding in findings if finding.status is Status.FAILED]
    if not failed:
        return [], [Recovery(subject, now, link=link)] if findings and worst(findings) is Status.OK else []
    cause, title = "failed", f"{name} has {counted(len(failed), 'failing check')}"
    if all(finding.check == HEARTBEAT for finding in failed):
        cause, title = HEARTBEAT, f"{name} sees no recent work"
    related = frozenset(subject_of(name_from(job)) for check in checks if (job := getattr(check, "job", None)))
    zone = next(filter(None, (getattr(check, "timezone", None) for check in checks)), "UTC")
    return [Problem(subject, cause, title, *joined(failed), now, link=link, related=related, zone=zone)], []


def joined(findings: Sequence[Finding]) -> tuple[str, str]:
    """The summaries as one text, and the remedies as another."""
    remedies = dict.fromkeys(finding.remedy for finding in findings if finding.remedy)
    return " ".join(finding.summary for finding in findings), " ".join(remedies)
