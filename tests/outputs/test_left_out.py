"""Every change that the work made is published or named, and no other change counts as its work."""

import shlex

import pytest

from support.ticking import command, job_text, said, tick

PUSH = "publish: {as: push}"
FILE_URLS = {"GIT_ALLOW_PROTOCOL": "file"}


def published(project):
    return project.remote_git("show", "--name-only", "--format=", "--ignore-submodules=none", "main").split("\n")


def named(result):
    findings = (finding["evidence"] for finding in result.json["findings"] if finding["check"] == "left-out")
    return {evidence["reason"]: evidence["paths"] for evidence in findings}


def test_a_green_run_names_what_it_left_out_but_no_cache(project):
    project.commit(files={".gitignore": "*.log\nnode_modules/\nsite/\n__pycache__/\n"})
    files = "docs/a.md docs/a.log x.txt .github/x.yml node_modules/x/i.js docs/__pycache__/a.pyc site/{1..9}.html"
    work = f"mkdir -p docs/__pycache__ node_modules/x site; touch {files}; git init -q docs/repo; touch docs/repo/f"
    project.job("nightly", job_text("publish: {as: push, paths: [docs]}", command(work)))
    result = tick(project)
    assert (said(result), published(project)) == ("delivered", ["docs/a.md"])
    assert named(result) == {
        "outside-paths": ["x.txt"],
        "protected": [".github/x.yml"],
        "nested-repository": ["docs/repo/f"],
        "ignored": ["docs/a.log", "site/"],
    }
    assert "Not published (git ignores it): docs/a.log, site/." in result.json["summary"]
    assert "docs/a.log" in project.ledger("nightly")[-1]["summary"]


ASIDE = {
    "another branch": ("git switch -qc side; touch a; git add a; git commit -qm x; git switch -qd HEAD~", ["a"]),
    "a stash": ("touch a; echo x > README.md; git stash -qu", ["README.md", "a"]),
    "an amended commit": ("touch a; git add a; git commit -qm x; git mv a b; git commit -q --amend -m x", None),
}


@pytest.mark.parametrize(("work", "paths"), ASIDE.values(), ids=ASIDE)
def test_work_that_was_set_aside_is_named(project, work, paths):
    project.job("nightly", job_text(PUSH, command(f"{work}; touch b")))
    assert (named(tick(project)).get("set-aside"), published(project)) == (paths, ["b"])


def test_the_remedy_for_an_ignored_file_works(project):
    project.commit(files={".gitignore": "*.log\n"})
    project.job("nightly", job_text(PUSH, command("touch a.log")))
    assert "git add --force" in tick(project).json["remedy"]
    project.job("nightly", job_text(PUSH, command("touch a.log; git add --force a.log")))
    assert (said(tick(project)), published(project)) == ("delivered", ["a.log"])


def test_an_earlier_steps_files_are_named_until_it_runs_after_the_gate(project):
    project.commit(files={".gitignore": "*.log\n"})
    project.job("nightly", job_text(PUSH, command("date +%N | tee own.txt >> both.txt")))
    project.on_actions().commit(files={"committed.txt": "earlier"})
    for path in ("earlier.txt", "both.txt", "old.log"):
        project.write(path, "earlier\n")
    result = tick(project)
    assert (named(result), published(project)) == (
        {"earlier-step": ["committed.txt", "earlier.txt"]},
        ["both.txt", "own.txt"],
    )
    assert "::warning title=watchclock::Not published (changed before the work began)" in result.stderr
    assert "from before the work began: both.txt" in result.json["summary"]
    runner = project.clone().on_actions(run_id=2)
    runner.watchclock("gate", "nightly")
    runner.write("earlier.txt", "earlier\n")
    assert (said(runner.watchclock("settle", "nightly")), published(project)) == ("delivered", ["earlier.txt"])


def test_files_that_git_was_told_not_to_look_at_are_published(project):
    project.commit(files={"in/a": "1", "in/b": "1", "out/old": "1", "out/kept": "1"})
    project.job("nightly", job_text(PUSH, command("mkdir -p out; echo 2 | tee in/a in/b out/old out/new")))
    project.git("sparse-checkout", "set", "in", ".github")
    project.git("update-index", "--assume-unchanged", "in/a")
    assert said(tick(project.on_actions())) == "delivered"
    assert published(project) == ["in/a", "in/b", "out/new", "out/old"]


@pytest.fixture
def library(project):
    """A submodule at `lib`, whose remote has one commit more. Gives that commit."""
    source = project.directory / "library"
    project.git("init", "-q", source)
    project.git("-C", source, "commit", "--allow-empty", "-m", "First")
    project.git("submodule", "add", "../library", "lib", env=FILE_URLS)
    project.git("config", "--file", ".gitmodules", "submodule.lib.ignore", "all")
    project.commit()
    project.git("-C", source, "commit", "--allow-empty", "-m", "Second")
    project.env |= FILE_URLS
    return project.git("-C", source, "rev-parse", "HEAD")


