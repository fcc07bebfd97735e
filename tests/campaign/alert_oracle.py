"""Whether a person heard of each slot that was not delivered, and heard nothing on healthy days."""

from datetime import UTC, datetime, timedelta
from typing import NamedTuple

from campaign import oracle
from support.github.records import PERSON
from watchclock.alerts.marker import read_body

TOLD_WITHIN = timedelta(hours=72)  # Of the slot's time.
HEALTHY_AFTER = timedelta(hours=48)  # Of the last fault that an alert may speak of.
_DAY = timedelta(days=1)
_NEVER = datetime.max.replace(tzinfo=UTC)
# These do not say that work is missing.
_BESIDE_THE_POINT = {"cost-jump", "runaway", "idle-spend", "streak", "rejected", "open-prs:old", "quiet"}


class Spell(NamedTuple):
    """A time during which an alert's issue was open."""

    number: int
    subject: str
    cause: str
    start: datetime
    end: datetime
    notified: list[datetime]  # When GitHub would have notified the owner of it.


def spells(world):
    heard = world.github.notified(PERSON)
    for issue in oracle.alerts(world):
        changes = [event.created_at for event in issue.events if event.event in {"closed", "reopened"}]
        times = [issue.created_at, *changes, _NEVER]
        # A comment is how a reminder notifies, but also how a recovery does.
        news = [each.at for each in heard if each.number == issue.number and each.kind not in {"closed", "commented"}]
        for start, end in zip(times[::2], times[1::2], strict=False):
            yield Spell(
                issue.number, *read_body(issue.body).marker.key, start, end, [t for t in news if start <= t <= end]
            )


def untold(world, missed):
    """Of these slots' times, those that no alert covers."""
    about_the_job = [
        spell
        for spell in spells(world)
        if spell.subject.startswith(("job:", "account:", "workflow:daily")) and spell.cause not in _BESIDE_THE_POINT
    ]

    def covers(spell, due):
        """An earlier alert counts if it stayed open for the whole slot: one problem has one issue."""
        if spell.cause == "ledger-lost":  # It says that what came just before the loss is not known.
            return bool(spell.notified) and due <= spell.start <= due + TOLD_WITHIN
        return any(at <= due + TOLD_WITHIN and (at >= due or spell.end >= due + _DAY) for at in spell.notified)

    return [due for due in missed if not any(covers(spell, due) for spell in about_the_job)]


def unhealthy_times(world, missed):
    """`missed` are the slots that were not delivered before the next one was due."""
    after_faults = [(at, at + HEALTHY_AFTER) for at, _ in world.troubles]
    return after_faults + [(due, due + TOLD_WITHIN) for due in missed]


def is_healthy(unhealthy, start, end):
    return not any(since <= end and start <= until for since, until in unhealthy)


def false_alerts(world, unhealthy):
    """Each opening or reopening at a healthy time, whether or not it notified anybody."""
    second = timedelta(seconds=1)  # GitHub's times have no fractions.
    false = (spell for spell in spells(world) if is_healthy(unhealthy, spell.start, spell.start + second))
    return [f"#{spell.number} ({spell.cause}) at {spell.start:%F %R}" for spell in false]
