import click

from watchclock.cli.common import standard
from watchclock.cli.output import Output
from watchclock.cli.tick_options import alert_option, ledger_option
from watchclock.run.announce import announce
from watchclock.run.bookkeeping import open_books, pause
from watchclock.system.site import Site


@click.command("pause")
@click.argument("job")
@click.option("--note", default="", help="Why, for whoever finds the job paused.")
@ledger_option
@alert_option
@standard
def command(site: Site, output: Output, *, job: str, note: str, ledger: str | None, alert: bool) -> int:
    """Skip JOB's ticks until it is resumed."""
    sessions = open_books(site, job, ledger, issues=alert)
    changed = [session for session in sessions if pause(session, note)]
    announce(sessions[-1], news=False)
    name = sessions[-1].job.name
    output.say(f"{name} {'is' if changed else 'was already'} paused. To go on: watchclock resume {name}")
    output.json({"job": name, "paused": True})
    return 0
