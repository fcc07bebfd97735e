"""How an alert reads: on a phone, to somebody who has forgotten this tool."""

import re
from collections.abc import Sequence
from dataclasses import replace
from datetime import datetime

from watchclock.alerts.causes import LAPSE, kind_of, name_of
from watchclock.alerts.marker import Marker, Phase
from watchclock.alerts.step import Action, AlertStep
from watchclock.base.markdown import block, inline
from watchclock.base.problem import Problem
from watchclock.base.secrets import redact
from watchclock.base.times import parse_zone, spoken_duration, spoken_time
from watchclock.base.words import counted

PREFIX = "watchclock: "
_MAX_TITLE = 200
_MAX_SENTENCES = 2000
_MAX_DETAIL = 10_000
_MAX_MESSAGE_PART = 500  # Chat services refuse a message of a few thousand characters.
_MAX_NAMES = 30
_UNPRINTABLE = re.compile(r"\x1b\[[0-9;]*[A-Za-z]|[\x00-\x08\x0b-\x1f\x7f-\x9f\ud800-\udfff]")
_TOGETHER = {
    "auth": "cannot sign in to Claude",
    "billing": "are stopped by a billing problem",
    "usage-limit": "are waiting for Claude's usage limit",
    "paused-switch": "are paused by the kill switch",
}


def cleaned(problem: Problem, secrets: Sequence[str]) -> Problem:
    """The problem without secrets. This comes before any cutting or escaping, which would leave part of one."""

    def clean(text: str) -> str:
        return redact(_UNPRINTABLE.sub("", redact(text, secrets)), secrets)

    return replace(
        problem,
        title=clean(problem.title),
        summary=clean(problem.summary),
        remedy=clean(problem.remedy),
        issue_remedy=clean(problem.issue_remedy),
        detail=clean(problem.detail),
        link=clean(problem.link),
    )


def safe_link(link: str) -> str:
    return link if re.fullmatch(r"https?://[^\s<>()\\*]{1,500}", link) else ""


def title(problem: Problem, affected: int) -> str:
    words = " ".join(problem.title.split())
    if affected > 1:
        words = f"{affected} jobs {_TOGETHER[kind_of(problem.cause)]}"
    if kind_of(problem.subject) != "key":
        words = PREFIX + words.removeprefix(PREFIX)
    return _cut(_no_mentions(words.strip()), _MAX_TITLE)


def text(problem: Problem) -> str:
    parts = (
        inline(_cut(problem.summary, _MAX_SENTENCES)),
        problem.detail.strip() and block(problem.detail.strip("\n"), _MAX_DETAIL),
        problem.remedy.strip()
        and f"**To fix:** {inline(_cut(problem.issue_remedy or problem.remedy, _MAX_SENTENCES))}",
    )
    return "\n\n".join(filter(None, parts)).strip()


def standby(subject: str) -> tuple[str, str]:
    """The title and text of an issue that only holds a silence."""
    return (
        _cut(f"{PREFIX}{_no_mentions(name_of(subject))} is silenced", _MAX_TITLE),
        f"Nothing has failed. This closed issue records that alerts for {inline(name_of(subject))} are silenced.",
    )


def status(marker: Marker, now: datetime) -> str:
    """The foot of the issue."""
    lines = []
    if marker.phase is Phase.RECOVERED and marker.ended:
        lines.append(f"**Over** since {_time(marker, marker.ended)}, after {_length(marker)}.")
    if marker.phase is Phase.FAILING and marker.calm:
        healthy = f"**Healthy** since {_time(marker, marker.healthy_since)}. " if marker.healthy_since else ""
        calm = spoken_duration(marker.calm)
        lines.append(f"{healthy}This fails and recovers often, so the issue stays open until it is healthy for {calm}.")
    if kind_of(marker.subject) == "account" and marker.phase is Phase.FAILING:
        lines.append(f"Affects: {inline(_names(marker))}")
    if marker.silent_until and marker.silent_until > now:
        lines.append(f"Silenced until {_time(marker, marker.silent_until)}.")
    if marker.phase is not Phase.STANDBY:
        label = "last run" if "/actions/runs/" in marker.link else "evidence"
        lines.append(" · ".join([*_facts(marker), *([f"[{label}]({marker.link})"] if marker.link else [])]))
    return "\n\n".join(lines)


