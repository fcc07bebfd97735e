"""`report` as one HTML page, with no script and no request of its own."""

import re
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from datetime import timedelta
from pathlib import Path

from jinja2 import Environment, FileSystemLoader, StrictUndefined

from watchclock.base.times import spoken_duration, spoken_time
from watchclock.base.words import counted
from watchclock.report import wording
from watchclock.report.days import WEEKS, Day, Period, period_of
from watchclock.report.notices import notices_of
from watchclock.report.overview import Overview, Standing


@dataclass(frozen=True)
class Bar:
    column: int
    day: Day
    height: float  # Of 100.
    label: str


@dataclass(frozen=True)
class Chart:
    top: str  # The value of the highest bar.
    bars: list[Bar]


def render(overview: Overview, clean: Callable[[str], str]) -> str:
    """Every value passes through `clean`, which hides secrets, and is then escaped."""
    templates = Environment(
        loader=FileSystemLoader(Path(__file__).parent),
        autoescape=True,
        undefined=StrictUndefined,
        finalize=lambda value: clean(value) if type(value) is str else value,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    helpers = (_cost_chart, _delay_chart, _day_name, _tally, counted, period_of, spoken_duration, spoken_time)
    templates.globals |= {helper.__name__.lstrip("_"): helper for helper in helpers}
    templates.tests["web_address"] = lambda link: link.startswith(("https://", "http://"))
    jobs = sorted(overview.jobs, key=lambda job: job.urgency)
    anchors = _anchors(jobs)
    templates.globals |= {"wording": wording, "weeks": WEEKS, "anchor": lambda job: anchors[id(job)]}
    return templates.get_template("page.html").render(overview=overview, jobs=jobs, notices=notices_of(overview))


def _anchors(jobs: Sequence[Standing]) -> dict[int, str]:
    """A job's name, with its repository's where there are several. A dot is in no name, so a day's id can have one."""
    anchors: dict[int, str] = {}
    for job in jobs:
        name = re.sub(r"[^\w-]+", "-", wording.full_name(job))
        anchors[id(job)] = f"{name}.{len(anchors)}" if name in anchors.values() else name
    return anchors


def _day_name(day: Day) -> str:
    return f"{day.date.day} {day.date:%b}"


def _tally(outcomes: Counter[str]) -> list[tuple[str, int]]:
    """The outcomes with their counts, the worst first."""
    order = list(wording.LOOKS.values())
    return sorted(outcomes.items(), key=lambda pair: order.index(wording.look_of(pair[0])))


def _cost_chart(period: Period) -> Chart | None:
    return _chart(period.days, [day.cost_usd for day in period.days], wording.dollars)


def _delay_chart(period: Period) -> Chart | None:
    seconds = [max(day.delays, default=timedelta()).total_seconds() for day in period.days]
    return _chart(period.days, seconds, lambda value: spoken_duration(timedelta(seconds=value)))


def _chart(days: Sequence[Day], values: Sequence[float], spoken: Callable[[float], str]) -> Chart | None:
    if not (top := max(values)):
        return None
    bars = [
        Bar(column, day, max(2, round(100 * value / top, 1)), f"{_day_name(day)}: {spoken(value)}")
        for column, (day, value) in enumerate(zip(days, values, strict=True))
        if value
    ]
    return Chart(spoken(top), bars)
