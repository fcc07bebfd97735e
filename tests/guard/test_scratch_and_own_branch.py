"""What the agent may do in a place of its own. The commands are strings handed to the guard; nothing runs them."""

import pytest

from support.git import run_git

SCRATCH = {
    "rm -rf /tmp/scratch": None,
    "rm -rf /tmp/scratch/* /var/tmp/b /tmp/build-*": None,
    'rm -rf "$TMPDIR/work" "$RUNNER_TEMP/work"': None,
    "d=$(mktemp -d); trap 'rm -rf \"$d\"' EXIT; cd $d; git init; git add -A; git commit -am x": None,
    'cd "$(mktemp -d -t try.XXXX)" && rm -rf build': None,
    "cd /tmp && rm -rf scratch": None,
    "cd /tmp/scratch && git init && git add . && git reset --hard && git clean -fd && git stash": None,
    "mkdir -p /tmp/scratch; cd /tmp/scratch; rm -rf *": None,
    "cd /tmp/scratch || exit 1\ngit checkout -- .": None,
    "set -euo pipefail\ncd /tmp/scratch\ngit add -A": None,
    "git -C /tmp/scratch add .": None,
    "git -C /tmp/scratch merge topic": None,
    "git -C /tmp/scratch rm -r src": None,
    "git -C /tmp/scratch config core.hooksPath hooks": None,
    "find /tmp/scratch -name '*.o' -delete": None,
    "find /tmp/scratch -type f | xargs rm": None,
    "rsync -a --delete src/ /tmp/scratch/": None,
    "python3 -c \"import shutil; shutil.rmtree('/tmp/scratch')\"": None,
    "rm -rf /tmp": "recursive-delete",
    "rm -rf /tmp/*": "recursive-delete",
    "rm -rf /tmp/scratch build": "recursive-delete",
    "rm -rf /tmp/scratch/../../etc": "recursive-delete",
    'rm -rf "/tmp/$NAME"': "recursive-delete",
    'rm -rf "$RUNNER_TEMP"': "recursive-delete",
    'rm -rf "$RUNNER_TEMP/watchclock"': "recursive-delete",
    "rm -rf /tmp/watchclock-other-1": "recursive-delete",
    "rm -rf @WORKSPACE@/src": "recursive-delete",
    "rm -rf @WORKSPACE@/..": "recursive-delete",
    "rm -rf @WORKSPACE@/../run": "recursive-delete",
    "rm -rf ~/projects": "recursive-delete",
    'rm -rf "$(mktemp -d -p .)"': "recursive-delete",
    "cd /tmp/no-such-folder; rm -rf *": "recursive-delete",
    "cd /tmp/no-such-folder && ls; rm -rf *": "recursive-delete",
    "cd /tmp/no-such-folder && ls || git reset --hard": "discard-work",
    "(cd /tmp/scratch && ls); git add .": "stage-all",
    "cd /tmp/scratch && cd - && git add .": "stage-all",
    "cd /tmp/scratch && git --work-tree=@WORKSPACE@ reset --hard": "discard-work",
    "cd /tmp/scratch && GIT_DIR=@WORKSPACE@/.git git reset --hard": "discard-work",
    "git worktree add /tmp/scratch && git -C /tmp/scratch branch -D topic": "discard-work",
    "cd /tmp/scratch && git push --force": "force-push",
    "cd /tmp/scratch && git config --global core.hooksPath x": "protected-path",
}


@pytest.mark.parametrize("command", SCRATCH)
def test_a_temporary_folder(broken_rule, command):
    assert broken_rule("Bash", {"command": command}) == SCRATCH[command]


def test_a_link_in_a_temporary_folder_does_not_open_the_workspace(broken_rule, workspace, tmp_path):
    (tmp_path / "link").symlink_to(workspace / "src")
    assert broken_rule("Bash", {"command": f"rm -rf {tmp_path}/link/"}) == "recursive-delete"


@pytest.fixture
def rule_on(project, broken_rule):
    """The guard's answer in a real clone whose default branch is `live`."""
    project.git("branch", "claude/fix")
    project.git("symbolic-ref", "refs/remotes/origin/HEAD", "refs/remotes/origin/live")

    def ask(branch, command, **settings):
        project.git("checkout", "--quiet", *(["-B", branch] if branch else ["--detach"]))
        return broken_rule("Bash", {"command": command}, cwd=project.path, root=project.path, **settings)

    return ask


def test_a_merge_is_allowed_only_into_a_branch_of_the_agents_own(rule_on):
    cases = {
        ("claude/fix", "git merge main"): None,
        ("claude/fix", "git merge --no-edit origin/topic"): None,
        ("main", "git switch -c mine && git merge topic"): None,
        ("main", "git checkout claude/fix && git merge main"): None,
        ("main", "git merge claude/fix"): "merge",
        ("live", "git merge claude/fix"): "merge",
        ("release/2", "git merge claude/fix"): "merge",
        ("nightly", "git merge claude/fix"): "merge",
        ("", "git merge claude/fix"): "merge",
        ("claude/fix", "git checkout main && git merge claude/fix"): "merge",
        ("claude/fix", "git switch - && git merge claude/fix"): "merge",
        ("claude/fix", 'git switch "$BASE" && git merge claude/fix'): "merge",
        ("claude/fix", "gh pr merge 3"): "merge",
    }
    assert {case: rule_on(*case, shared_branches=["nightly"]) for case in cases} == cases


def test_a_linked_work_tree_has_its_own_branch(project, broken_rule):
    tree = project.directory / "tree"
    run_git(project.path, "worktree", "add", "--quiet", "-b", "mine", str(tree))
    assert broken_rule("Bash", {"command": "git merge main"}, cwd=tree, root=tree) is None
