"""What one round of the watch asks of GitHub, for 50 healthy jobs."""

from datetime import timedelta

from figures import count
from jobs import JOB, LAST_SLOT, NOW, write_ledger

from support.github import BareRepository, FakeGitHub, serve
from support.project import Project
from support.watching import checks, starting, workflow

SLOTS = 24


def measure(bench):
    github = FakeGitHub(BareRepository(bench.folder / "demo.git"))
    names = [f"job-{number}" for number in range(2 if bench.rehearsal else 50)]
    with serve(github):
        github.set_time(NOW)
        project = Project(bench.folder / "project", github.git.path, github.clone_url)
        project.env |= github.env
        _install(project, github, names)
        result = project.on_actions().watchclock("watch", "--alert", now=NOW)
    assert (result.code, len(checks(result, "ok"))) == (0, len(names)), result
    fetches = sum(request.query.get("service") == "git-upload-pack" for request in github.git_requests)
    yield count("50 healthy hourly jobs: fetches", fetches, 1)
    yield count("50 healthy hourly jobs: API requests", len(github.requests), 20)


def _install(project, github, names):
    """Each job has a workflow of its own, and a day of runs behind it."""
    for name in names:
        project.write(f".github/watchclock/{name}.md", JOB)
        project.write(f".github/workflows/{name}.yml", workflow(starting(name), "7 * * * *"))
    project.commit("Add the jobs", date=LAST_SLOT - timedelta(hours=SLOTS))
    project.push()
    for name in names:
        write_ledger(project, name, SLOTS)
    for hours_ago in reversed(range(SLOTS)):
        for name in names:
            github.add_run(f"{name}.yml", at=LAST_SLOT - timedelta(hours=hours_ago))
