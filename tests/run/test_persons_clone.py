"""A job that publishes leaves a person's clone alone, and the next tick sweeps up after a killed run."""

import json
import os
import signal
import subprocess
from pathlib import Path

import pytest

from support.ticking import command, day, job_text, said, tick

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
    in_a_hook = {"GIT_DIR": project.path / ".git", "GIT_INDEX_FILE": project.path / ".git/index"}
    assert said(tick(project, env=in_a_hook)) == "delivered"
    assert (project.remote_git("show", "--name-only", "--format=", "main"), seen()) == ("v", before)


PERSONAL_SETTINGS = {
    "core.fileMode": "false",
    "core.ignoreCase": "true",
    "core.splitIndex": "true",
    "fetch.writeCommitGraph": "true",
    "i18n.commitEncoding": "Shift_JIS",
    "push.pushOption": "ci.skip",
    "remote.origin.url": "/a/second/address",
}


def test_a_persons_git_settings_change_neither_the_delivery_nor_their_clone(project):
    project.commit(files={"run.sh": "true", "a.txt": "a\n", "b.txt": "b\n"})
    work = "chmod +x run.sh; mv README.md Readme.md; git update-index --assume-unchanged b.txt; date | tee -a ?.txt"
    project.job("nightly", job_text("publish: {as: push, title: 日本語}", command(work)))
    project.write(".github/watchclock/nightly.md", project.read(".github/watchclock/nightly.md") + "my diary")
    project.git("replace", "HEAD:a.txt", "HEAD:run.sh")
    for key, value in PERSONAL_SETTINGS.items():
        project.git("config", "--add", key, value)

    def all_but_objects():
        files = (path for path in project.path.rglob("*") if path.is_file() and not path.match("objects/??/*"))
        return {path: path.read_bytes() for path in files}

    before = all_but_objects()
    assert (said(tick(project)), all_but_objects()) == ("delivered", before)
    shown = project.remote_git("show", "--name-status", "--no-renames", "--format=%s", "main").split()
    assert shown == ["日本語", "D", "README.md", "A", "Readme.md", "M", "a.txt", "M", "b.txt", "M", "run.sh"]
    assert b"my diary" not in subprocess.check_output(
        ["git", "cat-file", "--batch", "--batch-all-objects"], cwd=project.remote
    )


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


def test_the_next_tick_sweeps_up_a_killed_run_of_release_1(project):
    project.job("nightly", job_text(PUSH, command("touch work")))
    temporary = (project.directory / "tmp").resolve()
    for name, lease in (("killed00", day(1)), ("alive000", day(3))):
        root = temporary / f"watchclock-{name}" / "demo"
        project.git("worktree", "add", "--detach", root)
        (folder := temporary / f"watchclock-nightly-{name}").mkdir()
        saved = {"run": {"claim": {"lease_until": lease}}, "workspace": str(root)}
        (folder / "run.json").write_text(json.dumps(saved))
    project.git("worktree", "add", "--detach", temporary / "mine" / "demo")
    for scratch in ("watchclock-fetch/0a", "worktree/watchclock-0a"):
        project.git("update-ref", f"refs/{scratch}/refs/heads/main", "HEAD")
    project.git("pack-refs", "--all")
    os.utime(project.path / ".git/refs/watchclock-fetch", (0, 0))
    assert said(tick(project, day(2))) == "delivered"
    assert "watchclock-" not in project.git("for-each-ref")
    left = sorted(path.name for path in temporary.iterdir())
    assert left == ["mine", "watchclock-alive000", "watchclock-nightly-alive000"]
    assert "killed00" not in project.git("worktree", "list")


def between_gate_and_settle(project, now, files):
    project.watchclock("gate", "nightly", now=now)
    for path, text in files.items():
        project.write(path, text)
    return project.watchclock("settle", "nightly", "--status", "success", now=now)


@pytest.mark.parametrize("check", ["true", "false"], ids=["published", "saved in the ledger"])
def test_gate_and_settle_push_no_file_that_a_person_had_edited(project, check):
    project.job("nightly", job_text(PUSH, f"expect: [{{command: '{check}'}}]"))
    theirs = {"README.md": "my diary\n", "notes.md": "my diary\n"}
    for path, text in theirs.items():
        project.write(path, text)
    work = {path: f"{text}work\n" for path, text in theirs.items()} | {"own.md": "the work alone\n"}
    result = between_gate_and_settle(project, day(1), work)
    assert "uncommitted edits before the work began): README.md, notes.md." in result.json["summary"]
    on_the_remote = project.remote_git("log", "--all", "--patch", "--text")
    assert ("the work alone" in on_the_remote, "my diary" in on_the_remote) == (True, False)


def test_a_retry_may_change_what_the_failed_attempt_left(project):
    project.job("nightly", job_text(PUSH, command("true"), "expect: [{command: grep -q second out.md}]"))
    assert said(between_gate_and_settle(project, day(1), {"out.md": "first\n"})) == "failed missing-artifact"
    assert said(between_gate_and_settle(project, day(2), {"out.md": "first\nsecond\n"})) == "delivered"
