"""A run and its bundle as the outputs see them, and its cost as the ledger books it."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Any

from watchclock.outputs.base import FinishedWork, Memory
from watchclock.run.bundle import Bundle
from watchclock.run.claimed_run import Run
from watchclock.run.recheck import recheck


def finished_work(run: Run, bundle: Bundle, warn: Callable[[str], None]) -> FinishedWork:
    session, claim = run.session, run.claim
    work = FinishedWork(
        job=run.job,
        slot=claim["slot"],
        markers=run.markers,
        items=run.items,
        ending=bundle.work.ending,
        run_url=claim.get("run", {}).get("url", ""),
        base=bundle.base or claim.get("base"),
        branch=claim.get("branch"),
        claimed_base=claim.get("base"),
        patch=bundle.patch,
        site=session.site,
        branches=session.branches,
        root=lambda: session.workspace.root,
        recheck=partial(recheck, run, bundle),
        warn=warn,
        revises=claim["revises"]["pull"] if "revises" in claim else None,
        executor=run.executor,
        memory=Memory(lambda key: session.ledger.history.recall(key)),  # noqa: PLW0108 - The history changes.
    )
    return replace(work, edits={path: edit for output in run.outputs for path, edit in output.edits(work).items()})


def cost_of(run: Run, bundle: Bundle) -> dict[str, Any]:
    ending = bundle.work.ending
    if not run.job.is_agent:
        return {"cost_usd": 0.0, "cost_source": "reported"}
    if ending.cost_usd is not None:
        return {"cost_usd": ending.cost_usd, "cost_source": "reported", "session": ending.session_id}
    reserved = run.claim.get("reserved_usd")
    return {"cost_usd": reserved, "cost_source": "unknown" if reserved is None else "reserved"}
