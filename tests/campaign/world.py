"""One repository with one daily job and the watch: its remote, its GitHub and its ledger."""

import random
import shutil
import tempfile
import weakref
from collections import Counter
from datetime import UTC, datetime, timedelta
from functools import cache, lru_cache
from pathlib import Path
from urllib.parse import urlsplit

from campaign import agent, memory_git
from campaign.clock import Clock
from campaign.patching import everywhere, patched, unlocked_properties
from campaign.rates import CALM
from support.github import FakeGitHub
from support.github.records import PERSON
from watchclock.job.config import parse_config
from watchclock.job.crons import crons_for
from watchclock.job.job_file import parse_job
from watchclock.ledger import records
from watchclock.ledger.ledger import history_of
from watchclock.ledger.store import ALL_ARCHIVES, MemoryStore, RefContent, job_key
from watchclock.run import work
from watchclock.system.git import Remote
from watchclock.system.github.client import Reply
from watchclock.workflow.workflow_file import parse_workflow

START = datetime(2026, 2, 1, tzinfo=UTC)
WATCH_CRON = "23 0,6,12,18 * * *"
_ITEMS = "when: {issues: {label: todo}}"
KINDS = {
    "pr": "publish: {as: pr}",
    "push": "publish: {as: push}",
    "own-pr": "expect: [pr]",
    "items": f"publish: {{as: pr}}\n{_ITEMS}",
    "digest": "outbox: {issue: {previous: close}}",
    "triage": f"outbox: {{comment: {{}}, edit: {{allow_labels: [todo, seen]}}}}\n{_ITEMS}",
}
_WORKFLOW = """\
on:
  schedule: [{crons}]
  workflow_dispatch:
jobs:
  work:
    runs-on: ubuntu-24.04
    steps:
      - {step}
"""


def _workflow(crons, step):
    return _WORKFLOW.format(crons=", ".join(f"{{cron: '{cron}'}}" for cron in crons), step=step)


@cache
def _common_stand_ins():
    """The agent. And every tick reads the same lines and files again, so the real parsers see each only once."""
    parse_line = lru_cache(10_000)(records.parse)

    def parse(data, label):
        return [record for line in data.splitlines() for record in parse_line(line, label)]

    return [
        *unlocked_properties(),
        *everywhere(work.run_claude, agent.run_claude),
        *everywhere(records.parse, parse),
        *everywhere(parse_workflow, lru_cache(10)(parse_workflow)),
    ]


class SimulatedGitHub(FakeGitHub):
    def __init__(self, remote, clock):
        self.now = clock.now
        super().__init__(remote, f"{PERSON}/demo")
        self.private = True


class World:
    def __init__(self, kind, *, seed=0, rates=CALM, three_jobs=False, start=START, **job):
        self.kind, self.rates, self.three_jobs = kind, rates, three_jobs
        self.random = random.Random(seed)
        random.seed(seed)  # For the pause after a lost swap.
        self.folder = Path(tempfile.mkdtemp(prefix="campaign-")).resolve()
        self._remove_folder = weakref.finalize(self, shutil.rmtree, self.folder, ignore_errors=True)
        changes = [*_common_stand_ins(), *self._stand_ins(), (tempfile, "tempdir", str(self.folder))]
        self.clock = Clock(start, around=lambda: patched(changes))
        self.remote = self._make_remote()
        self.github = SimulatedGitHub(self.remote, self.clock)
        self.store = MemoryStore()
        self.variables = {"GITHUB_ACTIONS": "true", "GITHUB_REF": "refs/heads/main", "PATH": str(self.folder)}
        (self.folder / "claude").touch(0o755)  # A tick looks for it on PATH. It is never started.
        self.install(**job)

        self.signed_out_until = start
        self.struck = Counter()
        self.troubles = []  # (when, what): the faults that an alert may rightly speak of.
        self.agent_runs = []  # (claim, dollars), as Claude's own bill would have them.
        self.work = {}  # For each report, all that its run changed: {path: text, or None for a deleted file}.
        self.filed = set()  # The numbers of the issues that people gave the job.
        self.questions = {}  # For a slot, when its agent last asked one.
        self.false_greens = []
        self.failing_workflows = set()  # Those whose last command was ended by a fault of git or the API.

    def install(self, keys=None, cron="47 8 * * *", zone="UTC", limits="{}"):
        keys = keys or KINDS[self.kind]
        text = f"---\nschedule: '{cron}'\ntimezone: {zone}\nlimits: {limits}\n{keys}\n---\nWrite the report."
        self.job = parse_job(text, "daily.md", "daily", parse_config())
        self.crons = crons_for(self.job.schedule)
        files = {
            ".github/watchclock/daily.md": text,
            ".github/workflows/daily.yml": _workflow(
                map(str, self.crons), "{uses: OWNER/watchclock@v1, with: {job: daily}}"
            ),
            ".github/workflows/watch.yml": _workflow([WATCH_CRON], "{uses: OWNER/watchclock/actions/watch@v1}"),
        }
        for path, content in files.items():
            (self.folder / path).parent.mkdir(parents=True, exist_ok=True)
            (self.folder / path).write_text(content)
        self.remote.commit("main", files, date=self.clock.now())
        for name in ("daily.yml", "watch.yml"):
            self.github.add_workflow(name)

    def __enter__(self):
        return self

    def __exit__(self, *error):
        self._remove_folder()

    # Chance

    def strikes(self, fault):
        struck = self.random.random() < getattr(self.rates, fault)
        self.struck[fault] += struck
        return struck

    def hours(self, span):
        return timedelta(hours=self.random.uniform(*span))

    def note_trouble(self, what, at=None):
        self.troubles.append((at or self.clock.now(), what))

    def fail(self, why):
        """Ends the campaign, whatever the product catches."""

        def end():
            raise AssertionError(why)

        self.clock.start(self.clock.now(), end)

    # git and the API, in memory

    def _make_remote(self):
        return memory_git.MemoryRemote()

    def _stand_ins(self):
        return memory_git.stand_ins()

    def check_out(self, machine, site):
        site.git, site.origin = memory_git.MemoryClone(machine), Remote(self.github.clone_url)
        return site.git

    def request(self, method, path, query, body):
        words = {name: str(value) for name, value in query.items()}
        reply = self.github.handle(method, urlsplit(path).path, words, body, self.github.token)
        headers = {name.lower(): value for name, value in reply.headers.items()}
        return Reply(0, {}, "lost") if reply.lost else Reply(reply.status, headers, reply.json)

    def forget_requests(self):
        """The fake keeps them all, and the runs. The watch asks only for the last day's."""
        github, old = self.github, self.clock.now() - timedelta(days=2)
        github.requests, github.git_requests = [], []
        github.runs = [run for run in github.runs if run.created_at > old]

    def delete_ledgers(self):
        self.store._pages.clear()

    def history(self):
        key = job_key(self.job.name)
        return history_of(
            self.job.name, self.store.read(key).get(key, RefContent()), None, self.store.read(ALL_ARCHIVES)
        )

    def file_issue(self):
        self.filed.add(str(self.github.add_issue("Look into this", labels=["todo"]).number))