BUMP = "git submodule -q update --init --remote"
IN_SUBMODULES = {
    "a bump": (BUMP, ["LOG", "lib"], {}),
    "a bump and an edit": (f"{BUMP}; touch lib/new", ["LOG", "lib"], {"in-submodule": ["lib/new"]}),
    "an unpushed commit": (f"{BUMP}; git -C lib commit --allow-empty -m x", ["LOG"], {"unpushed-submodule": ["lib"]}),
    "an unknown hash": (
        f"git update-index --cacheinfo 160000,{'1' * 40},lib",
        ["LOG"],
        {"unpushed-submodule": ["lib"]},
    ),
    "a known hash": ("git update-index --cacheinfo 160000,$(git -C ~/../library rev-parse @),lib", ["LOG", "lib"], {}),
    "a new one": ("git submodule -q add $HOME/../library new", [".gitmodules", "LOG", "new"], {}),
    "one that a folder replaces": (
        "git rm -q lib; mkdir lib; touch lib/new",
        [".gitmodules", "LOG", "lib", "lib/new"],
        {},
    ),
    "one that is not checked out": ("touch lib/new", ["LOG"], {"in-submodule": ["lib/new"]}),
}


@pytest.mark.parametrize(("work", "files", "left_out"), IN_SUBMODULES.values(), ids=IN_SUBMODULES)
def test_submodules(project, library, work, files, left_out):
    project.job("nightly", job_text(PUSH, command(f"{work}; echo bumped > LOG")))
    result = tick(project)
    assert (said(result), published(project), named(result)) == ("delivered", files, left_out)
    assert (project.remote_git("rev-parse", "main:lib") == library) == ("lib" in files and "lib/new" not in files)


def colleague_pushes(project):
    other = project.clone()
    other.commit("Theirs", files={"log.txt": "theirs\n", "theirs.txt": "theirs\n"})
    (project.home / "pull").write_text(f"git -C {shlex.quote(str(other.path))} push -q; git pull -q origin main")


@pytest.mark.parametrize(
    ("keys", "expected"), [(PUSH, "failed missing-artifact"), (f"{PUSH}\nallow_empty: true", "empty")]
)
def test_a_pull_is_not_work(project, keys, expected):
    project.job("nightly", job_text(keys, command("sh $HOME/pull")))
    colleague_pushes(project)
    assert said(tick(project)) == expected


def test_files_taken_from_a_fetch_are_not_work(project):
    project.job("nightly", job_text(PUSH, command("sh $HOME/pull; git reset -q ORIG_HEAD")))
    colleague_pushes(project)
    assert said(tick(project)) == "failed missing-artifact"


def test_work_on_a_tip_that_seems_unrelated_in_a_shallow_clone_is_published_alone(project):
    pull = "git -C $OTHER push -q; git fetch -q --depth=1; git reset -q --hard origin/main"
    project.job("nightly", job_text(PUSH, command(f"{pull}; echo ours >> log.txt")))
    project.commit(files={"log.txt": "theirs\n", "theirs.txt": "theirs\n"})
    result = tick(project.clone(depth=1).on_actions(), env={"OTHER": project.path})
    assert (said(result), published(project), named(result)) == ("delivered", ["log.txt"], {})
    assert project.remote_git("show", "main:log.txt") == "theirs\nours"


@pytest.mark.parametrize(("more", "expected"), [("true", "failed publish-failed"), ("touch other", "delivered")])
def test_a_change_that_a_merge_driver_drops_is_named(project, more, expected):
    project.commit(files={".gitattributes": "README.md merge=ours\n"})
    project.git("config", "merge.ours.driver", "true")
    project.job("nightly", job_text(PUSH, command(f"git -C $OTHER push -q; echo ours > README.md; {more}")))
    project.commit(files={"README.md": "theirs\n"})
    result = tick(project, env={"OTHER": project.path})
    assert (said(result), "README.md" in result.json["summary"]) == (expected, True)


@pytest.mark.parametrize(("then", "expected"), [("true", "failed publish-failed"), ("date > README.md", "delivered")])
def test_a_conflict_is_published_only_once_it_is_resolved(project, then, expected):
    work = "echo 1 > README.md; git stash -q; echo 2 > README.md; git commit -qam x; git stash pop"
    project.job("nightly", job_text(PUSH, command(f"{work} || {then}")))
    assert said(tick(project)) == expected


CHECKOUTS = {
    "an old commit": ("git checkout -q HEAD~; touch notes", "delivered", ["notes"]),
    "another branch": ("git checkout -q origin/topic", "failed missing-artifact", None),
    "a reset to an old commit": ("git reset -q --hard HEAD~; touch notes", "delivered", ["notes"]),
    "a reset to another branch": ("git reset -q --hard origin/topic", "failed missing-artifact", None),
    "a merge": ("git checkout -q origin/topic; git checkout -q -; git merge -q origin/topic", "delivered", ["theirs"]),
}


@pytest.mark.parametrize(("work", "expected", "files"), CHECKOUTS.values(), ids=CHECKOUTS)
def test_a_checkout_is_not_work(project, work, expected, files):
    project.job("nightly", job_text(PUSH, command(work)))
    project.commit(files={"newer": "1"})
    project.push()
    project.commit(files={"theirs": "1"})
    project.push("HEAD:topic")
    result = tick(project)
    assert (said(result), published(project)) == (expected, files or ["newer"])
    assert ("checked-out" in named(result)) == (files != ["theirs"])


