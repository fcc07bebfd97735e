"""The fake GitHub as a git host, and the Project that clones from it."""

import random
import subprocess
from pathlib import Path

import pytest

from support.github import BOT

LEDGER = "refs/watchclock/jobs/nightly"


def git_over_http(project, *args):
    return subprocess.run(["git", *args], cwd=project.path, env=project.env, capture_output=True, text=True)


@pytest.mark.parametrize("suffix", ["", ".git"])
def test_anyone_can_clone_a_public_repository(github, hosted, suffix):
    assert git_over_http(hosted, "clone", "--depth=1", f"{github.url}/acme/demo{suffix}", "copy").returncode == 0
    assert hosted.read("copy/README.md") == "# demo\n"


def test_a_private_repository_needs_a_token_that_is_still_valid(github, hosted):
    github.private = True
    assert git_over_http(hosted, "fetch").returncode == 128
    hosted.persist_credentials()
    assert git_over_http(hosted, "fetch").returncode == 0
    github.revoke(github.token)
    assert git_over_http(hosted, "fetch").returncode == 128


def test_a_push_needs_a_token_and_may_be_large(github, hosted):
    sha = hosted.commit(files={"big.bin": random.Random(1).randbytes(2_000_000)})
    assert git_over_http(hosted, "push").returncode == 128
    with_token = github.clone_url.replace("://", f"://x-access-token:{github.token}@")
    assert git_over_http(hosted, "push", with_token, f"HEAD:{LEDGER}").returncode == 0
    assert hosted.remote_git("rev-parse", LEDGER) == sha


REFUSED_PUSHES = {
    "read-only token": (lambda github: github.permissions.update(contents="read"), "a", "main", f"denied to {BOT}"),
    "protected branch": (lambda github: github.protect("main"), "a", "main", "GH006"),
    "outside the namespace": (lambda github: github.allow_only_refs("refs/heads/"), "a", LEDGER, "not allowed"),
    "a pull request's ref": (lambda github: None, "a", "refs/pull/1/head", "hidden ref"),
    "a ruleset": (lambda github: github.add_rule("ma*", "pull_request"), "a", "main", "through a pull request"),
    "no new branches": (lambda github: github.add_rule("*", "creation"), "a", "refs/heads/a/b", "GH013"),
    "a large file": (lambda github: setattr(github, "max_file_size", 3), "a", "main", "GH001"),
    "a workflow file": (lambda github: None, ".github/workflows/x.yml", "main", "`workflows` permission"),
}


@pytest.mark.parametrize(("prepare", "path", "ref", "message"), REFUSED_PUSHES.values(), ids=REFUSED_PUSHES)
def test_a_refused_push_moves_nothing(github, hosted, prepare, path, ref, message):
    prepare(github)
    hosted.persist_credentials()
    hosted.commit(files={path: "text"})
    before = hosted.remote_git("for-each-ref")
    assert message in git_over_http(hosted, "push", "origin", f"HEAD:{ref}").stderr
    assert hosted.remote_git("for-each-ref") == before


def test_a_new_branch_cannot_carry_a_workflow_file_that_no_branch_has_any_more(github, hosted):
    hosted.persist_credentials()
    hosted.commit(files={".github/workflows/ci.yml": "old"})
    hosted.push()
    hosted.commit(files={"a": "text"})
    assert git_over_http(hosted, "push", "origin", "HEAD:refs/heads/early").returncode == 0
    github.git.commit("main", {".github/workflows/ci.yml": "new"})
    hosted.commit(files={"b": "text"})
    assert git_over_http(hosted, "push", "origin", "HEAD:refs/heads/early").returncode == 0
    github.git.delete("early")
    assert "`workflows` permission" in git_over_http(hosted, "push", "origin", "HEAD:refs/heads/late").stderr


