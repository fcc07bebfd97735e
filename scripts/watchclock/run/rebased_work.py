"""Work that settle could not check on a branch that moved. A later run checks it, and does not do it again."""

from dataclasses import replace

from watchclock.base.ending import Ending
from watchclock.base.errors import REDO
from watchclock.base.globs import OUTBOX
from watchclock.base.outcomes import Cause
from watchclock.base.patches import lfs_pointers, patched_files
from watchclock.ledger.state_files import restore
from watchclock.run import stored_bundle
from watchclock.run.claimed_run import Run
from watchclock.system.submodules import submodule_paths
from watchclock.system.workspace import Workspace


def fits(workspace: Workspace, patch: bytes) -> bool:
    """Whether saved changes still apply to the workspace's commit. It touches no file."""
    with workspace.repository.apart() as scratch:
        scratch.run("read-tree", workspace.base or "--empty")
        return not scratch.attempt(
            "apply", "--cached", "--3way", "--whitespace=nowarn", stdin=patch, remote=workspace.remote
        ).returncode


def apply_saved(workspace: Workspace, patch: bytes) -> bool:
    git = workspace.git
    if git.attempt("apply", "--3way", "--whitespace=nowarn", stdin=patch).returncode:
        git.attempt("reset", "--quiet", "--merge")
        return False
    if in_lfs := lfs_pointers(patch):  # The patch put their real content into the index.
        if not git.optional("config", "filter.lfs.clean"):  # The earlier work may have set LFS up by itself.
            git.run("lfs", "install", "--local", "--skip-repo")
        git.run("add", "--renormalize", "--", *in_lfs)
    # The patch moved only the index, and a submodule's checkout would move it back.
    moved = submodule_paths(git) & patched_files(patch).keys()
    if checked_out := [path for path in moved if (git.root / path / ".git").exists()]:
        git.run("submodule", "update", "--quiet", "--checkout", "--", *checked_out, remote=workspace.remote)
    return True


def put_back(run: Run) -> Ending:
    """Puts the earlier run's changes into the workspace, and gives its ending at no further cost."""
    ledger, workspace = run.session.ledger, run.session.workspace
    earlier = ledger.history.attempt(run.claim["rechecks"])
    bundle = stored_bundle.load(ledger, earlier)[1] if earlier else None
    if bundle is None or not apply_saved(workspace, bundle.patch):
        return Ending(Cause.PUBLISH_FAILED, "The changes conflict with newer commits.", REDO, cost_usd=0.0)
    restore(workspace, bundle.state, keep_edits=False)
    for name, data in bundle.outbox.items():
        (workspace.root / OUTBOX / name).write_bytes(data)
    return replace(bundle.work.ending, cost_usd=0.0)
