"""The words and signs that the terminal and the page share."""

from dataclasses import dataclass

from watchclock.base.errors import WatchclockError
from watchclock.base.outcomes import Outcome
from watchclock.base.times import spoken_time
from watchclock.report.overview import Overview, Standing
from watchclock.report.slot_lines import DUE, IDLE, MISSED, RUNNING, UNSETTLED, Slot

NO_JOBS = "There are no jobs here yet. Write one with `watchclock init`."


@dataclass(frozen=True)
class Look:
    sign: str  # Tells the outcomes apart where there is no colour.
    tone: str  # bad, odd, busy, good or quiet


# What most needs a person comes first.
LOOKS: dict[str, Look] = {
    Outcome.FAILED: Look("✕", "bad"),
    Outcome.STOPPED: Look("!", "bad"),
    UNSETTLED: Look("¿", "odd"),
    MISSED: Look("/", "odd"),
    Outcome.WAITING: Look("…", "busy"),
    DUE: Look("◇", "busy"),
    RUNNING: Look("»", "busy"),
    Outcome.UNVERIFIED: Look("?", "odd"),
    Outcome.DELIVERED: Look("✓", "good"),
    Outcome.EMPTY: Look("○", "quiet"),
    IDLE: Look("–", "quiet"),
}


def look_of(outcome: str) -> Look:
    """A later release may have written an outcome that this one does not know."""
    return LOOKS.get(outcome, LOOKS[UNSETTLED])


def dollars(amount: float) -> str:
    return "<$0.01" if 0 < amount < 0.005 else f"${amount:,.2f}"


def outcome_of(slot: Slot) -> str:
    notes = [slot.cause, slot.attempts > 1 and f"{slot.attempts} tries", slot.count > 1 and f"{slot.count:,} slots"]
    said = ", ".join(note for note in notes if note)
    return f"{slot.outcome} ({said})" if said else slot.outcome


def outlook(job: Standing) -> str:
    if job.paused:
        return "ended" if job.ended else "paused"
    if job.next_due:
        return f"next due {spoken_time(job.next_due, job.zone)}"
    if job.defined:
        return "no schedule"
    return "schedule not known" if job.errors else "no job file"


def spend(job: Standing) -> str:
    caps = {budget.period: f" of {dollars(budget.cap)}" for budget in job.budgets}
    month, day = dollars(job.spent_this_month) + caps.get("month", ""), dollars(job.spent_today) + caps.get("day", "")
    return f"{month} this month, {day} today"


def why_no_slots(job: Standing) -> str:
    return "Nothing is known about its runs." if job.history is None else "No run is recorded."


def own_errors(job: Standing, overview: Overview) -> list[WatchclockError]:
    """A place that cannot be reached is named once, not under every job."""
    return [error for error in job.errors if error not in overview.unreachable]
