"""Lives through one repository's days under faults, and tallies what the oracle saw."""

import itertools
import random
from collections import Counter
from dataclasses import dataclass, field
from datetime import UTC, datetime, time, timedelta
from functools import partial
from zoneinfo import ZoneInfo

from campaign import defences, oracle
from campaign.rates import CALM, DELAY_HOURS, DOUBLE_SECONDS, OUTAGE_HOURS, Rates
from campaign.runner import Runner
from campaign.world import KINDS, START, World, quick_parsing
from watchclock.job.crons import crons_for
from watchclock.job.slots import Schedule

DAYS = 50  # Of one repository. They take in a change of the clocks.
ZONES = ("UTC", "Asia/Tokyo", "America/New_York")
_DAY = timedelta(days=1)


@dataclass(frozen=True)
class Trial:
    seed: str
    kind: str
    days: int
    backups: bool  # The crons that `init` writes, or else one tick for each slot.
    without: str | None = None
    rates: Rates = field(default_factory=Rates)


@dataclass
class Tally:
    slots: int = 0
    alerts: int = 0
    missed: list[str] = field(default_factory=list)
    twice: list[str] = field(default_factory=list)
    false_greens: list[str] = field(default_factory=list)
    duplicate_issues: list[str] = field(default_factory=list)
    struck: Counter = field(default_factory=Counter)

    def __add__(self, other):
        return Tally(**{name: value + getattr(other, name) for name, value in vars(self).items()})

    @property
    def delivered(self):
        return 1 - len(self.missed) / self.slots


def trials(slots, seed, *, backups, without=None):
    """Shares the slots out among repositories, and those evenly among the kinds of job."""
    days = min(DAYS, -(-slots // len(KINDS)))
    starts = zip(range(0, slots, days), itertools.cycle(KINDS))
    return [Trial(f"{seed}.{first}", kind, min(days, slots - first), backups, without) for first, kind in starts]


def simulate(trial):
    choose = random.Random(trial.seed)
    due, zone = time(choose.randrange(4, 24), choose.randrange(60)), choose.choice(ZONES)
    world = World(trial.kind, seed=trial.seed, rates=trial.rates, cron=f"{due.minute} {due.hour} * * *", zone=zone)
    # The oracle's own calendar. The days before and after those that count let late ticks arrive.
    dates = (START.date() + day * _DAY for day in range(1, trial.days + 5))
    slots = [datetime.combine(date, due, ZoneInfo(zone)).astimezone(UTC) for date in dates]
    counted = [f"{slot:%Y-%m-%dT%H:%M:%SZ}" for slot in slots[1 : trial.days + 1]]
    crons = Schedule(crons_for(world.job.schedule))
    lingering, seen = set(), set()
    with defences.without(trial.without), quick_parsing():
        for number, (slot, following) in enumerate(itertools.pairwise(slots)):
            if number > trial.days:
                world.rates = CALM
            before = timedelta(seconds=1)
            _plan_day(world, slot, crons.between(slot - before, following - before) if trial.backups else [slot])
            world.clock.run_until(following)
            duplicates = oracle.duplicate_alerts(world)
            lingering, seen = lingering | (duplicates & seen), duplicates
        world.clock.run_for(days=2)

    def named(things):
        return [f"{trial.kind} job {trial.seed}: {thing}" for thing in sorted(things)]

    return Tally(
        slots=len(counted),
        alerts=len(oracle.alerts(world)),
        missed=named(set(counted) - oracle.delivered_slots(world)),
        twice=named(oracle.delivered_twice(world)),
        false_greens=named(world.false_greens),
        duplicate_issues=named(lingering | oracle.duplicate_alerts(world)),
        struck=world.struck,
    )


def _plan_day(world, slot, ticks):
    clock = world.clock
    if world.kind == "items":
        clock.start(slot, world.file_issue)
    clock.start(slot + world.hours((0, 24)), world.work_as_people_do)
    if world.strikes("outage"):
        clock.start(slot + world.hours((0, 24)), partial(_sign_out, world))
    for tick in ticks:
        world.struck["tick"] += 1
        if world.strikes("dropped"):
            continue
        arrival = tick + world.hours(DELAY_HOURS)
        clock.start(arrival, Runner(world))
        if world.strikes("doubled"):
            clock.start(arrival + timedelta(seconds=world.random.uniform(*DOUBLE_SECONDS)), Runner(world))


def _sign_out(world):
    world.signed_out_until = world.clock.now() + world.hours(OUTAGE_HOURS)
