"""Any order of failures, recoveries, people and API faults, against a model of what people should see."""

import contextlib
import tempfile
from collections import Counter
from pathlib import Path

from hypothesis import settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, invariant, rule

from support.alerts import Desk
from watchclock.alerts.marker import read_body

jobs = st.sampled_from(["job:a", "job:b"])
causes = st.sampled_from(["auth", "lost"])
faults = st.sampled_from(["none", "lose_reply", "fail", "lag"])


def key_of(issue):
    return read_body(issue.body).marker.key


class Outages(RuleBasedStateMachine):
    def __init__(self):
        super().__init__()
        self.desk = Desk(Path(tempfile.gettempdir()))
        self.failing = {}  # The jobs that are affected, by alert.
        self.acknowledged = set()
        self.told = {}
        self.began = self.desk.github.now()

    @contextlib.contextmanager
    def suffering(self, fault):
        if fault != "none":
            options = {"seconds": 30} if fault == "lag" else {}
            getattr(self.desk.github.faults, fault)("POST", "/issues", **options)
        yield
        self.desk.github.faults.clear()

    @rule(job=jobs, cause=causes, fault=faults)
    def fail(self, job, cause, fault):
        key = ("account:auth" if cause == "auth" else job, cause)
        now, messages = self.desk.github.now(), len(self.desk.messages())
        due = key not in self.failing or (key not in self.acknowledged and (now - self.told[key]).days >= 7)
        with self.suffering(fault):
            self.desk.fail(job, cause)
        assert len(self.desk.messages()) - messages == due
        self.failing.setdefault(key, set()).add(job)
        if due:
            self.told[key] = now

    @rule(job=jobs, fault=faults)
    def recover(self, job, fault):
        self.desk.wait(minutes=1)
        with self.suffering(fault):
            self.desk.recover(job)
        self.desk.wait(hours=7)  # A quicker relapse is a flap, which is told less often.
        self.failing = {key: left for key, affected in self.failing.items() if (left := affected - {job})}
        self.acknowledged &= set(self.failing)

    @rule()
    def acknowledge(self):
        for issue in self.desk.github.issues("open")[:1]:
            self.desk.github.close_issue(issue.number)
            self.acknowledged.add(key_of(issue))

    @rule()
    def tidy(self):
        for issue in self.desk.github.issues():
            issue.title, issue.labels, issue.body = "Renamed", [], "\r\n".join(issue.body.splitlines())

    @rule(hours=st.sampled_from([1, 80, 170]))
    def wait(self, hours):
        if (self.desk.github.now() - self.began).days + hours / 24 < 25:  # Before a shared issue lapses.
            self.desk.wait(hours=hours)

    @invariant()
    def each_unacknowledged_problem_has_one_open_issue(self):
        assert Counter(map(key_of, self.desk.github.issues("open"))) == Counter(set(self.failing) - self.acknowledged)


TestOutages = Outages.TestCase
TestOutages.settings = settings(max_examples=60, stateful_step_count=30)