def comment(step: AlertStep, now: datetime, see: int | None) -> str:
    """What to say under the issue. Most steps say nothing."""
    if step.before is None or step.after is None:
        return ""
    if step.before.open and step.action is Action.SUPERSEDED:
        return f"#{see} gives the cause of this, so follow that issue instead."
    marker = step.after.marker
    # Between its first flap and its calm end, the closing or reopening is notice enough.
    flapping = marker.calm if step.after.open else marker.flaps and not marker.calm
    if not step.is_news or (flapping and step.action is not Action.REMINDED):
        return ""
    if step.after.open:
        return f"{_headline(step, now)}\n\n{step.after.text}\n\n{status(marker, now)}"
    link = marker.link
    return _headline(step, now) + (f" [Details]({link})" if link else "")


def mention(logins: Sequence[str]) -> str:
    return f"{' '.join(f'@{login}' for login in dict.fromkeys(logins))}: this alert is for you." if logins else ""


def message(step: AlertStep, now: datetime, issue_url: str) -> tuple[str, str]:
    """The title and the plain text for a chat, a mail or a desktop."""
    assert step.after is not None
    marker, problem = step.after.marker, step.problem
    lines = [_headline(step, now)]
    if problem and step.after.open:
        said = (problem.summary, problem.detail.strip(), problem.remedy and f"To fix: {problem.remedy}")
        lines += [_no_mentions(_cut(part, _MAX_MESSAGE_PART)) for part in said]
        lines += [f"Affects: {_names(marker)}"] if len(marker.affected) > 1 else []
    heading = marker.title if step.after.open else f"Resolved: {marker.title}"
    return heading, "\n".join(filter(None, [*lines, issue_url or marker.link or " · ".join(_facts(marker))]))


def _headline(step: AlertStep, now: datetime) -> str:
    assert step.after is not None
    marker = step.after.marker
    relapsed = step.before is not None and step.before.marker.phase is Phase.RECOVERED
    return {
        Action.REOPENED: "This is failing again." if relapsed else "This needs attention now.",
        Action.REMINDED: f"Still not fixed after {spoken_duration(now - marker.first)}.",
        Action.RESOLVED: f"Recovered after {_length(marker)}.",
        Action.LAPSED: f"No job has reported this for {spoken_duration(LAPSE)}. It opens again if one does.",
    }.get(step.action, "")


def _facts(marker: Marker) -> list[str]:
    runs = sum(seen.runs for seen in marker.affected.values())
    costs = [seen.cost_usd for seen in marker.affected.values() if seen.cost_usd is not None]
    facts = (
        f"First seen {_time(marker, marker.first)}",
        f"still there {spoken_duration(marker.last - marker.first)} later" if marker.last > marker.first else "",
        counted(runs, "run") if runs else "",
        f"${sum(costs):.2f}" if costs else "",
    )
    return list(filter(None, facts))


def _time(marker: Marker, moment: datetime) -> str:
    try:
        return spoken_time(moment, parse_zone(marker.zone))
    except ValueError:  # Written on a machine that knows other zones.
        return spoken_time(moment)


def _length(marker: Marker) -> str:
    return spoken_duration((marker.ended or marker.last) - marker.first)


def _names(marker: Marker) -> str:
    names = sorted(map(name_of, marker.affected))
    return ", ".join(names[:_MAX_NAMES]) + (f" and {len(names) - _MAX_NAMES} more" if len(names) > _MAX_NAMES else "")


def _no_mentions(text: str) -> str:
    """For places that take no Markdown. `<!channel>` is Slack's way to mention everybody."""
    return re.sub(r"(?<!\w)@|<(?=!)", "\\g<0>\u200b", text)


def _cut(text: str, limit: int) -> str:
    return text if len(text) <= limit else text[: limit - 1] + "…"
