"""One repository with one daily job: its remote, its GitHub, its ledger and the people who use it."""

import itertools
import random
from collections import Counter
from datetime import UTC, datetime, timedelta
from functools import cache
from unittest import mock

from campaign.adapters import Remote
from campaign.clock import Clock
from campaign.rates import CALM
from support.github import FakeGitHub
from watchclock.job.config import parse_config
from watchclock.job.job_file import parse_job
from watchclock.ledger import records
from watchclock.ledger.ledger import history_of
from watchclock.ledger.store import ALL_ARCHIVES, MemoryStore, RefContent, job_key

START = datetime(2026, 2, 1, tzinfo=UTC)
KINDS = {
    "pr": "publish: {as: pr}",
    "push": "publish: {as: push}",
    "own-pr": "expect: [pr]",
    "items": "publish: {as: pr}\nwhen: {issues: {label: todo}}",
}


def quick_parsing():
    """Every tick reads the same ledger lines again. The real parser sees each once, which halves the time."""
    parse_line = cache(records.parse)

    def parse(data, label):
        return [record for line in data.splitlines() for record in parse_line(line, label)]

    return mock.patch.object(records, "parse", parse)


class SimulatedGitHub(FakeGitHub):
    def __init__(self, remote, clock):
        self.now = clock.now
        super().__init__(remote)


class World:
    def __init__(self, kind, *, seed=0, rates=CALM, cron="47 8 * * *", zone="UTC", limits="{}"):
        self.kind = kind
        self.rates = rates
        self.random = random.Random(seed)
        random.seed(seed)  # For the pause after a lost swap.
        self.clock = Clock(START)
        self.remote = Remote()
        self.github = SimulatedGitHub(self.remote, self.clock)
        self.store = MemoryStore()
        self.config = parse_config()
        text = f"---\nschedule: '{cron}'\ntimezone: {zone}\nlimits: {limits}\n{KINDS[kind]}\n---\nWrite the report."
        self.job = parse_job(text, "daily.md", "daily", self.config)
        self.run_ids = itertools.count(1001)
        self.signed_out_until = START
        self.struck = Counter()
        self.agent_runs = []  # (claim, dollars), as Claude's own bill would have them.
        self.false_greens = []

    def strikes(self, fault):
        struck = self.random.random() < getattr(self.rates, fault)
        self.struck[fault] += struck
        return struck

    def hours(self, span):
        return timedelta(hours=self.random.uniform(*span))

    def history(self):
        key = job_key(self.job.name)
        return history_of(
            self.job.name, self.store.read(key).get(key, RefContent()), None, self.store.read(ALL_ARCHIVES)
        )

    def file_issue(self):
        self.github.add_issue("Look into this", labels=["todo"])

    def work_as_people_do(self):
        """Somebody merges what is open and commits, and Dependabot sometimes opens a pull request."""
        for pull in self.github.pulls("open"):
            self.github.merge_pull(pull.number)
            del self.remote.table[pull.head]
            for line in (pull.body or "").splitlines():
                if line.startswith("Closes #"):
                    self.github.close_issue(int(line.removeprefix("Closes #")))
        self.remote.commit("main", [f"notes/{len(self.remote.commits)}"])
        if self.random.random() < 0.2:
            self.github.add_pull("Bump a library", author="dependabot[bot]")
