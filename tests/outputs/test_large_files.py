"""Git LFS, and changes that are large."""

import random
import re
import subprocess

import pytest

from support.ticking import DAILY, command, day, job_text, said, tick

PUSH = "publish: {as: push}"
DRAW = "printf 'a\\0picture' | tee new.png >> old.png"


@pytest.fixture
def pictures(hosted):
    hosted.use_lfs("*.png")
    hosted.commit(files={"old.png": "old ", "moved.png": "moved"})
    hosted.push()
    return hosted


def fresh_clone(project):
    clone = project.clone()
    clone.use_lfs()
    clone.git("lfs", "pull")
    return clone


def test_objects_arrive_from_a_runner_that_never_saw_them(pictures, github):
    pictures.job("nightly", job_text(DAILY, PUSH, command(f"{DRAW}; mv moved.png there.png")))
    github.add_rule("main", "update")
    assert said(tick(pictures, day(1))) == "failed publish-failed"
    github.rules.clear()
    for stored in (pictures.remote / "lfs").rglob("*"):
        if stored.is_file() and b"picture" in stored.read_bytes():
            stored.unlink()
    assert said(tick(pictures.clone(depth=1).on_actions(), day(1, "04:00"))) == "skip done delivered"
    clone = fresh_clone(pictures)
    assert [clone.read(f"{name}.png") for name in ("new", "old", "there")] == ["a\0picture", "old a\0picture", "moved"]
    assert pictures.remote_git("show", "main:new.png").startswith("version https://git-lfs")


def test_saved_work_holds_the_real_content(project):
    project.use_lfs("*.png")
    project.commit(files={"old.png": "old "})
    project.job("nightly", job_text(PUSH, command(f"{DRAW}; exit 1")))
    (saved,) = re.findall(r"saved: `(.*?)`", tick(project).json["remedy"])
    clone = fresh_clone(project)
    subprocess.run(["sh", "-c", saved], cwd=clone.path, env=clone.env, check=True, capture_output=True)
    assert (clone.read("new.png"), clone.read("old.png")) == ("a\0picture", "old a\0picture")


POINTER = "version https://git-lfs.github.com/spec/v1\\noid sha256:%064d\\nsize %d\\n"
REFUSED = {
    "a secret": ("echo $DEPLOY_TOKEN > a.png", "A secret was written to a.png"),
    "too much": (f"printf '{POINTER}' 1 60000000 > a.png", "the limit is"),
    "no object": (f"printf '{POINTER}' 1 5 > a.png", "whose object is missing): a.png"),
}


@pytest.mark.parametrize(("work", "why"), REFUSED.values(), ids=REFUSED)
def test_the_rules_hold_for_the_content_behind_a_pointer(project, work, why):
    project.use_lfs("*.png")
    project.job("nightly", job_text(PUSH, command(work)))
    result = tick(project, env={"DEPLOY_TOKEN": "hunter2-hunter2"})
    assert (result.json["outcome"], why in result.json["summary"]) == ("failed", True)
    assert not any(path.is_file() for path in (project.remote / "lfs" / "objects").rglob("*"))


def test_a_folder_of_many_files_becomes_a_file_and_a_file_a_folder(project):
    project.commit(files={"one": "1"} | {f"many/{number}": f"{number}" for number in range(300)})
    work = "rm -r many one; echo x > many; mkdir one; touch one/{1..300} .github/x"
    project.job("nightly", job_text(PUSH, command(work)))
    assert said(tick(project)) == "delivered"
    assert (project.remote_git("show", "main:many"), len(project.remote_git("ls-tree", "main:one").split("\n"))) == (
        "x",
        300,
    )


def test_the_ledger_holds_only_the_new_version_of_a_binary(hosted, github):
    old, new = (random.Random(seed).randbytes(450_000) for seed in (1, 2))
    github.max_file_size = 1_000_000  # To GitHub's limit as this file is to one of 45 MB.
    (hosted.home / "new").write_bytes(new)
    hosted.commit(files={"model.bin": old})
    hosted.job("nightly", job_text(PUSH, command("cp $HOME/new model.bin")))
    assert said(tick(hosted)) == "delivered"
    assert (hosted.clone().path / "model.bin").read_bytes() == new