def test_a_signature_counts_only_with_the_committers_own_key(github, hosted):
    github.add_rule("main", "required_signatures")
    hosted.persist_credentials()
    hosted.commit()
    assert "verified signatures" in git_over_http(hosted, "push").stderr
    key = hosted.home / "key"
    subprocess.run(["ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-f", key], check=True)
    hosted.git("-c", "gpg.format=ssh", "commit", "--amend", "--allow-empty", "--no-edit", f"--gpg-sign={key}")
    github.add_signing_key("other@example.com", key.with_suffix(".pub").read_text())
    assert "verified signatures" in git_over_http(hosted, "push").stderr
    github.signing_keys = {"octocat@example.com": github.signing_keys["other@example.com"]}
    assert git_over_http(hosted, "push").returncode == 0


@pytest.mark.parametrize("scheme", ["http", "https"])
def test_an_lfs_pointer_needs_its_object(github, hosted, scheme):
    hosted.use_lfs("*.png")
    url = github.clone_url.replace("http://", f"{scheme}://x-access-token:{github.token}@")
    hosted.env["GIT_SSL_CAINFO"] = str(github.certificate)
    hosted.git("remote", "set-url", "origin", url)
    hosted.commit(files={"a.png": "A picture"})
    assert "GH008" in git_over_http(hosted, "push", "--no-verify").stderr
    github.permissions["contents"] = "read"
    assert git_over_http(hosted, "lfs", "push", "origin", "main").returncode != 0
    github.permissions["contents"] = "write"
    assert git_over_http(hosted, "push").returncode == 0
    assert hosted.remote_git("show", "main:a.png").startswith("version https://git-lfs")
    git_over_http(hosted, "clone", url, "copy")
    assert hosted.read("copy/a.png") == "A picture"


@pytest.mark.parametrize("origin", ["project", "hosted"])
def test_a_tests_own_pushes_and_clones_carry_lfs_objects(request, origin):
    first = request.getfixturevalue(origin)
    first.use_lfs("*.png")
    first.commit(files={"a.png": "A picture"})
    first.push()
    second = first.clone()
    second.use_lfs()
    second.git("lfs", "pull")
    assert second.read("a.png") == "A picture"


def test_a_push_whose_reply_is_lost_has_happened_once(github, hosted):
    hosted.persist_credentials()
    sha = hosted.commit()
    github.faults.lose_reply("POST", "/git-receive-pack$")
    assert git_over_http(hosted, "push").returncode != 0
    assert hosted.remote_git("rev-parse", "main") == sha
    assert [request.method for request in github.git_requests] == ["GET", "POST"]


def test_deleting_its_branch_closes_a_pull_request(github, hosted):
    pull = github.add_pull(head="fix")
    hosted.persist_credentials()
    git_over_http(hosted, "push", "origin", ":fix")
    assert pull.state == "closed"


def test_a_shallow_clone_sees_the_last_commit_as_it_was_made(hosted):
    hosted.job("nightly", "Work\r\n", author="claude[bot] <bot@example.com>", date="2026-10-01T09:00:00+09:00")
    other = hosted.clone(depth=1)
    assert other.git("log", "--format=%an %ae %ct") == "claude[bot] bot@example.com 1790812800"
    assert other.read(".github/watchclock/nightly.md") == "Work\r\n"
    assert other.git("config", "remote.origin.url") == hosted.url


def test_a_ledger_is_read_from_the_remote_or_the_clone(project):
    project.git("update-ref", LEDGER, project.commit(files={"ledger.jsonl": '{"v": 1}\n'}))
    assert (project.ledger("nightly"), project.ledger("nightly", local=True)) == ([], [{"v": 1}])
    project.push(LEDGER)
    assert project.ledger("nightly") == [{"v": 1}]


def test_outputs_are_read_as_the_runner_reads_them(project):
    project.on_actions()
    Path(project.env["GITHUB_OUTPUT"]).write_text("a=1\nb<<END\nx=1\n\ny\nEND\nc<<END\n\nEND\na=2<<3\nd=\n")
    assert project.outputs() == {"a": "2<<3", "b": "x=1\n\ny", "c": "", "d": ""}
    assert project.clone().outputs() == project.on_actions(run_id=2).outputs() == {}
