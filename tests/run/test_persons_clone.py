"""A job that publishes leaves a person's clone alone, and the next tick sweeps up after a killed run."""

import os
import signal
from pathlib import Path

import pytest

from support.ticking import command, job_text, said, tick

PUSH = "publish: {as: push}"


def at_work(project):
    """A person on a pushed branch of their own, with a stash and an edit. Gives a way to see all that is theirs."""
    project.git("switch", "-qc", "feature")
    project.commit(files={"feature.txt": "unfinished"})
    project.push()
    project.write("README.md", "stashed")
    project.git("stash")
    project.write("private.txt", "uncommitted")
    views = (["status", "-uall", "--ignored"], ["for-each-ref"], ["config", "--local", "--list"], ["worktree", "list"])
    return lambda: [project.git(*view) for view in views]


def rename(project, *, head="trunk", delete=True):
    project.remote_git("branch", "trunk", "main")
    project.remote_git("symbolic-ref", "HEAD", f"refs/heads/{head}")
    if delete:
        project.remote_git("update-ref", "-d", "refs/heads/main")


@pytest.mark.parametrize("delete", [True, False], ids=["the old branch is gone", "the old branch stays"])
def test_a_job_follows_the_remotes_default_branch(project, delete):
    project.job("nightly", job_text(PUSH, command("ls > seen.txt")))
    seen = at_work(project)
    before = seen()
    rename(project, delete=delete)
    assert said(tick(project)) == "delivered"
    assert (project.remote_git("show", "trunk:seen.txt"), seen()) == ("README.md\nseen.txt", before)


def test_with_no_default_branch_nothing_runs(project):
    project.job("nightly", job_text(PUSH, command("touch ran")))
    seen = at_work(project)
    before = seen()
    rename(project, head="nothing")
    result = tick(project)
    assert (result.code, "no default branch" in result.json["error"], seen()) == (2, True, before)


def test_work_that_a_rename_overtakes_is_done_again(project):
    there = f"git -C {project.remote} branch -m main trunk || true"
    project.job("nightly", job_text(PUSH, command(f"touch work; {there}")))
    assert [said(tick(project)) for _ in range(2)] == ["failed publish-failed", "delivered"]
    assert project.remote_git("branch", "--format=%(refname:short)") == "trunk"


def test_the_works_git_commands_do_not_reach_the_clone(project):
    work = "git stash pop || true; git switch -c side; git config user.name Job; git tag v2; git describe --tags > v"
    project.job("nightly", job_text(PUSH, command(work)))
    seen = at_work(project)
    before = seen()
    assert said(tick(project)) == "delivered"
    assert (project.remote_git("show", "--name-only", "--format=", "main"), seen()) == ("v", before)


def test_a_file_that_both_sides_added_leaves_nothing_in_the_clone(project):
    project.job("nightly", job_text(PUSH, command("echo ours > both.md; git -C $OTHER push -q")))
    other = project.clone()
    other.commit(files={"both.md": "theirs"})
    assert said(tick(project, env={"OTHER": other.path})) == "failed publish-failed"
    assert project.git("status", "--porcelain", "--ignored") == ""


HANG = 'setsid sleep 600 & echo "$$ $!" > "$HOME/started"; sleep 600'


def hanging(project, name):
    """Starts the job, and gives its process and those that it started once they run."""
    if not (pipe := project.home / "started").exists():
        os.mkfifo(pipe)
    process = project.start("run", name)
    return process, pipe.read_text().split()


def alive(ids):
    """A killed process can stay listed until it is collected, with an empty command line."""
    paths = (Path("/proc", number, "cmdline") for number in ids)
    return [path.exists() and bool(path.read_bytes()) for path in paths]


def test_sigterm_during_a_check_settles_the_run_and_leaves_nothing(project):
    project.job("nightly", job_text(PUSH, command("touch work"), f"expect: [{{command: '{HANG}'}}]"))
    process, children = hanging(project, "nightly")
    process.send_signal(signal.SIGTERM)
    result = project.finish(process)
    assert (said(result), "saved" in result.json["remedy"]) == ("failed interrupted", True)
    assert (alive(children), list((project.directory / "tmp").iterdir())) == ([False, False], [])


def test_the_next_tick_sweeps_up_a_killed_run_and_not_a_live_one(project):
    for name in ("killed", "live"):
        project.job(name, job_text(PUSH, command(f"touch {name}; {HANG}")))
    live, its_children = hanging(project, "live")
    try:
        its_folders = set((project.directory / "tmp").iterdir())
        killed, orphans = hanging(project, "killed")
        killed.kill()
        killed.communicate()
        assert alive(orphans) == [True, True]
        assert said(tick(project, job="killed")) == "skip running"
        assert (alive(orphans), alive(its_children)) == ([False, False], [True, True])
        assert set((project.directory / "tmp").iterdir()) == its_folders
    finally:
        live.terminate()
        project.finish(live)
