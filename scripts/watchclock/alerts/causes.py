"""Which problems share an issue, and which are only symptoms of another."""

from datetime import datetime, timedelta

from watchclock.alerts.marker import Alert, Key, Phase
from watchclock.base.outcomes import FREE, Cause
from watchclock.base.problem import Problem
from watchclock.job.config import JOBS_FOLDER

RAISED = "raised"  # The cause of every alert that is raised by key.
HEARTBEAT = "heartbeat"
ERROR = "error"  # It ended a tick, a round of the watch or a heartbeat.
ACCOUNT_WIDE = frozenset({*FREE, "paused-switch"})
# A cause that nobody has reported for this long speaks for no other subject. It outlasts a monthly schedule.
LAPSE = timedelta(days=35)

_CONFIG = f"{JOBS_FOLDER}/config.y"
_FAILURES = frozenset(Cause) - FREE
_SYMPTOMS = frozenset({HEARTBEAT, "overdue", "never-started", "late", "streak"})
_TROUBLE = _FAILURES | {
    "stopped", "waiting", "open-prs", "paused-breaker", "paused-budget", "source-failed", "invalid", "stuck", ERROR,
}  # fmt: skip
_RESUMED_BY_CLOSING = frozenset({"paused-manual", "paused-breaker"})
_ON_PURPOSE = frozenset({"paused-manual", "ended"})
# Within one subject, an issue with the first cause takes the place of the others.
_REPLACES = {
    "open-prs:old": frozenset({"open-prs"}),
    "paused-breaker": _FAILURES,
    "paused-budget": frozenset({"budget-80"}),
    ERROR: frozenset({"invalid", "unknown", "quiet", Cause.LOST}),
    "failed": frozenset({"unknown"}),
    HEARTBEAT: frozenset({"unknown"}),
}


def kind_of(name: str) -> str:
    """`job` for the subject `job:nightly`, and `stopped` for the cause `stopped:12`."""
    return name.partition(":")[0]


def name_of(subject: str) -> str:
    return subject.partition(":")[2] or subject


def key_of(problem: Problem) -> Key:
    cause = kind_of(problem.cause)
    if cause in ACCOUNT_WIDE and kind_of(problem.subject) == "job":
        return f"account:{cause}", cause
    return problem.subject, problem.cause


def replaces(cause: str, other: str) -> bool:
    return kind_of(other) in _REPLACES.get(cause, ())


def stops_work(alert: Alert, subject: str) -> bool:
    """Whether the alert tells people that this job's work is not being delivered."""
    marker = alert.marker
    if marker.phase is Phase.STANDBY or subject not in {marker.subject, *marker.affected}:
        return False
    return kind_of(marker.cause) in _TROUBLE | _ON_PURPOSE | ACCOUNT_WIDE | {"overdue", "never-started", "late"}


def explains(alert: Alert, other: Alert, now: datetime) -> bool:
    """Whether `other` would tell people nothing that `alert` does not."""
    cause, effect = alert.marker, other.marker
    symptom = kind_of(effect.cause)
    if cause.subject == effect.subject and replaces(cause.cause, effect.cause):
        return True
    if all(each.marker.cause == ERROR and _CONFIG in each.text for each in (alert, other)):
        # One broken config.yml ends every command. The first issue about it stands for all.
        return (alert.number is None, alert.number, cause.key) < (other.number is None, other.number, effect.key)
    if symptom not in _SYMPTOMS:
        return False
    if alert.acknowledged and cause.cause in _RESUMED_BY_CLOSING:
        return False
    # Causes are compared whole here: trouble with one item, `stopped:12`, does not stop its job.
    if cause.subject == effect.subject or cause.subject in effect.related:
        return cause.cause in _TROUBLE | _ON_PURPOSE | {"disabled"}
    if all(now - seen.heard > LAPSE for seen in cause.affected.values()):
        return False
    if kind_of(cause.subject) == "account" or cause.key == ("repository", "paused-budget"):
        return True
    # A symptom that names no job or workflow may come from any. That is a guess, so it takes an issue in plain sight.
    if effect.related or not alert.open:
        return False
    if kind_of(cause.subject) == "workflow":
        return cause.cause == "disabled" and symptom != "streak"
    stops_its_job = kind_of(cause.cause) in _TROUBLE or cause.cause == "paused-manual"
    return symptom == HEARTBEAT and kind_of(cause.subject) == "job" and stops_its_job