def test_work_on_top_of_a_pull_is_published_alone(hosted, github):
    hosted.job("nightly", job_text("publish: {as: pr}", command("sh $HOME/pull; echo ours >> log.txt")))
    colleague_pushes(hosted)
    (hosted.home / ".gitconfig").write_text(f'[url "{hosted.remote}"]\ninsteadOf = {hosted.url}\n')
    assert said(tick(hosted)) == "delivered"
    head = github.pulls()[0].head
    assert hosted.remote_git("diff", "--name-only", f"main...{head}") == "log.txt"
    assert hosted.remote_git("show", f"{head}:log.txt") == "theirs\nours"


def test_a_file_does_not_replace_a_folder_that_holds_a_protected_file(project):
    project.commit(files={"docs/keep.md": "kept"})
    keys = (PUSH, "tools: {protect: [docs/keep.md]}", command("rm -r docs; touch docs other"))
    project.job("nightly", job_text(*keys))
    assert (named(tick(project)), published(project)) == (
        {"protected": ["docs/keep.md"], "in-the-way": ["docs"]},
        ["other"],
    )


def test_a_deleted_file_does_not_bring_along_a_protected_file_under_its_name(project):
    project.commit(files={"docs": "a file"})
    keys = (PUSH, "tools: {protect: [docs/keep.md]}", command("rm docs; mkdir docs; touch docs/keep.md"))
    project.job("nightly", job_text(*keys))
    assert (named(tick(project)), published(project)) == ({"protected": ["docs/keep.md"]}, ["docs"])


@pytest.fixture
def on_pull_request(project):
    """A run on a pull request that edits CLAUDE.md and adds .mcp.json, after the action has restored them."""
    project.commit(files={"CLAUDE.md": "base\n"})

    def start(*keys):
        project.job("nightly", job_text(PUSH, *keys))
        project.git("switch", "-qc", "topic")
        project.commit("The author's", files={"CLAUDE.md": "author\n", ".mcp.json": "{}"})
        project.push()
        project.on_actions("pull_request", payload={"action": "synchronize", "pull_request": {"base": {"ref": "main"}}})
        assert project.watchclock("gate", "nightly").json["decision"] == "run"
        project.write(".claude-pr/CLAUDE.md", "author\n")
        project.write("CLAUDE.md", "base\n")
        (project.path / ".mcp.json").unlink()

    return start


def test_what_the_action_restored_is_not_work(project, on_pull_request):
    on_pull_request(command("true"), "expect: [{file: {path: CLAUDE.md, changed: true}}]")
    result = project.watchclock("settle", "nightly", "--status", "success")
    assert [(each["check"], each["status"]) for each in result.json["findings"]] == [
        ("file", "failed"),
        ("publish", "failed"),
    ]
    assert project.remote_git("log", "-1", "--format=%s", "topic") == "The author's"


def test_an_edit_of_a_restored_file_does_not_undo_the_authors(project, on_pull_request):
    on_pull_request(command("true"))
    project.write("CLAUDE.md", "base\nagent\n")
    project.write("new.md", "agent\n")
    assert named(project.watchclock("settle", "nightly")) == {"replaced-by-action": ["CLAUDE.md"]}
    assert project.remote_git("show", "--name-only", "--format=", "topic") == "new.md"


def test_a_placeholder_that_the_work_filled_is_published(project):
    project.commit(files={".gitignore": "yarn.lock\n!.env.test\n"})
    names = "package.json bunfig.toml yarn.lock .npmrc .env .env.test"
    hide = f"touch {names}; printf '/%s\\n' {names} >> .git/info/exclude"
    project.job("nightly", job_text(PUSH, command(f"{hide}; echo x | tee package.json yarn.lock .env")))
    result = tick(project)
    assert (published(project), named(result)) == (["package.json"], {"ignored": [".env", "yarn.lock"]})


def test_a_push_that_the_remote_undoes_is_not_delivered(project):
    project.job("nightly", job_text(PUSH, command("touch work")))
    hook = project.remote / "hooks" / "post-receive"
    hook.parent.mkdir(exist_ok=True)
    hook.write_text(f"#!/bin/sh\ngit update-ref refs/heads/main {project.git('rev-parse', 'HEAD')}\n")
    hook.chmod(0o755)
    result = tick(project)
    assert (said(result), "does not hold" in result.json["summary"]) == ("failed publish-failed", True)


def test_a_commit_with_the_trailer_does_not_vouch_for_files_that_it_lacks(project):
    own = 'touch a; git add a; git commit -qm x -m "Watchclock-Work: $WATCHCLOCK_WORK"; git push -q origin HEAD:main'
    project.job("nightly", job_text(PUSH, command(f"{own}; touch b")))
    result = tick(project)
    assert (said(result), result.json["summary"].endswith("delivered this work): b.")) == ("delivered", True)
