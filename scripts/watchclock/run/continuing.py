"""Starts an attempt from what the last one saved, and tells it how that one ended."""

import logging
from collections.abc import Mapping
from dataclasses import dataclass, field

from watchclock.agent.prompt import fenced, inert
from watchclock.base.outcomes import Outcome
from watchclock.ledger.history import Attempt, work_of
from watchclock.ledger.ledger import patch_file
from watchclock.ledger.saved_work import attempts_before, continued, has_newest_state
from watchclock.ledger.state_files import restore, unfinished_path
from watchclock.run.claimed_run import Run
from watchclock.run.rebased_work import apply_saved, fits

log = logging.getLogger(__name__)

_FROM_SAVED = (
    "Its unfinished changes are already in the workspace, and count as yours. "
    "Read them, go on from there, and undo any that should not be delivered."
)
_NO_OUTBOX = "The outbox starts empty. Write again whatever that attempt put there and did not post."
_CLEAN = "Its saved changes no longer apply to the files, so this attempt starts clean."
_FOR_OTHERS = "Its saved changes were also for other items, so this attempt starts clean."


@dataclass(frozen=True)
class Continuation:
    notes: tuple[str, ...] = ()
    patch: bytes = b""
    state: Mapping[str, bytes] = field(default_factory=dict)

    def put_in_place(self, run: Run) -> None:
        """After the workspace's baseline is taken, so that the changes are this run's work."""
        if self.patch and not apply_saved(run.session.workspace, self.patch):
            log.warning("The saved changes could not be put into the workspace: an earlier step changed those files.")
        restore(run.session.workspace, self.state, keep_edits=False)


def continuation(run: Run) -> Continuation:
    session, history = run.session, run.session.ledger.history
    if not (before := attempts_before(history, run.claim)):
        return Continuation()
    told, saved = _how_it_ended(before[0]), continued(history, run.claim)
    told += f"\n{_NO_OUTBOX}" if run.job.keys.outbox is not None and "revises" not in run.claim else ""
    if saved is None:
        return Continuation((told,))
    if not saved.work <= work_of(run.claim):
        return Continuation((f"{told}\n{_FOR_OTHERS}",))
    paths = [path for path in saved.last.get("state", ()) if path in run.job.keys.state]
    places = {unfinished_path(path): path for path in paths} if has_newest_state(history, saved) else {}
    found = session.ledger.files([patch_file(saved.id), *places])
    state = {path: found[place] for place, path in places.items() if place in found}
    # In a person's own work tree the changes are still there, or that person has removed them.
    if "saved" not in saved.last or not (session.owns_workspace or "ticket" in run.claim):
        return Continuation((told,), state=state)
    if (patch := found.get(patch_file(saved.id))) and fits(session.workspace, patch):
        return Continuation((f"{told}\n{_FROM_SAVED}",), patch, state)
    log.warning("The last attempt's saved changes no longer apply to the files, so this attempt starts clean.")
    return Continuation((f"{told}\n{_CLEAN}",))  # Its state would speak of work that is gone.


def _how_it_ended(attempt: Attempt) -> str:
    settle = attempt.settles[-1]
    account = settle.get("account")
    how = "stopped for a person" if attempt.outcome == Outcome.STOPPED else f"ended as {settle.get('outcome')}"
    facts = (
        settle.get("summary"),
        "detail" in settle and f"Its reason: {settle['detail']}",
        account and account["calls"] and "Its last calls:\n" + "\n".join(account["calls"][-5:]),
        account and account["last_words"] and f"Its last words: {account['last_words']}",
        "links" in settle and f"It already posted: {' '.join(settle['links'])}",
    )
    cause = f" ({settle['cause']})" if "cause" in settle else ""
    told = "\n".join(str(fact) for fact in facts if fact)
    return f"The last attempt at this work {how}{cause}:\n{fenced(inert(told))}"
