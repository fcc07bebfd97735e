import click

from watchclock.cli.common import standard
from watchclock.cli.output import Printer
from watchclock.cli.tick_options import ledger_option
from watchclock.report.show import attempts_in, lines
from watchclock.report.slot_lines import slots_of
from watchclock.run.choosing_work import find_slot
from watchclock.run.job_ledgers import last_used, open_ledgers
from watchclock.system.site import Site


@click.command("show")
@click.argument("job")
@click.argument("slot", required=False)
@ledger_option
@standard
def command(site: Site, output: Printer, *, job: str, slot: str | None, ledger: str | None) -> int:
    """Show each attempt at SLOT, and what the agent did. By default, the slot of JOB's latest run."""
    session = last_used(open_ledgers(site, job, ledger))
    history, name = session.ledger.whole_history(), session.job.name
    if slot:
        slot = find_slot(session.job, history, slot, site.now())
    elif history.attempts:
        slot = history.attempts[-1].slot
    attempts = attempts_in(session, history, slot) if slot else []
    if attempts:
        output.say("\n".join([f"{name} {slot}", *(line for each in attempts for line in lines(session, each))]))
    else:
        why = next((f" ({each.outcome})" for each in slots_of(history, site.now()) if slot and each.name == slot), "")
        output.say(f"{name} has no run{f' in the slot {slot}{why}' if slot else ' yet'}.")
    output.json({"job": name, "slot": slot, "attempts": attempts})
    return 0
