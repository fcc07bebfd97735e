"""Workflows for the watch's tests, and a repository that lives in memory, for looking at many rounds quickly."""

import os
from datetime import timedelta
from unittest import mock

from click.testing import CliRunner

from support.git import moment
from support.project import Result
from watchclock.cli.main import watchclock
from watchclock.job.config import parse_config
from watchclock.job.job_file import parse_job
from watchclock.ledger.decision import Facts, Go, decide
from watchclock.ledger.gate_records import claim_record, records_before_claim, skip_records
from watchclock.ledger.history import History
from watchclock.ledger.records import new_record
from watchclock.ledger.tick import Tick, slot_for
from watchclock.ledger.watch_state import WatchState, encode, parse
from watchclock.watch.facts import ActionsFacts, ListedWorkflow, WorkflowRun
from watchclock.watch.roster import roster
from watchclock.watch.survey import WatchFacts, survey
from watchclock.workflow.workflow_file import parse_workflow

BORN = "2026-10-01T00:00:00Z"
DAILY = "schedule: '0 3 * * *'"
CLAUDE = "{uses: anthropics/claude-code-action@v1}"


def workflow(step, cron="0 3 * * *", on="workflow_dispatch", job=""):
    triggers = ", ".join(filter(None, (cron and f"schedule: [{{cron: '{cron}'}}]", on and f"{on}: {{}}")))
    return f"on: {{{triggers}}}\njobs:\n  work:\n    {job}\n    runs-on: ubuntu-24.04\n    steps:\n      - {step}\n"


def starting(job):
    return f"{{uses: OWNER/watchclock@v1, with: {{job: {job}}}}}"


def install(project, github, name="nightly", keys=DAILY, **trigger):
    """A command job and its workflow, committed at BORN and known to GitHub."""
    files = {
        f".github/watchclock/{name}.md": f"---\n{keys}\n{'' if 'run:' in keys else 'run: echo done'}\n---\n",
        f".github/workflows/{name}.yml": workflow(starting(name), **trigger),
    }
    project.commit(f"Add {name}", files=files, date=BORN)
    project.push()
    return github.add_workflow(f"{name}.yml") if github else None


def cli(project, *args, now=None, env=None):
    """As `project.watchclock`, but in this process, which saves a start of Python for each of many rounds."""
    words = [*map(str, args), "--json", "-C", str(project.path), *(["--now", now] if now else [])]
    with mock.patch.dict(os.environ, {name: str(value) for name, value in (project.env | (env or {})).items()}, True):
        done = CliRunner().invoke(watchclock, words, catch_exceptions=False)
    return Result(done.exit_code, done.stdout, done.stderr)


def checks(result, *statuses):
    """The names of a watch's findings with these statuses; by default, of those that need a person."""
    return [each["check"] for each in result.json["findings"] if each["status"] in (statuses or ("failed", "unknown"))]


class World:
    """The job `nightly` and its workflow. Ticks go through the gate's real rules, and the test says how runs end."""

    def __init__(self, keys=DAILY, config="", text=None):
        self.now = moment(BORN)
        self.config = parse_config(config)
        self.job = parse_job(f"---\n{keys}\n---\nWork.", ".github/watchclock/nightly.md", "nightly", self.config)
        self.jobs = [self.job]
        self.workflows = [parse_workflow(text or workflow(starting("nightly")), ".github/workflows/nightly.yml")]
        self.listed = {"nightly.yml": ListedWorkflow("active", self.now)}
        self.records, self.runs, self.pulls, self.said = [], [], [], []
        self.committed = self.now
        self.public = False
        self.state = WatchState()

    def at(self, day, hour=0, minute=0):
        """Days count from 1 October."""
        self.now = moment(BORN) + timedelta(days=day - 1, hours=hour, minutes=minute)
        return self

    def tick(self, outcome="delivered", cost=0.5, event="schedule", items=(), **settle):
        """An outcome of None leaves the claim open. Returns the decision."""
        history, number = History(self.records), str(len(self.records) + 1)
        run = {"id": number, "workflow": "nightly.yml"}
        fired = self.workflows[0].crons[0].schedule if event == "schedule" else None
        tick = Tick(self.now, number, event, fired, reserve_usd=5.0, run=run)
        slot = slot_for(self.job, history, tick)
        decision = decide(self.job, history, tick, slot, Facts(self.config.limits, [], len(self.pulls), items))
        if not isinstance(decision, Go):
            self.records += skip_records(self.job, history, tick, slot, decision)
            return decision
        claim = claim_record(self.job, tick, slot, decision, base=None, branch=None)
        self.records += [*records_before_claim(self.job, history, tick, slot), claim]
        if outcome:
            fields = {"cost_usd": cost, "cost_source": "reported", "uses_attempt": outcome == "failed"} | settle
            self.add("settle", claim=claim["id"], slot=slot, outcome=outcome, **fields)
        return decision

    def add(self, kind, **fields):
        self.records.append(new_record(kind, self.now, **fields))
        return self

    def run(self, status="completed", conclusion="success", event="schedule", run_id=None, by_bot=False):
        ended = conclusion if status == "completed" else None
        name = run_id or f"9{len(self.runs)}"
        self.runs.insert(0, WorkflowRun(name, "nightly.yml", event, status, ended, self.now, by_bot=by_bot))
        return self

    def watch(self):
        histories = {"nightly": History(self.records)} if self.records else {}
        watched = roster(self.jobs, histories, self.workflows, self.config)
        scene = WatchFacts(
            watched=watched,
            histories=histories,
            workflows=self.workflows,
            shared=self.config.limits,
            actions=ActionsFacts("main", self.public, self.listed, self.runs, self.committed),
            pulls=self.pulls,
            committed={each.name: self.committed for each in watched},
            said=self.said,
        )
        result = survey(scene, self.state, self.now, dispatching=True)
        self.state = parse(encode(result.state))
        return result

    def causes(self):
        return sorted(problem.cause for problem in self.watch().problems)
