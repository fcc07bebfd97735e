"""Workflow runs, through the functions that the commands `run`, `gate`, `work`, `settle` and `watch` call."""

from datetime import timedelta

from campaign import agent, oracle
from campaign.link import Crash
from campaign.machine import Machine
from campaign.rates import FREEZE_HOURS, RERUN_HOURS
from support.github.records import PERSON
from watchclock.alerts.errors import alerting_on_error
from watchclock.ledger.watch_state import SUBJECT
from watchclock.run.open_ticket import TicketRequest
from watchclock.run.opening import TickRequest
from watchclock.run.settle_job import settle_ticket
from watchclock.run.tick import gate_job, run_job
from watchclock.run.work_job import work_on_ticket
from watchclock.watch.one_round import WatchOptions, watch

_QUEUE_SECONDS = (5, 60)


class WorkflowRun:
    """`script` is {step's number: "crash" or "freeze"}, beside what the world's rates bring."""

    workflow = None
    has_begun_work = False

    def __init__(self, world, script=None, *, event="schedule", payload=None, listed=None):
        self.world = world
        self.steps = []
        self.event, self.payload = event, payload
        self._script = script or {}
        self._listed = listed  # The run as GitHub lists it.

    def __call__(self):
        github = self.world.github
        listed = self._listed = self._listed or github.add_run(self.workflow, status="queued", event=self.event)
        listed.status = "in_progress"
        succeeded = self._jobs()
        listed.status, listed.conclusion = "completed", "success" if succeeded else "failure"
        self._afterwards(succeeded)

    @property
    def variables(self):
        run = self._listed
        return {
            "GITHUB_EVENT_NAME": self.event,
            "GITHUB_RUN_ID": str(run.id),
            "GITHUB_RUN_ATTEMPT": str(run.attempt),
            "GITHUB_ACTOR": run.actor,
            "GITHUB_TRIGGERING_ACTOR": run.actor if run.attempt == 1 else PERSON,
            "GITHUB_WORKFLOW_REF": f"{self.world.github.full_name}/.github/workflows/{self.workflow}@refs/heads/main",
        }

    def step(self, name):
        world, scripted = self.world, self._script.get(len(self.steps))
        self.steps.append(name)
        if scripted == "crash" or world.strikes("crash"):
            self._note_crash(name)
            raise Crash
        if scripted == "freeze" or world.strikes("freeze"):
            world.note_trouble(f"a freeze {name}")
            world.clock.sleep(world.hours(FREEZE_HOURS).total_seconds())

    def _note_crash(self, step):
        """Only a run that does a job's work leaves something to tell."""


class Runner(WorkflowRun):
    """One tick: a single job or, in a world that has them, three."""

    workflow = "daily.yml"

    def __init__(self, world, script=None, *, only_claims=False, **options):
        super().__init__(world, script, **options)
        self.only_claims = only_claims
        self.result = None
        self._ticket = None
        self._bundle = None  # The artifact. A re-run finds the last one that was uploaded.

    @property
    def has_begun_work(self):
        return bool(self._ticket) or "before the work" in self.steps

    def do_the_work(self, machine, run, report):
        agent.do_the_work(machine, run, report)

    def step(self, name):
        if name == "during the work" and self.world.three_jobs and self.world.strikes("work_job_dies"):
            self._note_crash(name)
            raise Crash
        super().step(name)

    def _note_crash(self, step):
        self.world.note_trouble(f"a crash {step}")

    def _jobs(self):
        name = self.world.job.name
        if not self.world.three_jobs:
            request = TickRequest(name, issues=True, own_worktree=True)
            return self._judged(lambda site: run_job(site, request).result)
        if self._ticket is None:  # A re-run of the later jobs keeps the gate's outputs.
            gated = self._judged(lambda site: self._gate(site, TickRequest(name, issues=True, hands_over=True)))
            if not (gated and self._ticket):
                self._ticket = None
                return gated
        request = TicketRequest(self._ticket, name, None, issues=True)
        self._bundle = self.world.folder / f"bundle-{self._listed.id}"
        self._queue()
        Machine(self, may_write=False).run(lambda site: work_on_ticket(site, request, self._bundle, only_prepare=False))
        self._queue()
        return self._judged(lambda site: settle_ticket(site, request, self._bundle))

    def _gate(self, site, request):
        answer = gate_job(site, request)
        self._ticket = answer.launch["ticket"]
        return answer.result

    def _queue(self):
        self.world.clock.sleep(self.world.random.uniform(*_QUEUE_SECONDS))

    def _judged(self, command):
        """Runs one job, holds its answer against the remote, and says whether it was green."""
        self.result = result = Machine(self).run(command)
        if result and oracle.is_false_green(self.world, result):
            self.world.false_greens.append(f"run {self._listed.id} for {result.slot}")
        return bool(result) and result.exit_code == 0

    def _afterwards(self, succeeded):
        world = self.world
        if world.strikes("rerun_of_green" if succeeded else "rerun_of_red"):
            world.clock.start(world.clock.now() + world.hours(RERUN_HOURS), self._rerun)

    def _rerun(self):
        self._listed.attempt += 1
        self._listed.created_at = self.world.clock.now().replace(microsecond=0)
        self()


class WatchRound(WorkflowRun):
    workflow = "watch.yml"

    def __init__(self, world, *, dispatch):
        super().__init__(world)
        self._options = WatchOptions(alert=True, dispatch=dispatch)

    def _jobs(self):
        return Machine(self).run(self._watch) is not None

    def _watch(self, site):
        with alerting_on_error(site, SUBJECT, "the watch", issues=True):
            return watch(site, self._options)

    def _afterwards(self, succeeded):
        world = self.world
        for run in (run for run in world.github.runs if run.status == "queued"):
            run.status = "in_progress"
            world.struck["dispatch"] += 1
            start = world.clock.now() + timedelta(seconds=world.random.uniform(*_QUEUE_SECONDS))
            world.clock.start(start, Runner(world, event="workflow_dispatch", listed=run))
