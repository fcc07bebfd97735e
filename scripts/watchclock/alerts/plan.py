"""Decides what happens to every alert, from what is wrong, what is right again, and what was said before."""

from collections.abc import Collection, Iterable, Sequence
from dataclasses import replace
from datetime import datetime, timedelta

from watchclock.alerts import wording
from watchclock.alerts.causes import LAPSE, RAISED, explains, key_of, kind_of, name_of, stops_work
from watchclock.alerts.flapping import after_relapse, is_calm
from watchclock.alerts.marker import Alert, Key, Marker, Phase, Sighting
from watchclock.alerts.step import Action, AlertStep
from watchclock.alerts.wrong_clock import as_of
from watchclock.base.problem import Problem, Recovery

RELAPSE = timedelta(days=3)  # A failure this soon after a recovery reopens the same issue.


def plan(
    alerts: Sequence[Alert],
    problems: Sequence[Problem],
    recoveries: Sequence[Recovery],
    now: datetime,
    remind: timedelta | None,
) -> list[AlertStep]:
    """At most one step for each alert. A step that points to another alert comes after that alert's own."""
    before, duplicates = _without_duplicates(as_of(alert, now) for alert in alerts)
    steps = {key: AlertStep(key, Action.NONE, alert, alert) for key, alert in before.items()}
    for duplicate in duplicates:
        steps[duplicate.marker.key] = _absorb(steps[duplicate.marker.key], duplicate)

    silenced = {alert.marker.subject for alert in alerts if (alert.marker.silent_until or now) > now}
    problems = [problem for problem in problems if not _was_told(problem, before.values())]
    for problem in sorted(problems, key=lambda problem: problem.at):
        key = key_of(problem)
        step = replace(steps.get(key) or AlertStep(key, Action.NONE, None, None), problem=problem)
        steps[key] = _fail(step, problem, now, remind, silent=bool({problem.subject, key[0]} & silenced))

    reported = {(problem.subject, key_of(problem)) for problem in problems}
    recovered = [_recover(step, recoveries, reported, now) for step in steps.values()]
    changes = [step for step in _mute(recovered, now) if step.problem or step.after != step.before]
    for duplicate in duplicates:
        key = duplicate.marker.key
        changes.append(AlertStep(key, Action.DUPLICATE, duplicate, _closed(duplicate, Phase.DUPLICATE, now), see=key))
    return sorted(changes, key=lambda step: step.see is not None)


def plan_silence(alerts: Sequence[Alert], subject: str, until: datetime, now: datetime) -> list[AlertStep]:
    """Writes the silence on the subject's alerts. With no alert to hold it, a closed one is made for that."""
    own = [alert for alert in alerts if alert.marker.subject == subject]
    current = sorted(_without_duplicates(own)[0].values(), key=lambda alert: not alert.open)
    holders = [alert for alert in current if alert.failing] or current[:1]
    holders += [alert for alert in own if alert not in holders and (alert.marker.silent_until or now) > now]
    if holders:
        return [AlertStep(each.marker.key, Action.SILENCED, each, _silent(each, until)) for each in holders]
    cause = {"key": RAISED, "account": name_of(subject)}.get(kind_of(subject), "silence")
    title, text = wording.standby(subject)
    marker = Marker(subject, cause, Phase.STANDBY, title, now, now, now, silent_until=until)
    return [AlertStep(marker.key, Action.SILENCED, None, Alert(marker, text, open=False))]


def _without_duplicates(alerts: Iterable[Alert]) -> tuple[dict[Key, Alert], list[Alert]]:
    """The alert that counts for each key, and the failing ones that racing reporters left beside it."""

    def rank(alert: Alert) -> tuple[bool, bool, int]:
        number = alert.number or 0
        return not alert.failing, not alert.open, number if alert.failing else -number

    current: dict[Key, Alert] = {}
    duplicates = []
    for alert in sorted(alerts, key=rank):
        if alert.marker.phase is Phase.DUPLICATE:
            continue
        if current.setdefault(alert.marker.key, alert) is not alert and alert.failing:
            duplicates.append(alert)
    return current, duplicates


def _was_told(problem: Problem, alerts: Collection[Alert]) -> bool:
    """Whether another alert about its job came in that time, or stood through all of it."""
    since, key = problem.unless_told_since, key_of(problem)
    if since is None or any(alert.failing and alert.marker.key == key for alert in alerts):
        return False
    markers = (alert.marker for alert in alerts if stops_work(alert, problem.subject))
    return any(marker.told >= since or (marker.ended or problem.at) >= problem.at for marker in markers)


def _absorb(step: AlertStep, duplicate: Alert) -> AlertStep:
    assert step.after is not None
    ours, theirs = step.after.marker, duplicate.marker
    sightings = sorted([*theirs.affected.items(), *ours.affected.items()], key=lambda entry: entry[1].at)
    marker = replace(ours, affected=dict(sightings), last=max(ours.last, theirs.last))
    return replace(step, action=Action.UPDATED, after=replace(step.after, marker=marker))


