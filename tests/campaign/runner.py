"""One tick on its own runner: the real gate, settle and alerts around a scripted agent."""

import contextlib
from datetime import timedelta
from pathlib import Path

from campaign import oracle
from campaign.adapters import Checkout, Link, RemoteBranches, RemoteStore
from campaign.rates import FREEZE_HOURS
from support.github.records import Lag
from watchclock.base.ending import Ending
from watchclock.base.errors import CannotLook
from watchclock.base.markers import work_marker
from watchclock.base.outcomes import Cause
from watchclock.base.result_line import parse_result_line
from watchclock.ledger.ledger import Ledger
from watchclock.run.announce import announce
from watchclock.run.claimed_run import Run
from watchclock.run.evidence import gather
from watchclock.run.gate import gate
from watchclock.run.opening import TickRequest, read_tick
from watchclock.run.session import Session
from watchclock.run.settle import settle
from watchclock.run.workplace import Workplace
from watchclock.system.environment import Environment
from watchclock.system.github.client import GitHub
from watchclock.system.site import Site

NOWHERE = Path("/nonexistent")
WORK_SECONDS = (60, 1200)


class Crash(BaseException):
    """The runner is gone. No handler in the product may catch this."""


class Runner:
    """`script` is {step's number: "crash" or "freeze"}, beside what the world's rates bring."""

    def __init__(self, world, script=None, *, only_claims=False):
        self.world = world
        self.steps = []
        self.result = None
        self._script = script or {}
        self._only_claims = only_claims
        self._id = str(next(world.run_ids))
        self._link = Link(world, self._step)

    def __call__(self):
        # Any other error would reach a user as a traceback, so it ends the campaign.
        with contextlib.suppress(Crash, CannotLook):
            self._tick()

    def _tick(self):
        world, session = self.world, self._session()
        tick = read_tick(session, TickRequest(world.job.name))
        passed = gate(session, tick, lambda ticket: None)
        self.result = passed.result
        if passed.ticket:
            run = Run(session, passed.ticket, Workplace(NOWHERE, "", (), world.clock.now().timestamp()))
            self.result = settle(run, gather(run, self._agent(session, run, tick.now + world.job.limits.timeout)))
        if oracle.is_false_green(world, self.result):
            world.false_greens.append(f"run {self._id} for {self.result.slot}")
        announce(session, news=bool(passed.ticket) or passed.news)

    def _session(self):
        world = self.world
        variables = {"GITHUB_ACTIONS": "true", "GITHUB_EVENT_NAME": "schedule", "GITHUB_RUN_ID": self._id}
        site = Site(NOWHERE, Environment(world.github.env | variables), world.clock.now, world.clock.sleep)
        site.github = GitHub(world.github.full_name, self._link.send, world.clock.sleep)
        site.in_repository = False
        ledger = Ledger(site, RemoteStore(self._link), world.job.name)
        checkout, branches = Checkout(world.remote.resolve("main")), RemoteBranches(self._link)
        return Session(site, world.job, world.config, ledger, checkout, "main", branches, issues=True)

    def _agent(self, session, run, deadline):
        world = self.world
        self._step("before the work")
        if world.clock.now() < world.signed_out_until:
            return Ending(Cause.AUTH, "Claude answered 401.", "Renew the token.", cost_usd=0.0)
        cost = round(world.random.uniform(0.1, world.job.limits.usd_per_run), 2)
        world.agent_runs.append((run.claim, cost))
        world.clock.sleep(world.random.uniform(*WORK_SECONDS))
        self._step("during the work")
        report = oracle.report_path(run.claim["slot"], [item.name for item in run.items], self._id)
        if not (self._only_claims or world.strikes("only_claims")):
            if world.job.keys.publish:
                session.workspace.added.append(report)
            elif world.clock.now() < deadline:
                self._open_own_pull(run, report)
            else:  # Nothing but its timeout can stop an agent that holds a token of its own.
                return Ending(Cause.INTERRUPTED, "The run timed out.")
        self._step("after the work")
        return Ending(cost_usd=cost, result=parse_result_line("RESULT done=1 stopped=0"))

    def _open_own_pull(self, run, report):
        world = self.world
        body = world.random.choice([work_marker(run.claim["work"][0]), "It forgot the marker."])
        pull = world.github.add_pull("The report", body, "claude[bot]", f"claude/{self._id}", files=[report])
        pull.lag = Lag(0, world.clock.now() + timedelta(seconds=self._link.lag()))

    def _step(self, name):
        world, scripted = self.world, self._script.get(len(self.steps))
        self.steps.append(name)
        if scripted == "crash" or world.strikes("crash"):
            world.struck[f"crash {name}"] += 1
            raise Crash
        if scripted == "freeze" or world.strikes("freeze"):
            world.clock.sleep(world.hours(FREEZE_HOURS).total_seconds())
