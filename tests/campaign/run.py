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
EXAMPLES = 5


@click.command(help=__doc__)
@click.option("--slots", type=click.IntRange(min=1), default=10_000, show_default=True, help="For each set of crons.")
@click.option("--seed", type=int, default=1, show_default=True)
@click.option("--without", type=click.Choice(list(DEFENCES)), help="A defence to switch off.")
def main(slots, seed, without):
    with ProcessPoolExecutor(initializer=logging.disable) as pool:
        arms = [pool.map(simulate, trials(slots, seed, backups=backups, without=without)) for backups in (True, False)]
        with_backups, one_cron = (sum(arm, Tally()) for arm in arms)
    print(table(with_backups, one_cron))
    missed = missed_targets(with_backups, one_cron)
    print("", *missed or ["Every target is met."], sep="\n")
    sys.exit(1 if missed else 0)


def table(*tallies):
    rows = {
        "": ["init's crons", "one cron"],
        "Slots": [tally.slots for tally in tallies],
        "Delivered": [f"{tally.delivered:.2%}" for tally in tallies],
        "Not delivered": [len(tally.missed) for tally in tallies],
        "Delivered twice": [len(tally.twice) for tally in tallies],
        "False greens": [len(tally.false_greens) for tally in tallies],
        "Alerts opened": [tally.alerts for tally in tallies],
        "Duplicates left open": [len(tally.duplicate_issues) for tally in tallies],
    }
    for event in sorted({event for tally in tallies for event in tally.struck}):
        rows[f"  {event.replace('_', ' ')}"] = [tally.struck[event] for tally in tallies]
    return "\n".join(f"{name:<32}{left:>14}{right:>14}" for name, (left, right) in rows.items())


def missed_targets(with_backups, one_cron):
    """One cron may miss slots, but is held to every other target."""
    both = with_backups + one_cron
    failures = {
        f"under {TARGET:.1%} delivered": with_backups.missed if with_backups.delivered < TARGET else [],
        "delivered twice": both.twice,
        "false green": both.false_greens,
        "duplicate issue left open": both.duplicate_issues,
    }
    return [f"MISSED, {target}: {'; '.join(cases[:EXAMPLES])}" for target, cases in failures.items() if cases]


if __name__ == "__main__":
    main()
