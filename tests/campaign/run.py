"""The fault campaign: `python tests/campaign/run.py`. It exits with 1 when a target is missed."""

import logging
import sys
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

if __name__ == "__main__":  # On a new machine, the libraries below have to be installed first.
    sys.path.insert(0, str(Path(__file__).resolve().parent.parent))
    from dev_environment import enter_environment

    enter_environment()

import click

from campaign.defences import DEFENCES
from campaign.simulation import Tally, simulate, trials

TARGET = 0.999
EXAMPLES = 10
SLOTS, SLOTS_WITH_REAL_GIT = 3300, 300


@click.command(help=__doc__)
@click.option(
    "--slots", type=click.IntRange(min=1), help=f"For each column: {SLOTS}, or {SLOTS_WITH_REAL_GIT} in real git."
)
@click.option("--seed", type=int, default=1, show_default=True)
@click.option("--real-git", is_flag=True, help="Use real git and the fake GitHub over HTTP, with init's crons.")
@click.option("--without", type=click.Choice(list(DEFENCES)), help="A defence to switch off.")
@click.option("--processes", type=click.IntRange(min=1), help="Default: one for each core.")
def main(slots, seed, real_git, without, processes):
    if real_git and without == "compare-and-swap":
        raise click.UsageError("Real git always compares before it swaps. Leave out --real-git or --without.")
    slots = slots or (SLOTS_WITH_REAL_GIT if real_git else SLOTS)
    crons = {"init's crons": True} if real_git else {"init's crons": True, "one cron": False}
    with ProcessPoolExecutor(processes, initializer=logging.disable) as pool:
        columns = {
            name: sum(
                pool.map(simulate, trials(slots, seed, backups=backups, without=without, real_git=real_git)), Tally()
            )
            for name, backups in crons.items()
        }
    print(table(columns))
    missed = missed_targets(*columns.values())
    print("", *missed or ["Every target is met."], sep="\n")
    sys.exit(1 if missed else 0)


def table(columns):
    tallies = columns.values()
    rows = {
        "": columns,
        "Slots": [tally.slots for tally in tallies],
        "Delivered": [f"{tally.delivered:.2%}" for tally in tallies],
        "Not delivered": [len(tally.missed) for tally in tallies],
        "Not delivered, and unanswered": [len(tally.unanswered) for tally in tallies],
        "Not delivered, and untold": [len(tally.untold) for tally in tallies],
        "Delivered twice": [len(tally.twice) for tally in tallies],
        "Twice: no ledger and no marker": [len(tally.twice_beyond_help) for tally in tallies],
        "False greens": [len(tally.false_greens) for tally in tallies],
        "Healthy days": [tally.healthy_days for tally in tallies],
        "Alerts opened": [tally.alerts for tally in tallies],
        "False alerts": [len(tally.false_alerts) for tally in tallies],
        "Duplicates left open": [len(tally.duplicate_issues) for tally in tallies],
    }
    for event in sorted({event for tally in tallies for event in tally.struck}):
        rows[f"  {event.replace('_', ' ')}"] = [tally.struck[event] for tally in tallies]
    return "\n".join(f"{name:<32}" + "".join(f"{cell:>14}" for cell in cells) for name, cells in rows.items())


def missed_targets(with_backups, one_cron=None):
    """One cron may miss slots, but is held to every other target."""
    both = with_backups + (one_cron or Tally())
    lost = [slot for slot in with_backups.missed if slot not in with_backups.unanswered]
    failures = {
        f"under {TARGET:.1%} delivered": lost if 1 - len(lost) / with_backups.slots < TARGET else [],
        "untold": both.untold,
        "delivered twice": both.twice,
        "false green": both.false_greens,
        "false alert": both.false_alerts,
        "duplicate issue left open": both.duplicate_issues,
    }
    return [f"MISSED, {target}: {'; '.join(cases[:EXAMPLES])}" for target, cases in failures.items() if cases]


if __name__ == "__main__":
    main()
