"""Hypothesis drives the real gate and settle through late, doubled and dropped ticks, crashes and frozen runners."""

from collections import Counter
from datetime import timedelta

from hypothesis import settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, initialize, invariant, rule, run_state_machine_as_test

from campaign import oracle
from campaign.people import work_as_people_do
from campaign.runner import Runner
from campaign.world import KINDS, World
from watchclock.ledger.records import time_of

PER_RUN, PER_DAY, PER_MONTH = 5, 6, 15
LIMITS = f"{{usd_per_run: {PER_RUN}, usd_per_day: {PER_DAY}, usd_per_month: {PER_MONTH}}}"

scripts = st.dictionaries(st.integers(0, 15), st.sampled_from(["crash", "freeze"]), max_size=2)
runners = st.fixed_dictionaries({"script": scripts, "only_claims": st.sampled_from([False, False, True])})


class Ticks(RuleBasedStateMachine):
    snapshots = 0

    @initialize(kind=st.sampled_from(list(KINDS)), seed=st.integers(0, 1000))
    def set_up(self, kind, seed):
        self.world = World(kind, seed=seed, limits=LIMITS)
        self.claims = {}  # Every claim that the ledger ever held.
        self.most_live = 0
        swap = self.world.store.swap

        def watched_swap(*args):
            written, history, now = swap(*args), self.world.history(), self.world.clock.now()
            self.claims |= {attempt.id: attempt.started for attempt in history.attempts}
            self.most_live = max(self.most_live, sum(attempt.is_live(now) for attempt in history.attempts))
            return written

        self.world.store.swap = watched_swap
        for _ in range(3):
            self.world.file_issue()

    @rule(together=st.lists(runners, min_size=1, max_size=3), minutes=st.sampled_from([1, 15, 45, 180, 19 * 60]))
    def ticks_arrive(self, together, minutes):
        for options in together:
            self.world.clock.start(self.world.clock.now(), Runner(self.world, **options))
        self.world.clock.run_for(minutes=minutes)

    @rule(days=st.sampled_from([1, 1, 2, 40, 95]), runner=runners)
    def ticks_are_dropped_for_days(self, days, runner):
        self.world.clock.run_for(days=days)
        self.ticks_arrive([runner], minutes=30)

    @rule()
    def people_work(self):
        work_as_people_do(self.world)
        self.world.file_issue()

    @invariant()
    def nothing_is_delivered_twice_or_falsely(self):
        assert oracle.delivered_twice(self.world) == []
        assert self.world.false_greens == []

    @invariant()
    def one_claim_is_live_at_most(self):
        assert self.most_live <= 1

    @invariant()
    def spend_stays_within_the_cap_and_one_run(self):
        for period, cap in (("%F", PER_DAY), ("%Y-%m", PER_MONTH)):
            bill = Counter()
            for claim, cost in self.world.agent_runs:
                bill[time_of(claim).strftime(period)] += cost
            assert max(bill.values(), default=0) <= cap + PER_RUN

    @invariant()
    def every_attempt_is_in_the_ledger(self):
        history = self.world.history()
        assert {claim["id"] for claim, _ in self.world.agent_runs} <= self.claims.keys()
        assert len(history.attempts) + history.snapshot.get("attempts", 0) == len(self.claims)
        young = (id_ for id_, at in self.claims.items() if self.world.clock.now() - at < timedelta(days=90))
        assert all(map(history.attempt, young))
        booked = history.snapshot.get("cost_usd", 0) + sum(cost for _, cost in history.costs())
        assert round(booked - sum(cost for _, cost in self.world.agent_runs), 2) >= 0

    def teardown(self):
        if hasattr(self, "world"):
            # Every history ends by being folded, however short it was.
            self.world.file_issue()
            self.ticks_are_dropped_for_days(95, {})
            self.nothing_is_delivered_twice_or_falsely()
            self.every_attempt_is_in_the_ledger()
            Ticks.snapshots += bool(self.world.history().snapshot.get("attempts"))


def test_the_invariants_hold_through_faults_and_snapshots():
    run_state_machine_as_test(Ticks, settings=settings(max_examples=30, stateful_step_count=30))
    assert Ticks.snapshots >= 5
