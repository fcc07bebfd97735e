import click

from watchclock.cli.common import standard
from watchclock.cli.output import Printer
from watchclock.cli.pause import all_option, chosen
from watchclock.cli.tick_options import alert_option, ledger_option
from watchclock.run.announce import announce
from watchclock.run.pausing import resume
from watchclock.system.site import Site


@click.command("resume")
@click.argument("job", required=False)
@all_option
@ledger_option
@alert_option
@standard
def command(site: Site, output: Printer, *, job: str | None, every: bool, ledger: str | None, alert: bool) -> int:
    """Let JOB run again, after `pause` or after it paused itself."""
    answers = []
    for sessions in chosen(site, job, ledger, every=every, alert=alert):
        changed = [session for session in sessions if resume(session)]
        announce(sessions[-1], news=True)
        name = sessions[-1].job.name
        still = [record for session in sessions for record in session.ledger.history.pauses.values()]
        output.say(f"{name} is resumed." if changed else f"{name} was not paused by hand or after failures.")
        for record in still:
            output.say(f"It is still paused for another reason: {record.get('note', record.get('why'))}")
        answers.append({"job": name, "paused": bool(still)})
    output.json({"jobs": answers, "paused": any(each["paused"] for each in answers)} if every else answers[0])
    return 0
