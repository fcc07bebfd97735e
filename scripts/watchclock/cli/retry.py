import click

from watchclock.base.errors import UsageError
from watchclock.cli.common import standard
from watchclock.cli.output import Output
from watchclock.cli.tick_options import ledger_option
from watchclock.ledger.requests import pauses_in_the_way
from watchclock.run.bookkeeping import last_used, open_books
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
    site: Site, output: Output, *, job: str, slot: str | None, item: str | None, note: str, ledger: str | None
) -> int:
    """Make JOB's next tick retry work that stopped, failed or was missed."""
    if slot is not None and item is not None:
        raise UsageError("Both --slot and --item were given.", "Give one of them.")
    session = last_used(open_books(site, job, ledger))
    record, name = retry(session, slot, item, note), session.job.name
    items = [each["name"] for each in record.get("items", ())]
    output.say(f"The next tick of {name} tries {', '.join(items) or record['slot']} again.")
    for pause in pauses_in_the_way(session.ledger.history, site.now(), {"breaker"}):
        output.say(f"It starts when this pause ends: {pause}")
    output.json({"job": name, "slot": record["slot"], "items": items})
    return 0
