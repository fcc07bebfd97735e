"""What the work took out of its files and left elsewhere in git: in a commit on another branch, or in a stash."""

from collections.abc import Collection

from watchclock.system.workspace import Workspace


def set_aside(workspace: Workspace, tree: str, earlier: Collection[str], started_epoch: float) -> set[str]:
    """The paths whose version there is not the one in `tree`. `earlier` are the commits from before the work."""
    git, made = workspace.git, [commit for commit in workspace.heads() if commit not in earlier]
    steps = []
    if made:
        astray = git.text("rev-list", "--no-merges", "--branches", made[0], "--not", "HEAD", "--").split()
        steps += [(f"{commit}^", commit) for commit in reversed(astray) if commit in made]
    if (git.folders.common / "logs/refs/stash").exists():
        stashes = git.optional("log", "--walk-reflogs", "--format=%ct %H %P", "refs/stash", "--") or ""
        for line in stashes.splitlines():
            seconds, stash, parent, _index, *untracked = line.split()
            if int(seconds) >= int(started_epoch):
                steps += [(parent, stash), *((git.text("mktree"), commit) for commit in untracked)]
    versions = {
        path: after and after.name
        for old, new in steps
        if git.optional("rev-parse", "--quiet", "--verify", old)  # A first commit has no parent.
        for path, (_, after) in git.differences(old, new).items()
    }
    present = git.tree(tree) if versions else {}
    return {path for path, blob in versions.items() if present.get(path) != blob}
