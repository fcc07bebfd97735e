from datetime import datetime

import click

from watchclock.base.errors import UsageError
from watchclock.base.times import iso, parse_time, spoken_time
from watchclock.base.words import shown
from watchclock.cli.common import standard
from watchclock.cli.output import Printer
from watchclock.cli.tick_options import alert_option, ledger_option
from watchclock.run.announce import announce
from watchclock.run.job_ledgers import open_all_ledgers, open_ledgers
from watchclock.run.pausing import pause
from watchclock.run.session import Session
from watchclock.system.site import Site

all_option = click.option("--all", "every", is_flag=True, help="Every job of this repository, in place of JOB.")


def chosen(site: Site, job: str | None, ledger: str | None, *, every: bool, alert: bool) -> list[list[Session]]:
    if bool(job) == every:
        raise UsageError("Both a job and --all were given." if every else "No job was given.", "Give a job, or --all.")
    return [open_ledgers(site, job, ledger, issues=alert)] if job else open_all_ledgers(site, ledger, issues=alert)


@click.command("pause")
@click.argument("job", required=False)
@all_option
@click.option("--until", metavar="TIME", help="Resume after this time, or after this day, in the job's time zone.")
@click.option("--note", default="", help="Why, for whoever finds the job paused.")
@ledger_option
@alert_option
@standard
def command(
    site: Site, output: Printer, *, job: str | None, every: bool, until: str | None, note: str, ledger: str | None,
    alert: bool,
) -> int:  # fmt: skip
    """Skip JOB's ticks until it is resumed, or until a time."""
    jobs = chosen(site, job, ledger, every=every, alert=alert)
    ends = [None if until is None else _end(sessions[-1], until) for sessions in jobs]
    answers = []
    for sessions, end in zip(jobs, ends, strict=True):
        changed = [session for session in sessions if pause(session, note, end)]
        name, zone = sessions[-1].job.name, sessions[-1].job.zone
        then = f" until {spoken_time(end, zone)}." if end else f". To resume: watchclock resume {name}"
        output.say(f"{name} {'is' if changed else 'was already'} paused{then}")
        answers.append({"job": name, "paused": True, "until": end and iso(end)})
    for sessions in jobs:
        announce(sessions[-1], news=False)
    output.json({"jobs": answers, "paused": True} if every else answers[0])
    return 0


def _end(session: Session, typed: str) -> datetime:
    try:
        end = parse_time(typed, session.job.zone, end_of_day=True).replace(microsecond=0)
    except ValueError as error:
        raise UsageError(f"--until: {error}") from None
    if end <= session.site.now():
        raise UsageError(f"--until: {shown(typed)} has passed.", "Give a time in the future.")
    return end
