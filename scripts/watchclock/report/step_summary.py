"""The report in short, as Markdown: what a workflow run shows on its own page."""

import itertools
from collections.abc import Callable

from watchclock.base.markdown import block, cell, inline
from watchclock.report import wording
from watchclock.report.notices import notices_of
from watchclock.report.overview import Overview


def step_summary(overview: Overview, clean: Callable[[str], str]) -> str:
    """`clean` hides secrets. It comes before any escaping, which would change them."""
    notices = notices_of(overview)
    parts = [] if notices else [f"### {wording.NO_PROBLEMS if overview.jobs else wording.NO_JOBS}"]
    for urgency, alike in itertools.groupby(notices, lambda notice: notice.urgency):
        parts.append(f"### {wording.HEADINGS[urgency][0]}")
        for notice in alike:
            problem = notice.problem
            title = inline(clean(f"{notice.repository} {problem.title}"))
            parts.append(f"**{title}.** {inline(clean(f'{problem.summary} {problem.remedy}'))}")
            parts += [block(clean(problem.detail), 1000)] if problem.detail.strip() else []
    rows = ["| Job | Last slots | Now | This month |", "|---|---|---|---|"]
    for job in overview.jobs:
        signs = " ".join(wording.look_of(slot.outcome).sign for slot in reversed(job.last_slots))
        month = "" if job.history is None else wording.month(job)
        texts = (wording.full_name(job), signs, wording.outlook(job), month)
        rows.append(f"| {' | '.join(cell(clean(text)) for text in texts)} |")
    seen = {slot.outcome for job in overview.jobs for slot in job.last_slots}
    key = " · ".join(f"{look.sign} {outcome}" for outcome, look in wording.LOOKS.items() if outcome in seen)
    return "\n\n".join([*parts, *(["\n".join(rows), key] if overview.jobs else [])])
