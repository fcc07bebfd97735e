"""The slot or item that a person names on the command line."""

import itertools
from datetime import datetime, timedelta

from watchclock.base.errors import UsageError
from watchclock.base.times import date_pattern, iso, parse_time
from watchclock.base.words import plain, shown
from watchclock.job.job_file import Job
from watchclock.job.slots import due_time
from watchclock.ledger.history import Attempt, History

_SECOND = timedelta(seconds=1)


def find_slot(job: Job, history: History, typed: str, now: datetime) -> str:
    """A slot by its name, by its time, or by its day where that has only one. A time is in the job's zone."""
    known = list(dict.fromkeys(record["slot"] for record in history.records if "slot" in record))
    latest = f"The latest slots are: {', '.join(known[-5:])}." if known else "The job has no slot yet."
    if typed.strip() in known:
        return typed.strip()
    if not date_pattern(alone=True).fullmatch(plain(typed[:100])):
        raise UsageError(f"{job.name} has no slot {shown(typed)}.", latest)
    try:
        start, end = parse_time(typed, job.zone), parse_time(typed, job.zone, end_of_day=True)
    except ValueError as error:
        raise UsageError(str(error)) from None
    due = itertools.islice(job.schedule.between(start - _SECOND, min(end, now)), 6) if job.schedule else ()
    found = sorted({*(slot for slot in known if (at := due_time(slot)) and start <= at <= end), *map(iso, due)})
    if len(found) > 1:
        raise UsageError(f"{job.name} has several slots on {shown(typed)}.", f"Name one, such as {found[-1]}.")
    if not found:
        raise UsageError(f"{job.name} has had no slot at {shown(typed)} ({job.keys.timezone}).", latest)
    return found[0]


def find_item(job: Job, history: History, typed: str) -> tuple[Attempt, str]:
    """The latest attempt at an item, and the item's name. An issue may be written `#12`."""
    for name in (typed.strip(), plain(typed).removeprefix("#")):
        if attempt := next((each for each in reversed(history.attempts) if f"item {name}" in each.work), None):
            return attempt, name
    names = list(dict.fromkeys(name for attempt in reversed(history.attempts) for name in attempt.item_names))
    remedy = f"The latest items are: {', '.join(names[:5])}." if names else "It has run on no item."
    raise UsageError(f"{job.name} has not run on an item {shown(typed)}.", remedy)
