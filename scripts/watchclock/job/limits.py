"""The numbers that every loop counts down from. None means `off`."""

from datetime import timedelta
from typing import Annotated

from pydantic import Field

from watchclock.base.schema import Model, parse_count, parse_usd, scalar
from watchclock.base.times import parse_duration, parse_time
from watchclock.base.words import shown


def _some_time(text: str) -> timedelta:
    if not (length := parse_duration(text)):
        raise ValueError(f"{shown(text)} leaves no time at all. Write a longer duration, or off.")
    return length


def _last_day(text: str) -> str:
    parse_time(text)
    return text


Span = Annotated[timedelta | None, *scalar(_some_time, "string", off=True)]
Delay = Annotated[
    timedelta | None, *scalar(lambda text: parse_duration("0s" if text == "0" else text), "string", "integer", off=True)
]
Times = Annotated[int | None, *scalar(lambda text: parse_count(text, 1), "integer", "string", off=True)]
TimesOrNone = Annotated[int | None, *scalar(parse_count, "integer", "string", off=True)]
Dollars = Annotated[float | None, *scalar(parse_usd, "number", "string", off=True)]
LastDay = Annotated[str | None, *scalar(_last_day, "string", off=True)]

# In config.yml these two are for all jobs together. Every other limit there is a default for each job.
SHARED = frozenset({"usd_per_day", "usd_per_month"})


class Limits(Model):
    timeout: Span = Field(default=timedelta(minutes=30), description="How long one run may take.")
    turns: Times = Field(default=60, description="Turns in one run.")
    usd_per_run: Dollars = Field(default=5.0, description="Dollars for one run, reserved when it starts.")
    attempts: Times = Field(default=3, description="Tries per slot, and per item.")
    retry_after: Delay = Field(default=timedelta(minutes=10), description="The wait after a failed try.")
    repairs: TimesOrNone = Field(default=2, description="How many times the stop hook sends the agent back.")
    failures: Times = Field(default=3, description="Failed slots in a row before an agent job pauses.")
    max_wait: Span = Field(default=timedelta(days=8), description="How long a job may wait before it alerts.")
    overdue: Span = Field(default=timedelta(hours=24), description="How late a slot may be before the watch alerts.")
    usd_per_day: Dollars = Field(default=None, description="Dollars per calendar day.")
    usd_per_month: Dollars = Field(default=None, description="Dollars per calendar month.")
    open_prs: Times = Field(default=None, description="The job waits while this many of its pull requests are open.")
    start_within: Span = Field(default=None, description="A slot later than this is skipped, with an alert.")
    runs: Times = Field(default=None, description="The job ends after this many finished runs.")
    until: LastDay = Field(default=None, description="The job ends after this date or time.")

    def over(self, defaults: "Limits") -> "Limits":
        inherited = defaults.model_fields_set - SHARED - self.model_fields_set
        return self.model_copy(update={name: getattr(defaults, name) for name in inherited})
