"""When work is due, and what its slots are called."""

import heapq
import itertools
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta, tzinfo

from cronsim import CronSim, CronSimError

from watchclock.base.words import plain, shown

_SECOND = timedelta(seconds=1)


def parse_cron(text: str) -> str:
    cron = plain(text[:500])
    example = 'Write five fields, like "47 8 * * mon,thu".'
    if len(cron.split()) != 5:
        raise ValueError(f"{shown(text)} is not a cron: it needs minute, hour, day, month and weekday. {example}")
    try:
        next(CronSim(cron, datetime(2000, 1, 1, tzinfo=UTC)))
    except CronSimError as error:
        raise ValueError(f"{shown(text)} is not a cron ({str(error).lower()}). {example}") from None
    except StopIteration:
        raise ValueError(f"{shown(text)} is never due. {example}") from None
    return cron


@dataclass(frozen=True)
class Schedule:
    crons: tuple[str, ...]
    zone: tzinfo = UTC

    def after(self, moment: datetime) -> Iterator[datetime]:
        """Every due time later than `moment`, in UTC and in order."""
        start = moment.astimezone(self.zone)
        streams = ((due.astimezone(UTC) for due in CronSim(cron, start)) for cron in self.crons)
        # Inside a repeated hour, cronsim can offer that hour's first pass, which is behind us.
        return (due for due, _ in itertools.groupby(heapq.merge(*streams)) if due > moment)

    def between(self, start: datetime, end: datetime) -> Iterator[datetime]:
        """Due times later than `start`, up to and including `end`."""
        return itertools.takewhile(lambda due: due <= end, self.after(start))

    def next(self, moment: datetime) -> datetime:
        return next(self.after(moment))

    def latest(self, moment: datetime) -> datetime:
        """The last due time at or before `moment`."""
        start = (moment + _SECOND).astimezone(self.zone)
        earlier = ((due.astimezone(UTC) for due in CronSim(cron, start, reverse=True)) for cron in self.crons)
        guess = max(next(due for due in stream if due <= moment) for stream in earlier)
        # Walking backwards can step over a time that a clock change moved, so walk the rest forwards.
        return max(self.between(guess, moment), default=guess)

    def previous(self, due: datetime) -> datetime:
        return self.latest(due - _SECOND)


def due_time(slot: str) -> datetime | None:
    """When a slot was due. `run:<id>` and `manual:<id>` have no such time."""
    return datetime.fromisoformat(slot) if slot[:1].isdigit() else None