def _fail(step: AlertStep, problem: Problem, now: datetime, remind: timedelta | None, *, silent: bool) -> AlertStep:
    if step.after is None or not step.after.failing:
        return _begin(step, problem, now, silent=silent)
    if problem.at < (step.after.marker.healthy_since or problem.at):
        return step  # Old news.
    alert = _seen(step.after, problem, now)
    if step.is_news:  # Another job of the same call has just opened it.
        return replace(step, after=alert)
    if alert.acknowledged or silent:
        return replace(step, action=Action.ACKNOWLEDGED if alert.acknowledged else Action.SILENCED, after=alert)
    told, silent_until = alert.marker.told, alert.marker.silent_until
    silence_ended = silent_until is not None and told < silent_until
    if problem.remind and (silence_ended or (remind is not None and now - told >= remind)):
        return replace(step, action=Action.REMINDED, after=replace(alert, marker=replace(alert.marker, told=now)))
    return replace(step, action=Action.UPDATED, after=alert)


def _begin(step: AlertStep, problem: Problem, now: datetime, *, silent: bool) -> AlertStep:
    old = step.after
    ended = old.marker.ended if old else None
    if old and ended and old.marker.phase is Phase.RECOVERED and problem.at < ended:
        return step  # Old news: it has recovered since.
    if silent:
        return replace(step, action=Action.SILENCED)
    marker = Marker(*step.key, Phase.FAILING, "", problem.at, problem.at, told=now)
    if old and (old.open or ended is None or problem.at - ended <= RELAPSE):
        marker = after_relapse(old.marker, replace(marker, relapses=old.marker.relapses + 1))
        again = replace(old, open=True, marker=marker)
        return replace(step, action=Action.REOPENED, after=_seen(again, problem, now))
    return replace(step, action=Action.OPENED, before=None, after=_seen(Alert(marker, "", open=True), problem, now))


def _seen(alert: Alert, problem: Problem, now: datetime) -> Alert:
    marker = alert.marker
    known = marker.affected.get(problem.subject)
    if known and problem.at < known.at:
        return alert
    heard = known.heard if known and now - known.heard < timedelta(days=1) else now
    affected = {**marker.affected, problem.subject: Sighting(problem.at, heard, problem.runs, problem.cost_usd)}
    marker = replace(
        marker,
        title=wording.title(problem, len(affected)),
        last=max(marker.last, problem.at),
        affected=affected,
        related=tuple(sorted(problem.related)),
        link=wording.safe_link(problem.link) or marker.link,
        zone=problem.zone,
        healthy_since=None,
    )
    return replace(alert, marker=marker, text=wording.text(problem))


def _recover(
    step: AlertStep, recoveries: Sequence[Recovery], reported: set[tuple[str, Key]], now: datetime
) -> AlertStep:
    alert = step.after
    if alert is None or not alert.failing:
        return step
    marker = alert.marker
    if marker.healthy_since and is_calm(marker, now):
        return replace(step, action=Action.RESOLVED, after=_closed(alert, Phase.RECOVERED, marker.healthy_since))
    applying = [
        recovery
        for recovery in recoveries
        if recovery.subject in marker.affected
        and recovery.covers(marker.cause)
        and recovery.at >= marker.affected[recovery.subject].at
        and (recovery.subject, step.key) not in reported
    ]
    gone = {recovery.subject for recovery in applying}
    if kind_of(marker.subject) == "account":  # A job that was deleted never recovers.
        gone.update(subject for subject, seen in marker.affected.items() if now - seen.heard > LAPSE)
    if not gone:
        return step
    if affected := {subject: seen for subject, seen in marker.affected.items() if subject not in gone}:
        action = Action.UPDATED if step.action is Action.NONE else step.action
        return replace(step, action=action, after=replace(alert, marker=replace(marker, affected=affected)))
    if not applying:
        return replace(step, action=Action.LAPSED, after=_closed(alert, Phase.RECOVERED, now))
    last = max(applying, key=lambda recovery: recovery.at)
    alert = replace(alert, marker=replace(marker, link=wording.safe_link(last.link) or marker.link))
    if marker.calm:
        healthy = replace(alert.marker, healthy_since=marker.healthy_since or last.at)
        if not is_calm(healthy, now):
            if marker.healthy_since:
                return step
            return replace(step, action=Action.UPDATED, after=replace(alert, marker=healthy))
    return replace(step, action=Action.RESOLVED, after=_closed(alert, Phase.RECOVERED, last.at))


def _mute(steps: Sequence[AlertStep], now: datetime) -> Iterable[AlertStep]:
    failing = [each for step in steps if (each := step.after) and each.failing and not each.marker.healthy_since]
    roots = [alert for alert in failing if not any(explains(other, alert, now) for other in failing)]
    roots.sort(key=lambda root: not root.open)
    for step in steps:
        alert = step.after
        root = next((root for root in roots if alert and alert.failing and explains(root, alert, now)), None)
        if root and step.action in {Action.OPENED, Action.REOPENED}:
            yield replace(step, action=Action.MUTED, after=step.before, see=root.marker.key)
        elif root and root.open and alert and alert.open:
            closed = _closed(alert, Phase.SUPERSEDED, now)
            yield replace(step, action=Action.SUPERSEDED, after=closed, see=root.marker.key)
        else:
            yield step


def _closed(alert: Alert, phase: Phase, at: datetime) -> Alert:
    return replace(alert, open=False, marker=replace(alert.marker, phase=phase, ended=at))


def _silent(alert: Alert, until: datetime) -> Alert:
    return replace(alert, marker=replace(alert.marker, silent_until=until))
