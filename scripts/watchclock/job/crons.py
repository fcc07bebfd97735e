"""The crons that a workflow needs to serve a job's slots, although GitHub delays and drops ticks.

Any tick serves the latest slot, so an extra one costs only a skip. That is why these crons may fire more often than
needed (at both offsets of a zone with daylight saving, or on the 28th to the 31st for a month's end), but never less.
"""

import itertools
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from datetime import UTC, datetime, timedelta, tzinfo
from functools import cache

from cronsim import CronSim

from watchclock.job.slots import Schedule

# Times here are whole minutes, counted from the scheduler's midnight on the slot's date.
_HOUR = 60
_DAY = 24 * _HOUR
_GRID = 5  # GitHub runs nothing more often.
_SOON = 40  # A default run's timeout, and the delay before its retry.
_AT_SLOT, _SOON_AFTER, _SPREAD = range(3)

# Dates and weekdays repeat after 28 years.
_FIRST_DAY = datetime(2026, 1, 1, tzinfo=UTC)
_LAST_DAY = datetime(2054, 1, 1, tzinfo=UTC)

# A cron's day, month and weekday fields, and by how many days its dates are moved.
_MovedDays = tuple[str, int]


def crons_for(schedule: Schedule, clock: tzinfo | None = UTC) -> tuple[str, ...]:
    """One tick at each slot, one soon after, and the rest spread up to the next slot.

    `clock` is the zone in which the scheduler reads crons. As for `astimezone`, None is the machine's.
    """
    offsets = _offsets(schedule.zone, clock)
    ticks = sorted(tick for cron in schedule.crons for tick in _ticks(cron, offsets))
    slots = [time for role, time, _ in ticks if role == _AT_SLOT]
    phase = 2 if any(time % _HOUR == 0 for time in slots) else slots[0] % _GRID

    roles: dict[int, int] = {}
    days: dict[int, set[_MovedDays]] = defaultdict(set)
    for role, time, fields in ticks:
        shift, time_of_day = divmod(_on_grid(time, phase), _DAY)
        roles.setdefault(time_of_day, role)
        days[time_of_day].add((fields, shift))

    lines: dict[tuple[int, str], list[int]] = defaultdict(list)
    for time_of_day, role in roles.items():
        lines[role, _day_fields(frozenset(days[time_of_day]))].append(time_of_day)
    return tuple(f"{start} {fields}" for (_, fields), times in lines.items() for start in _clock_fields(times))


def outpaces_ticks(schedule: Schedule) -> bool:
    """Whether some slots are closer together than GitHub's ticks can be."""
    slots = itertools.islice(schedule.after(_FIRST_DAY), 200)
    return any(later - earlier < timedelta(minutes=_GRID) for earlier, later in itertools.pairwise(slots))


def ticks_per_month(crons: Sequence[str], start: datetime) -> int:
    """How often these UTC crons fire in an average month of the year after `start`."""
    total = 0
    for cron in crons:
        dates = CronSim(f"0 0 {cron.split(maxsplit=2)[2]}", start)
        days = sum(1 for _ in itertools.takewhile(lambda day: day <= start + timedelta(days=365), dates))
        total += days * len(_times_of_day(cron))
    return max(1, round(total / 12))


def _ticks(cron: str, offsets: set[int]) -> Iterator[tuple[int, int, str]]:
    """Each tick's role, time and day fields."""
    fields = cron.split(maxsplit=2)[2]
    times = _times_of_day(cron)
    days_apart = min((later - earlier).days for earlier, later in itertools.pairwise(_dates(fields)))
    for time, following in itertools.pairwise([*times, times[0] + days_apart * _DAY]):
        yield from ((_AT_SLOT, time - offset, fields) for offset in offsets)
        for role, delay in _backups(following - time):
            # A backup counts from the season in which the slot is latest, so that it never comes before it. Where the
            # other season would then see it after the next slot, each gets its own.
            too_late = role == _SOON_AFTER and time + delay + max(offsets) - min(offsets) >= following
            yield from ((role, time - offset + delay, fields) for offset in (offsets if too_late else [min(offsets)]))


def _backups(gap: int) -> Iterator[tuple[int, int]]:
    if gap > _HOUR // 2:
        yield _SOON_AFTER, min(_SOON, gap // 2)
    if gap < 2 * _DAY:
        step = max(3, round(gap / _HOUR / 5)) * _HOUR
        delays = list(range(step, gap - _HOUR, step))
    else:  # Most belong on the first day, before the slot counts as overdue.
        whole_days = sorted({gap // _DAY * quarter // 4 for quarter in range(4)})
        delays = [5 * _HOUR, *(10 * _HOUR + day * _DAY for day in whole_days)]
    yield from ((_SPREAD, delay + 20) for delay in delays)


def _on_grid(time: int, phase: int) -> int:
    """The first time from `time` on that keeps ticks five minutes apart, and off the busy minute 0."""
    time += (phase - time) % _GRID
    return time if time % _HOUR else time + _GRID


def _times_of_day(cron: str) -> list[int]:
    parsed = CronSim(cron, _FIRST_DAY)
    return sorted(hour * _HOUR + minute for hour in parsed.hours for minute in parsed.minutes)


def _offsets(zone: tzinfo, clock: tzinfo | None) -> set[int]:
    """By how much the zone is ahead of the scheduler's clock, in each season."""
    weeks = (_FIRST_DAY + timedelta(weeks=week) for week in range(260))
    readings = ([moment.astimezone(each).replace(tzinfo=None) for each in (zone, clock)] for moment in weeks)
    return {(there - here) // timedelta(minutes=1) for there, here in readings}


@cache
def _dates(fields: str) -> tuple[datetime, ...]:
    # Plain weekdays repeat every week, so a year shows them all.
    end = _FIRST_DAY + timedelta(days=380) if re.fullmatch(r"\* \* [^#L]+", fields, re.IGNORECASE) else _LAST_DAY
    return tuple(itertools.takewhile(lambda day: day < end, CronSim(f"0 0 {fields}", _FIRST_DAY)))


@cache
def _day_fields(moved: frozenset[_MovedDays]) -> str:
    """Day, month and weekday fields that take in all these dates: by weekday or by day, whichever fires less."""
    dates = {day + timedelta(days=shift) for fields, shift in moved for day in _dates(fields)}
    weekdays, days = {day.isoweekday() % 7 for day in dates}, {day.day for day in dates}
    months = _field({day.month for day in dates}, 12)
    if len(weekdays) / 7 <= len(days) / 31:
        return f"* {months} {_field(weekdays, 7)}"
    return f"{_field(days, 31)} {months} *"


def _clock_fields(times: Iterable[int]) -> list[str]:
    """As few pairs of minute and hour fields as name exactly these times."""
    hours: dict[int, set[int]] = defaultdict(set)
    for time in times:
        hours[time % _HOUR].add(time // _HOUR)
    minutes: dict[str, set[int]] = defaultdict(set)
    for minute, its_hours in hours.items():
        minutes[_field(its_hours, 24)].add(minute)
    return [f"{_field(its_minutes, 60)} {hour_field}" for hour_field, its_minutes in minutes.items()]


def _field(values: set[int], size: int) -> str:
    if len(values) == size:
        return "*"
    runs = [[value for _, value in run] for _, run in itertools.groupby(enumerate(sorted(values)), _distance)]
    return ",".join(f"{run[0]}-{run[-1]}" if len(run) > 2 else ",".join(map(str, run)) for run in runs)


def _distance(numbered: tuple[int, int]) -> int:
    """The same for consecutive values."""
    return numbered[1] - numbered[0]
