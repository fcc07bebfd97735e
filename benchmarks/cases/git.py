"""What a tick asks of git: processes, objects for files that are not published, and history that it does not need."""

import contextlib
import os
import shutil

from figures import count, kilobytes
from measuring import bytes_in, launcher

from support.claude import Claude
from support.github import BareRepository, FakeGitHub, serve
from support.model import Model, write
from support.project import Project

DELIVERED = '"outcome": "delivered"'
PUBLISHES = "run: date +%N > latest.txt\npublish: {as: push}"


def measure(bench):
    yield from _processes(bench)
    yield from _processes_with_an_agent(bench)
    yield from _untracked_file(bench)
    yield from _other_branch(bench)


def _job(keys):
    return f'---\nschedule: "7 3 * * *"\n{keys}\n---\n'


def _project(bench, name, keys):
    project = bench.project(name)
    project.job("nightly", _job(keys))
    return project


def _tick(project, day):
    return launcher(project, "run", "nightly", "--now", f"2026-10-{day:02}T03:10:00Z", says=DELIVERED)


def _counting_git(bench):
    """A `git` that comes first on PATH counts what watchclock starts, and not what git starts for itself."""
    log, counter = bench.folder / "calls", bench.folder / "bin" / "git"
    counter.parent.mkdir(exist_ok=True)
    counter.write_text(f'#!/bin/sh\necho "$@" >> "{log}"\nexec "{shutil.which("git")}" "$@"\n')
    counter.chmod(0o755)
    return log, counter


def _processes(bench):
    log, counter = _counting_git(bench)
    for how in ("push", "pr"):
        with serve(github := FakeGitHub(BareRepository(bench.folder / f"{how}.git"))):
            project = Project(bench.folder / how, github.git.path, github.clone_url)
            project.env |= github.env | {"PATH": f"{counter.parent}:{project.env['PATH']}"}
            project.job("nightly", _job(PUBLISHES.replace("push", how)))
            _tick(project, 1).run()
            for day, where in enumerate(("from cron", "on Actions"), 2):
                clone = project if where == "from cron" else project.clone(depth=1).on_actions()
                log.write_text("")
                _tick(clone, day).run()
                yield count(f"git processes in a tick with `as: {how}`, {where}", len(log.read_text().splitlines()), 35)


def _processes_with_an_agent(bench):
    """Claude Code starts git too, with other options than watchclock's."""
    log, counter = _counting_git(bench)
    project = bench.project("agent")
    project.job("nightly", _job("publish: {as: push}") + "Write a note.")
    with contextlib.closing(Model()) as model:
        env = Claude(project.home, model).env
        env["PATH"] = f"{counter.parent}:{env['PATH']}"
        for day in (1, 2):
            log.write_text("")
            model.script(write(f"{day}.md", "A note."), "RESULT done=1 stopped=0")
            result = project.watchclock("run", "nightly", now=f"2026-10-{day:02}T03:10:00Z", env=env)
            assert result.json["outcome"] == "delivered", result
    yield count("git processes in an agent's tick, with its stop hook", log.read_text().count("gc.auto=0"), 35)


def _untracked_file(bench):
    size = bench.size(10_000_000)
    project = _project(bench, "untracked", f"run: head -c {size} /dev/urandom > data.bin\nexpect: [{{file: data.bin}}]")
    _tick(project, 1).run()
    before = bytes_in(project.path / ".git")
    _tick(project, 2).run()
    yield kilobytes(
        "added to .git by a run that replaces an untracked 10 MB file", bytes_in(project.path / ".git") - before, 5
    )


def _other_branch(bench):
    project = _project(bench, "branches", PUBLISHES)
    project.git("checkout", "--quiet", "-b", "maintenance/1.x")
    commit = project.commit("Keep a large file", files={"large.bin": os.urandom(bench.size(1_000_000))})
    project.push("maintenance/1.x")
    clone = project.clone(depth=1).on_actions()
    _tick(clone, 1).run()
    objects = clone.git("cat-file", "--batch-all-objects", "--batch-check=%(objectname)").split()
    yield count("commits of `maintenance/1.x` that a shallow tick on `main` fetches", objects.count(commit), 0)
