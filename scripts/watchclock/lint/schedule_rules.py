"""Rules for a workflow's ticks: GitHub delays them, drops them, and lets them overlap."""

import itertools
import re
from collections.abc import Iterator, Sequence
from datetime import datetime, timedelta

from cronsim import CronSim

from watchclock.base.times import spoken_duration, spoken_time
from watchclock.base.words import shown
from watchclock.job.crons import crons_for, outpaces_ticks
from watchclock.job.job_file import Job
from watchclock.job.slots import Schedule
from watchclock.lint.claude_step import ClaudeStep
from watchclock.lint.hazard import Hazard, hazard
from watchclock.workflow.workflow_file import Cron, text_of

_FREQUENT = timedelta(minutes=30)  # At this pace, the next tick is backup enough.
_TOO_LATE = timedelta(hours=12)
_SLOTS_TRIED = 400  # Over a year of daily slots, so both changes of the clocks.
_FEW_MINUTES = 2  # A cron that fires more often in an hour can afford to lose its first tick.
_OWN_GROUP = re.compile(r"\$\{\{\s*(?:github\.(?:event\.[\w.]+|head_ref)\s*\|\|\s*)*github\.run_(id|number)\s*\}\}")
_MOVES_TO_TIP = re.compile(
    r"\bgit (?:-[Cc] \S+ )*(?:pull\b|(?:reset|checkout|switch|merge|rebase)\b.{0,80}(?:origin/|FETCH_HEAD))"
)
_NOT_ON_GITHUB = re.compile(r"#|(?<![a-z])l|(?<![/\d])7\S*$", re.IGNORECASE)  # The last, the nth, and Sunday as 7.
_DROPPED = "GitHub drops and delays scheduled runs, and nothing replaces a dropped one."


def no_concurrency(use: ClaudeStep) -> Iterator[Hazard]:
    if not use.is_unwatched:
        return
    groups = [place.at("concurrency") for place in (use.workflow.source, use.parent.source)]
    claims = use.starts_job or use.is_gated
    if not (claims or any(group.value for group in groups)):
        failure = "There is no concurrency group, so a late run and the next one do the same work at once."
        fix = "Add `concurrency: ${{ github.workflow }}` to the workflow."
        yield hazard("no-concurrency", use.parent.source, failure, fix)
    for group in groups:
        cancels = group.at("cancel-in-progress")
        if text_of(cancels).lower() == "true" and use.is_scheduled:
            failure = "The next tick cancels a running job, and its paid work is lost."
            yield hazard("no-concurrency", cancels, failure, "Set `cancel-in-progress: false`.")
        elif _OWN_GROUP.search(text_of(group) or text_of(group.at("group"))) and use.is_scheduled and not claims:
            failure = "Each run has a group of its own, so a late run and the next one still overlap."
            yield hazard("no-concurrency", group, failure, "Name the group after the workflow alone.")


def stale_checkout(use: ClaudeStep) -> Iterator[Hazard]:
    queues = any(place.at("concurrency").value for place in (use.workflow.source, use.parent.source))
    pulls = any(_MOVES_TO_TIP.search(text) for step in use.earlier for text in (step.run, *step.script_files))
    if not (use.is_unwatched and queues) or use.is_gated or pulls:
        return
    for step in use.earlier:
        at_event = not step.input("repository") and re.fullmatch(r"(\$\{\{\s*github\.sha\s*\}\})?", step.input("ref"))
        if step.uses.lower().startswith("actions/checkout@") and at_event:
            failure = "A queued run checks out the commit of its event, misses the last run's work, and repeats it."
            yield hazard("stale-checkout", step.source.at("uses"), failure, "Give checkout `ref: ${{ github.ref }}`.")


def cron_rules(use: ClaudeStep, every_cron: Sequence[Cron], now: datetime) -> Iterator[Hazard]:
    """`every_cron` also has those of other workflows that start the same job."""
    if use.is_scheduled:
        yield from _each_cron(use, now)
    ticks = [schedule for cron in every_cron if (schedule := cron.schedule)]
    if use.job and use.job.schedule:
        if "workflow_call" not in use.workflow.triggers:
            yield from _coverage(use, use.job, use.job.schedule, ticks, now)
    elif (
        use.is_scheduled
        and not use.is_gated
        and len({(each.text, each.timezone) for each in every_cron}) == 1
        and ticks
    ):
        gaps = itertools.pairwise(itertools.islice(ticks[0].after(now), 50))
        # Where items wait for any tick, or the slots are unknown, a second tick in the day is a backup.
        enough = timedelta(hours=23) if use.starts_job and (not use.job or use.job.keys.when) else _FREQUENT
        if max(later - earlier for earlier, later in gaps) > enough:
            fix = "Add backup crons, and a watchclock job with a `schedule` so that the work is still done once."
            yield Hazard(use.workflow.source.label, every_cron[0].line, "single-cron", f"One cron: {_DROPPED}", fix)


def _each_cron(use: ClaudeStep, now: datetime) -> Iterator[Hazard]:
    file = use.workflow.source.label
    for cron in use.route.crons:
        if cron.schedule is None:
            failure = f"{shown(cron.text)} in {shown(cron.timezone)} is not a cron in a time zone, so it never fires."
            yield Hazard(file, cron.line, "invalid-file", failure, 'Write five fields, like "47 8 * * 1-5".')
        elif _NOT_ON_GITHUB.search(cron.text.strip()):
            failure = f"GitHub does not accept the cron {shown(cron.text)}, so it never fires."
            yield Hazard(file, cron.line, "invalid-file", failure, "Write Sunday as 0, and leave out L and #.")
        elif 0 in (minutes := CronSim(cron.schedule.crons[0], now).minutes) and len(minutes) <= _FEW_MINUTES:
            failure = f"{shown(cron.text)} fires at minute 0, when GitHub delays and drops the most runs."
            yield Hazard(file, cron.line, "minute-zero", failure, "Choose another minute, like 17 or 47.")


def _coverage(use: ClaudeStep, job: Job, slots: Schedule, ticks: Sequence[Schedule], now: datetime) -> Iterator[Hazard]:
    patience = min(job.limits.start_within or _TOO_LATE, _TOO_LATE)
    lone = None
    for slot, following in itertools.pairwise(itertools.islice(slots.after(now), _SLOTS_TRIED)):
        if slot > now + timedelta(days=800):
            break
        first_two = (itertools.islice(each.after(slot - timedelta(seconds=1)), 2) for each in ticks)
        serving = sorted({tick for tick in itertools.chain(*first_two) if tick < following})
        due = f"{job.name}'s slot of {spoken_time(slot, job.zone)}"
        if not serving or serving[0] - slot > patience:
            wait = (
                f"until {spoken_duration(serving[0] - slot)} later" if serving else "before the next, so it is missed"
            )
            yield _needs_crons(use, "uncovered-schedule", f"No cron fires after {due} {wait}.", slots)
            return
        if len(serving) == 1 and following - slot > _FREQUENT:
            lone = lone or due
    if lone:
        yield _needs_crons(use, "single-cron", f"Only one tick can run {lone}: {_DROPPED}", slots)


def _needs_crons(use: ClaudeStep, rule: str, failure: str, slots: Schedule) -> Hazard:
    place = use.workflow.source.at("on", "schedule", 0)
    if outpaces_ticks(slots):
        return hazard(
            rule, place, failure, "Keep the job's slots five minutes apart: GitHub runs a cron no more often."
        )
    crons = ", ".join(f'"{cron}"' for cron in crons_for(slots))
    return hazard(rule, place, failure, f"Give the workflow these crons, in UTC: {crons}.")
