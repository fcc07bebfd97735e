"""`status` as text that fits the terminal."""

from collections.abc import Callable, Iterator

from rich.console import Console, RenderableType
from rich.padding import Padding
from rich.table import Column, Table
from rich.text import Text

from watchclock.base.times import spoken_time
from watchclock.report import wording
from watchclock.report.overview import Overview, Standing

_STYLES = {"bad": "bold red", "odd": "yellow", "busy": "cyan", "good": "green", "quiet": "dim"}
_NARROW = 50  # Columns. Below this a table would break its words.
_INDENT = 2

Clean = Callable[[str], str]


def render(overview: Overview, clean: Clean, *, colour: bool) -> str:
    """Everything is a `Text`, which rich never reads as markup. `clean` hides secrets and escapes before lines wrap."""
    console = Console(color_system="auto" if colour else None)
    with console.capture() as captured:
        for job in overview.jobs:
            console.print(Text.assemble((clean(job.name), "bold"), "  ", wording.outlook(job)))
            for part in _about(job, overview, clean, narrow=console.width < _NARROW):
                console.print(Padding.indent(part, _INDENT))
            console.print()
        for budget in overview.shared:
            console.print(Text(f"All jobs together: {budget}", _STYLES["bad"] if budget.is_spent else ""))
        if not (overview.jobs or overview.unreachable):
            console.print(Text(wording.NO_JOBS))
    return "\n".join(line.rstrip() for line in captured.get().rstrip().split("\n"))


def _about(job: Standing, overview: Overview, clean: Clean, *, narrow: bool) -> Iterator[RenderableType]:
    rows = [
        (
            Text(spoken_time(slot.at, job.zone)),
            Text(clean(f"{look.sign} {wording.outcome_of(slot)}"), _STYLES[look.tone]),
            Text(wording.dollars(slot.cost_usd) if slot.attempts else ""),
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
        for row in rows:
            table.add_row(*row)
        yield table
    if job.history is not None:
        yield Text(f"Spent {wording.spend(job)}")
    troubles = [(error.fault, "", error.remedy) for error in wording.own_errors(job, overview)]
    troubles += [(f"{problem.title}.", problem.summary, problem.remedy) for problem in job.problems]
    for title, summary, remedy in troubles:
        yield Text.assemble((clean(title), _STYLES["bad"]), " ", clean(summary))
        if remedy:
            yield Text.assemble(("To fix: ", "bold"), clean(remedy))
