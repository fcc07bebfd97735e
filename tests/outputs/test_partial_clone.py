"""`sparse-checkout` in actions/checkout makes a clone that lacks the other files, and fetches each when it is read.

In a private repository with `persist-credentials: false`, only a git command that has watchclock's token can do that.
"""

import shutil

import pytest

from support.ticking import DAILY, command, day, job_text, said, tick

FILES = {
    "docs/a.md": "a\n",
    "src/old.txt": "one\ntwo\nthree\n",
    "src/.gitignore": "*.o\n",
    "src/.gitattributes": "*.txt text\n",
    "assets/large.bin": "never read\n",
    "data/S.md": "state\n",
    ".mailmap": "",
}


@pytest.fixture
def checkout(hosted, github):
    hosted.commit(files=FILES)
    github.private = True

    def make():
        runner = hosted.clone()
        shutil.rmtree(runner.path)
        runner.path.mkdir()
        runner.git("init", "--quiet")
        runner.git("remote", "add", "origin", runner.url)
        runner.git("sparse-checkout", "set", "--cone", ".github", "docs")
        runner.git("fetch", "--quiet", "--filter=blob:none", "--depth=1", "origin", "main")
        runner.git("checkout", "--quiet", "-B", "main", "FETCH_HEAD")
        assert "\n?" in runner.git("rev-list", "--objects", "--missing=print", "HEAD")
        return runner.on_actions()

    return make


WORK = {
    "an edit in the cone": ("echo b >> docs/a.md", "docs/a.md", "a\nb"),
    "a new file outside it": ("mkdir src; echo new > src/new.txt", "src/new.txt", "new"),
    "a file outside it, written again": ("mkdir src; echo new > src/old.txt", "src/old.txt", "new"),
    "its own commit": ("echo b >> docs/a.md; git commit -qam Own", "docs/a.md", "a\nb"),
}


@pytest.mark.parametrize(("work", "path", "content"), WORK.values(), ids=WORK)
def test_work_is_published(hosted, checkout, work, path, content):
    hosted.job("nightly", job_text(DAILY, command(work), "publish: {as: push}", "expect: [commit]"))
    runner = checkout()
    if path.startswith("src"):  # The branch moves on, in a folder that the clone lacks.
        hosted.commit(files={"src/theirs.txt": "theirs\n"})
        hosted.push()
    result = tick(runner, day(1))
    assert said(result) == "delivered", result.json["summary"]
    assert hosted.remote_git("show", f"main:{path}") == content
    assert hosted.remote_git("show", "--name-only", "--format=", "main") == path
    lacked = runner.git("rev-list", "--objects", "--missing=print", "HEAD").split()
    assert f"?{hosted.git('rev-parse', 'HEAD:assets/large.bin')}" in lacked


def test_a_pull_request_with_state_outside_the_cone(hosted, github, checkout):
    work = command("echo b >> docs/a.md; mkdir -p data; echo $WATCHCLOCK_SLOT >> data/S.md")
    hosted.job("nightly", job_text(DAILY, work, "state: data/S.md", "publish: {as: pr, paths: [docs]}"))
    assert said(tick(checkout(), day(1))) == "delivered"
    assert len(github.pulls()) == 1


def test_a_lost_ledger_repeats_no_work(hosted, checkout):
    hosted.job("nightly", job_text(DAILY, command("echo b >> docs/a.md"), "publish: {as: push}"))
    assert said(tick(checkout(), day(1))) == "delivered"
    hosted.remote_git("update-ref", "-d", "refs/watchclock/jobs/nightly")
    assert said(tick(checkout(), day(1, "05:00"))) == "skip done"
