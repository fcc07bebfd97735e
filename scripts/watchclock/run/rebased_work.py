"""Work that settle could not check on a branch that moved. A later run checks it, and does not do it again."""

from dataclasses import replace

from watchclock.base.ending import Ending
from watchclock.base.globs import OUTBOX
from watchclock.base.outcomes import Cause
from watchclock.base.patches import lfs_pointers
from watchclock.ledger.state_files import restore
from watchclock.run import stored_bundle
from watchclock.run.claimed_run import Run


def put_back(run: Run) -> Ending:
    """Puts the earlier run's changes into the workspace, and gives its ending at no further cost."""
    ledger, workspace = run.session.ledger, run.session.workspace
    earlier = ledger.history.attempt(run.claim["rechecks"])
    bundle = stored_bundle.load(ledger, earlier)[1] if earlier else None
    if bundle is None or workspace.git.attempt("apply", "--3way", "--whitespace=nowarn", stdin=bundle.patch).returncode:
        workspace.git.attempt("reset", "--quiet", "--merge")
        remedy = "The next attempt does the work again, on the new files."
        return Ending(Cause.PUBLISH_FAILED, "The changes conflict with newer commits.", remedy, cost_usd=0.0)
    if in_lfs := lfs_pointers(bundle.patch):  # The patch put their real content into the index.
        workspace.git.run("add", "--renormalize", "--", *in_lfs)
    restore(workspace, bundle.state, keep_edits=False)
    for name, data in bundle.outbox.items():
        (workspace.root / OUTBOX / name).write_bytes(data)
    return replace(bundle.work.ending, cost_usd=0.0)
