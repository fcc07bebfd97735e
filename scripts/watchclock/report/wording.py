"""The words and signs that the terminal and the page share."""

import re
from dataclasses import dataclass

from watchclock.base.outcomes import Cause, Outcome
from watchclock.base.times import spoken_time
from watchclock.base.words import counted
from watchclock.ledger.health import cause_words
from watchclock.ledger.pauses import PAUSED
from watchclock.ledger.proposals import Acceptance
from watchclock.report.overview import Standing
from watchclock.report.slot_lines import DUE, IDLE, MISSED, PREVIEW, RUNNING, UNSETTLED, Slot
from watchclock.report.urgency import Urgency

NO_JOBS = "There are no jobs here yet. Write one with `watchclock init`."
NO_PROBLEMS = "No open problems"
# Each urgency's heading and tone.
HEADINGS = {
    Urgency.FAILING: ("Open problems", "bad"),
    Urgency.WARNING: ("Warnings", "odd"),
    Urgency.ON_PURPOSE: ("Paused on purpose", "quiet"),
}
TERMS = {
    "slot": "A time at which a job is due. Its work is delivered once.",
    "tick": "One start of the job's workflow. It does a slot's work, or finds that there is none.",
    "ledger": "The job's record of every run, kept in git.",
    "delivered of slots": "Only slots that had work count. Idle and empty ones do not.",
    "lateness": "The time from a slot to the first tick after it.",
    "cost per delivery": "All cost, also that of failed and empty runs, divided by the delivered slots.",
    "accepted": "Pull requests that were merged and issues closed as completed, of all that people have decided on.",
    "cost per accepted": "All that the job has ever cost, divided by its accepted pull requests and issues.",
}
_RESULTS = {
    r"/pull/(\d+)$": "pull request #{}",
    r"/(?:issues|pull)/(\d+)#issue-": "edit of #{}",
    r"/(?:issues|pull)/(\d+)#": "comment on #{}",
    r"/issues/(\d+)$": "issue #{}",
    r"(?:^|/commit/)([0-9a-f]{7})[0-9a-f]{33,}$": "commit {}",
}
_WAITS = {
    "open-prs": "It waited for a person to review its pull requests.",
    "usage-limit": "It waited for Claude's usage limit.",
    "retry": "It waited to try an item again.",
    "late": "The first tick came after `limits.start_within`.",
}


@dataclass(frozen=True)
class Look:
    sign: str  # Tells the outcomes apart where there is no colour.
    tone: str  # bad, odd, busy, good or quiet
    meaning: str


# What most needs a person comes first.
LOOKS: dict[str, Look] = {
    Outcome.FAILED: Look("✕", "bad", "The last run did not deliver."),
    Outcome.STOPPED: Look("!", "bad", "The agent stopped, and needs a person."),
    UNSETTLED: Look("¿", "odd", "A run never reported its end. The next tick looks for its work."),
    MISSED: Look("/", "odd", "No tick came in time."),
    Outcome.WAITING: Look("…", "busy", "Something delayed it, such as a usage limit."),
    DUE: Look("◇", "busy", "No tick has come yet."),
    RUNNING: Look("»", "busy", "A run is in progress."),
    Outcome.UNVERIFIED: Look("?", "odd", "The agent ended cleanly, but the job has no check of its work."),
    Outcome.DELIVERED: Look("✓", "good", "The work arrived."),
    Outcome.EMPTY: Look("○", "quiet", "The agent found nothing to do."),
    PAUSED: Look("‖", "quiet", "A person had paused the job."),
    IDLE: Look("–", "quiet", "There was no work, so no agent started."),
    PREVIEW: Look("·", "quiet", "A person tried the job, and nothing was sent."),
}


def look_of(outcome: str) -> Look:
    """A later release may have written an outcome that this one does not know."""
    return LOOKS.get(outcome, LOOKS[UNSETTLED])


def dollars(amount: float) -> str:
    return "<$0.01" if 0 < amount < 0.005 else f"${amount:,.2f}"


def outcome_of(slot: Slot) -> str:
    notes = [slot.cause, len(slot.runs) > 1 and f"{len(slot.runs)} tries", slot.count > 1 and f"{slot.count:,} slots"]
    said = ", ".join(note for note in notes if note)
    return f"{slot.outcome} ({said})" if said else slot.outcome


def outlook(job: Standing) -> str:
    if job.paused:
        return "ended" if job.ended else "paused"
    if job.next_due:
        return f"next due {spoken_time(job.next_due, job.zone)}"
    if job.defined:
        return "no schedule"
    return "schedule not known" if job.errors else "its job file is gone"


def month(job: Standing) -> str:
    return _of(job.spent_this_month, job.cap("month"))


def spend(job: Standing) -> str:
    return f"{month(job)} this month, {_of(job.spent_today, job.cap('day'))} today"


def accepted(said: Acceptance) -> str:
    if said.share_accepted is None:
        return f"{counted(said.proposed, 'proposal')}, none accepted or rejected yet"
    cost = f", {dollars(said.usd_per_accepted)} for each" if said.usd_per_accepted else ""
    return f"{said.share_accepted:.0%} accepted ({said.accepted} of {said.accepted + said.rejected} decided){cost}"


def _of(spent: float, cap: float | None) -> str:
    return dollars(spent) + ("" if cap is None else f" of {dollars(cap)}")


def why_no_slots(job: Standing) -> str:
    return "Nothing is known about its runs." if job.history is None else "No run is recorded."


def why(outcome: str, cause: str | None) -> str:
    """An outcome and its cause as a sentence."""
    if cause in _WAITS:
        return _WAITS[cause]
    return (
        f"It {cause_words(cause)}." if outcome == Outcome.FAILED and cause in set(Cause) else look_of(outcome).meaning
    )


def lead_in(urgency: Urgency) -> str:
    """What stands before a remedy."""
    return "To change that" if urgency is Urgency.ON_PURPOSE else "To fix"


def result_name(link: str) -> str:
    names = (name.format(match[1]) for pattern, name in _RESULTS.items() if (match := re.search(pattern, link)))
    return next(names, link)


def full_name(job: Standing) -> str:
    return f"{job.repository} {job.name}".lstrip()


def scope(repositories: int, jobs: int) -> str:
    return counted(jobs, "job") + (f" in {repositories} repositories" if repositories > 1 else "")
