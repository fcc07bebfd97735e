"""Reports alerts to a fake GitHub in this process, on the fake's clock."""

from support.github import FakeGitHub
from watchclock.alerts import reporting
from watchclock.base.problem import Problem, Recovery
from watchclock.job.config import parse_config
from watchclock.system.environment import Environment
from watchclock.system.github.client import GitHub, Reply
from watchclock.system.site import Site


class Desk:
    def __init__(self, directory):
        self.directory = directory
        self.github = FakeGitHub({"main": "a" * 40})
        self.github.set_time("2026-10-01T00:00:00Z")
        self.config = parse_config()
        self.env = self.github.env | {"XDG_STATE_HOME": str(directory / "state")}

    @property
    def site(self):
        site = Site(self.directory, Environment(self.env), self.github.now)
        site.github = GitHub("acme/demo", self._send, lambda seconds: self.github.advance(seconds=seconds))
        site.in_repository = False
        return site

    def _send(self, method, path, query, body):
        query = {name: str(value) for name, value in query.items()}
        reply = self.github.handle(method, path, query, body, self.env["GITHUB_TOKEN"])
        headers = {name.lower(): value for name, value in reply.headers.items()}
        return Reply(0, {}, "lost") if reply.lost else Reply(reply.status, headers, reply.json)

    def problem(self, subject="job:docs", cause="missing-artifact", **fields):
        said = {"title": f"{subject} {cause}", "summary": "It broke.", "remedy": "Mend it.", "at": self.github.now()}
        return Problem(subject, cause, **said | fields)

    def report(self, problems=(), recoveries=(), **options):
        """What happened, as (action, issue) pairs."""
        changes = reporting.report(self.site, self.config, problems, recoveries, **options)
        return [(change.action, change.issue) for change in changes]

    def fail(self, *args, **fields):
        return self.report([self.problem(*args, **fields)])

    def recover(self, subject="job:docs", **fields):
        return self.report([], [Recovery(subject, **{"at": self.github.now()} | fields)])

    def wait(self, **duration):
        self.github.advance(**duration)

    def open_numbers(self):
        return [issue.number for issue in self.github.issues("open")]

    def messages(self):
        """The notifications that carry words: a new issue, or a comment."""
        return [each for each in self.github.notifications if each.kind in {"opened", "commented"}]
