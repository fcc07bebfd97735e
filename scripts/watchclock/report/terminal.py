"""`status` as text that fits the terminal."""

import itertools
from collections.abc import Callable, Iterator

from rich.console import Console, RenderableType
from rich.padding import Padding
from rich.table import Column, Table
from rich.text import Text

from watchclock.base.outcomes import Outcome
from watchclock.base.times import spoken_time
from watchclock.report import wording
from watchclock.report.notices import Notice, notices_of
from watchclock.report.overview import LAST_SLOTS, Overview, Standing

_STYLES = {"bad": "bold red", "odd": "yellow", "busy": "cyan", "good": "green", "quiet": "dim"}
_NARROW = 50  # Columns. Below this a table would break its words.
_INDENT = 2
_FEW = 5  # More jobs than this, from other repositories, get one line each.

Clean = Callable[[str], str]


def render(overview: Overview, clean: Clean, *, colour: bool) -> str:
    """Everything is a `Text`, which rich never reads as markup. `clean` hides secrets and escapes before lines wrap."""
    console = Console(color_system="auto" if colour else None)
    with console.capture() as captured:
        for part in _parts(overview, clean, narrow=console.width < _NARROW):
            console.print(part)
    return "\n".join(line.rstrip() for line in captured.get().rstrip().split("\n"))


def _parts(overview: Overview, clean: Clean, *, narrow: bool) -> Iterator[RenderableType]:
    for urgency, notices in itertools.groupby(notices_of(overview), lambda notice: notice.urgency):
        heading, tone = wording.HEADINGS[urgency]
        yield Text(heading, "bold")
        yield from (Padding.indent(part, _INDENT) for notice in notices for part in _notice(notice, tone, clean))
        yield Text()
    brief = overview.from_afar and len(overview.jobs) > _FEW
    for job in overview.jobs:
        name = Text(clean(wording.full_name(job)), "bold")
        if brief:
            looks = [wording.look_of(slot.outcome) for slot in reversed(job.last_slots)]
            signs = Text.assemble(*((look.sign, _STYLES[look.tone]) for look in looks), " " * (LAST_SLOTS - len(looks)))
            month = f", {wording.month(job)} this month" if job.spent_this_month else ""
            share = f", {wording.accepted(job.acceptance)}" if job.acceptance else ""
            yield Text.assemble(signs, "  ", name, "  ", wording.outlook(job), month, share)
        else:
            yield Text.assemble(name, "  ", wording.outlook(job))
            yield from (Padding.indent(part, _INDENT) for part in _about(job, clean, narrow=narrow))
            yield Text()
    if brief:
        yield Text()
    yield from _foot(overview, clean, brief=brief)


def _notice(notice: Notice, tone: str, clean: Clean) -> Iterator[RenderableType]:
    problem, place = notice.problem, notice.repository and f"{notice.repository}: "
    yield Text.assemble((clean(f"{place}{problem.title}."), _STYLES[tone]), " ", clean(problem.summary))
    if problem.detail.strip():
        yield Padding.indent(Text(clean(f"“{problem.detail.strip()}”")), _INDENT)
    if problem.remedy:
        yield Padding.indent(
            Text.assemble((f"{wording.lead_in(notice.urgency)}: ", "bold"), clean(problem.remedy)), _INDENT
        )
    if problem.link:
        yield Padding.indent(Text(clean(problem.link)), _INDENT)


def _foot(overview: Overview, clean: Clean, *, brief: bool) -> Iterator[RenderableType]:
    for repository in overview.repositories:
        whose = f"All jobs of {repository.name}" if overview.from_afar else "All jobs together"
        for budget in repository.shared:
            yield Text(clean(f"{whose}: {budget}"), _STYLES["bad"] if budget.is_spent else "")
    if not (overview.jobs or overview.errors):
        yield Text(wording.NO_JOBS)
    seen = {slot.outcome for job in overview.jobs for slot in job.last_slots}
    for outcome, look in wording.LOOKS.items():
        if outcome in seen and (brief or outcome not in {Outcome.DELIVERED, Outcome.FAILED}):
            yield Text(f"{look.sign} {outcome}: {look.meaning}", "dim")
    yield from (Text(clean(f"Left out: {part}"), "dim") for part in overview.left_out if overview.jobs)


def _about(job: Standing, clean: Clean, *, narrow: bool) -> Iterator[RenderableType]:
    rows = [
        (
            Text(spoken_time(slot.at, job.zone)),
            Text(clean(f"{look.sign} {wording.outcome_of(slot)}"), _STYLES[look.tone]),
            Text(wording.dollars(slot.cost_usd) if slot.runs else ""),
        )
        for slot in job.last_slots
        for look in [wording.look_of(slot.outcome)]
    ]
    if not rows:
        yield Text(wording.why_no_slots(job))
    elif narrow:
        for when, outcome, cost in rows:
            yield when
            yield Padding.indent(Text(" ").join([outcome, cost]), _INDENT)
    else:
        table = Table.grid(
            Column(no_wrap=True), Column(overflow="fold"), Column(justify="right", no_wrap=True), padding=(0, 2)
        )
        for when, outcome, cost in rows:
            table.add_row(when, outcome, cost or " ")  # Beside an empty column, rich breaks the outcome in two.
        yield table
    if job.history is not None:
        yield Text(f"Spent {wording.spend(job)}")
    if job.acceptance:
        yield Text(wording.accepted(job.acceptance))
