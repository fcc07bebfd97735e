"""Lives through one repository's days under faults, and tallies what the oracle saw."""

import itertools
import random
from collections import Counter
from dataclasses import dataclass, field
from datetime import UTC, datetime, time, timedelta
from functools import partial
from zoneinfo import ZoneInfo

from campaign import agent, alert_oracle, defences, oracle, people
from campaign.rates import CALM, DELAY_HOURS, DOUBLE_SECONDS, OUTAGE_HOURS, Rates
from campaign.real_git import RealWorld
from campaign.runner import Runner, WatchRound
from campaign.world import KINDS, START, WATCH_CRON, World
from watchclock.job.slots import Schedule, parse_cron

DAYS = 50  # Of one repository. They take in a change of the clocks.
ZONES = ("UTC", "Asia/Tokyo", "America/New_York")
# A kind, and whether it runs as three jobs. An agent that opens its own pull request needs a token that can write.
SETUPS = [(kind, three) for three in (False, True) for kind in KINDS if not (three and kind == "own-pr")]
_DAY = timedelta(days=1)
_DAYS_AFTER = alert_oracle.TOLD_WITHIN.days - 1  # For late ticks, answers and alerts.


@dataclass(frozen=True)
class Trial:
    seed: str
    kind: str
    days: int
    backups: bool  # The crons that `init` writes and the watch's dispatch, or else one tick for each slot.
    without: str | None = None
    rates: Rates = field(default_factory=Rates)
    three_jobs: bool = False
    real_git: bool = False


@dataclass
class Tally:
    slots: int = 0
    healthy_days: int = 0
    alerts: int = 0
    missed: list[str] = field(default_factory=list)
    unanswered: list[str] = field(default_factory=list)  # Missed, because nobody answered the agent's question.
    untold: list[str] = field(default_factory=list)
    twice: list[str] = field(default_factory=list)
    twice_beyond_help: list[str] = field(default_factory=list)
    false_greens: list[str] = field(default_factory=list)
    false_alerts: list[str] = field(default_factory=list)
    duplicate_issues: list[str] = field(default_factory=list)
    struck: Counter = field(default_factory=Counter)

    def __add__(self, other):
        return Tally(**{name: value + getattr(other, name) for name, value in vars(self).items()})

    @property
    def delivered(self):
        return 1 - len(self.missed) / self.slots


def trials(slots, seed, **options):
    """Shares the slots out among repositories, and those evenly among the setups."""
    days = min(DAYS, -(-slots // len(SETUPS)))
    return [
        Trial(f"{seed}.{first}", kind, min(days, slots - first), three_jobs=three, **options)
        for first, (kind, three) in zip(range(0, slots, days), itertools.cycle(SETUPS))
    ]


def simulate(trial):
    return live_through(trial)[0]


def live_through(trial):
    """The tally, and the world as it was left."""
    choose = random.Random(trial.seed)
    due, zone = time(choose.randrange(4, 24), choose.randrange(60)), choose.choice(ZONES)
    # The oracle's own calendar. The first day does not count: no late tick of the day before can serve it.
    dates = (START.date() + day * _DAY for day in range(trial.days + 2 + _DAYS_AFTER))
    slots = [datetime.combine(date, due, ZoneInfo(zone)).astimezone(UTC) for date in dates]
    counted = slots[1 : trial.days + 1]
    world = (RealWorld if trial.real_git else World)(
        trial.kind, seed=trial.seed, rates=trial.rates, three_jobs=trial.three_jobs,
        start=slots[0] - timedelta(hours=1), cron=f"{due.minute} {due.hour} * * *", zone=zone,
    )  # fmt: skip
    late, lingering, seen = [], set(), set()
    with world, defences.without(trial.without):
        for number, (slot, following) in enumerate(itertools.pairwise(slots)):
            world.rates = trial.rates if number <= trial.days else CALM
            _plan_day(world, slot, following, backups=trial.backups)
            world.clock.run_until(following)
            if _name(slot) not in oracle.delivered_slots(world) and not oracle.has_no_issue_left(world):
                late.append(slot)
            duplicates = oracle.duplicate_alerts(world)
            lingering, seen = lingering | (duplicates & seen), duplicates
            world.forget_requests()
        return _tally(trial, world, counted, late, lingering | duplicates), world


def _tally(trial, world, counted, late, duplicates):
    def named(things):
        return [f"{trial.kind} job {trial.seed}: {thing}" for thing in sorted(things)]

    delivered = oracle.delivered_slots(world)
    missed = [slot for slot in counted if slot in late and _name(slot) not in delivered]
    unhealthy = alert_oracle.unhealthy_times(world, late)
    twice, beyond_help = set(oracle.delivered_twice(world)), oracle.beyond_help(world)
    return Tally(
        slots=len(counted),
        healthy_days=sum(alert_oracle.is_healthy(unhealthy, slot, slot + _DAY) for slot in counted),
        alerts=len(list(alert_oracle.spells(world))),
        missed=named(map(_name, missed)),
        unanswered=named(slot for slot in map(_name, missed) if _is_unanswered(world, slot)),
        untold=named(map(_name, alert_oracle.untold(world, missed))),
        twice=named(twice - beyond_help),
        twice_beyond_help=named(twice & beyond_help),
        false_greens=named(world.false_greens),
        false_alerts=named(alert_oracle.false_alerts(world, unhealthy)),
        duplicate_issues=named(duplicates),
        struck=world.struck,
    )


def _is_unanswered(world, slot):
    asked = world.questions.get(slot)
    answers = (comment.created_at for comment in world.github.comments() if comment.body == agent.ANSWER)
    return bool(asked) and not any(asked <= at <= asked + 2 * _DAY for at in answers)


def _name(slot):
    return f"{slot:%Y-%m-%dT%H:%M:%SZ}"


def _plan_day(world, slot, following, *, backups):
    def ticks_of(crons):
        return Schedule(crons).between(slot - timedelta(seconds=1), following - timedelta(seconds=1))

    def some_time(action):
        world.clock.start(slot + world.hours((0, 24)), partial(action, world))

    world.clock.start(slot, partial(_leave_work, world, slot))
    some_time(people.work_as_people_do)
    some_time(people.answer_alerts)
    if world.strikes("outage"):
        some_time(_sign_out)
    if world.strikes("lost_ledger"):
        some_time(_mirror_push)
    for tick in ticks_of(world.crons) if backups else [slot]:
        world.struck["tick"] += 1
        _plan_tick(world, tick, partial(Runner, world))
    for tick in ticks_of((parse_cron(WATCH_CRON),)):
        _plan_tick(world, tick, partial(WatchRound, world, dispatch=backups))


def _plan_tick(world, tick, new_run):
    if world.strikes("dropped"):
        return
    arrival = tick + world.hours(DELAY_HOURS)
    world.clock.start(arrival, new_run())
    if world.strikes("doubled"):
        world.clock.start(arrival + timedelta(seconds=world.random.uniform(*DOUBLE_SECONDS)), new_run())


def _leave_work(world, slot):
    if world.job.has("when"):
        world.file_issue()
    if world.job.publishes:
        world.remote.commit("main", agent.days_files(_name(slot)), date=slot)


def _sign_out(world):
    world.signed_out_until = world.clock.now() + world.hours(OUTAGE_HOURS)


def _mirror_push(world):
    world.note_trouble("a lost ledger")
    world.delete_ledgers()
