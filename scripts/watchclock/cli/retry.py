import click

from watchclock.base.errors import UsageError
from watchclock.base.times import spoken_time
from watchclock.cli.common import standard
from watchclock.cli.output import Printer
from watchclock.cli.tick_options import ledger_option
from watchclock.job.slots import due_time
from watchclock.ledger.requests import pauses_in_the_way
from watchclock.run.job_ledgers import last_used, open_ledgers
from watchclock.run.retry import retry
from watchclock.system.site import Site


@click.command("retry")
@click.argument("job")
@click.option("--slot", metavar="TIME", help="The slot to try again, even a missed one. Default: the latest.")
@click.option("--item", metavar="NAME", help="The item to try again, such as an issue's number.")
@click.option("--note", default="", metavar="TEXT", help="An answer or a hint, for the prompt.")
@ledger_option
@standard
def command(
    site: Site, output: Printer, *, job: str, slot: str | None, item: str | None, note: str, ledger: str | None
) -> int:
    """Make JOB's next tick retry work that stopped, failed or was missed."""
    if slot is not None and item is not None:
        raise UsageError("Both --slot and --item were given.", "Give one of them.")
    if ledger and ledger.lower() == "none":
        raise UsageError("With --ledger none, no tick would find the request.", "Start the job again with `run`.")
    session = last_used(open_ledgers(site, job, ledger))
    record, name = retry(session, slot, item, note), session.job.name
    items = [each["name"] for each in record.get("items", ())]
    due = due_time(record["slot"])
    work = ", ".join(items) or (f"the slot due {spoken_time(due, session.job.zone)}" if due else record["slot"])
    output.say(f"The next tick of {name} tries {work} again.")
    for pause in pauses_in_the_way(session.ledger.history, site.now()):
        output.say(f"It starts when this pause ends: {pause}")
    output.json({"job": name, "slot": record["slot"], "items": items})
    return 0
