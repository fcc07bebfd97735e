"""Turns "Request changes" on one of the job's pull requests into a request to revise its branch."""

from watchclock.base.markers import work_in
from watchclock.base.outcomes import GOOD
from watchclock.base.words import counted
from watchclock.ledger.history import History
from watchclock.ledger.proposals import PULL, Fate, proposals_of
from watchclock.ledger.record_types import Revision
from watchclock.ledger.records import new_record
from watchclock.ledger.requests import asked_key
from watchclock.ledger.tick import Tick
from watchclock.run.proposal_memory import note_fates
from watchclock.run.replying import Heard
from watchclock.run.session import Session
from watchclock.system.github.accounts import login_of
from watchclock.system.github.client import Json
from watchclock.system.github.writers import Writers


def heard_reviews(session: Session, tick: Tick, writers: Writers) -> list[Heard]:
    """A job that is known to have no open pull request asks GitHub nothing."""
    job, history = session.job, session.ledger.history
    known = {each["number"] for each in proposals_of(history) if (each["kind"], each["fate"]) == (PULL, Fate.OPEN)}
    if not (job.revisions and session.site.has_github and (known or tick.event == "pull_request_review")):
        return []
    pulls = list(session.site.github.pages("pulls", state="open"))
    ours = (pull for pull in pulls if _marker_of(session, pull))
    heard = [each for pull in ours if (each := _about(session, tick, writers, pull))]
    closed = new_record("reviews", tick.now)
    if known - {pull["number"] for pull in pulls}:
        note_fates(session, history, closed)
    return [*heard, Heard(closed)] if "proposals" in closed else heard


def _marker_of(session: Session, pull: Json) -> str | None:
    """Anyone can copy a marker into a fork's pull request, so only a branch of this repository counts."""
    head, base = pull["head"].get("repo", {}), pull["base"].get("repo") or {"full_name": session.site.repository}
    is_fork = head is None or any(head[key] != base[key] for key in {"id", "full_name"} & head.keys() & base.keys())
    ours = (marker for marker in work_in(pull["body"] or "") if marker.startswith(f"{session.job.name}/"))
    return None if is_fork else next(ours, None)


def _about(session: Session, tick: Tick, writers: Writers, pull: Json) -> Heard | None:
    job, history, number = session.job, session.ledger.history, pull["number"]
    if any(f"pull {number}" in request.work for request in history.open_requests):
        return None  # The next review waits for the revision that is under way.
    reviews = [
        each for each in _requesting_changes(session, number) if not history.recall(asked_key("review", each["id"]))
    ]
    if not (reviews := [each for each in reviews if login_of(each) in writers]):
        return None
    facts = {asked_key("review", each["id"]): "done" for each in reviews}
    used = int(history.recall(f"revisions {number}") or 0)
    if used >= job.revisions:
        text = (
            f"has made its {counted(used, 'revision')} of this pull request, and makes no more.\n\n"
            "**Next:** change the branch yourself, or raise `publish.revisions` and request changes again."
        )
        return Heard(new_record("reviews", tick.now, remember=facts), text, {number: f"revisions {used}"})
    last = reviews[-1]
    request = new_record(
        "request", tick.now, why="review", by=login_of(last), slot=f"review:{last['id']}", issue=number,
        tries=job.limits.attempts, revises=_revision(session, pull, reviews),
        remember=facts | {f"revisions {number}": str(used + 1)},
    )  # fmt: skip
    reply = f"will revise this pull request (revision {used + 1} of at most {job.revisions})."
    return Heard(request, reply, {number: f"review {last['id']}"})


def _requesting_changes(session: Session, number: int) -> list[Json]:
    """A later approval takes back the same person's request. A dismissed review says so itself."""
    standing: list[Json] = []
    for review in session.site.github.pages(f"pulls/{number}/reviews"):
        if review["state"] == "APPROVED":
            standing = [each for each in standing if login_of(each) != login_of(review)]
        elif review["state"] == "CHANGES_REQUESTED":
            standing.append(review)
    return standing


def _not_done(history: History, number: int) -> list[str]:
    """The reviews of the last revision, if that stopped or failed. They still stand."""
    last = next((each for each in reversed(history.attempts) if f"pull {number}" in each.work), None)
    return last.claim["revises"]["reviews"] if last and last.outcome not in GOOD else []


def _revision(session: Session, pull: Json, reviews: list[Json]) -> Revision:
    """The job is bound as it was for the pull request, so that `{{ date }}` and `{{ item }}` name the same files."""
    marker = _marker_of(session, pull) or ""
    attempts = reversed(session.ledger.whole_history().attempts)
    first = next((each.claim for each in attempts if marker in each.claim.get("work", ())), None)
    name = marker.partition("/")[2]  # All that is left of a run that the ledger no longer holds.
    has_items = session.job.has("when")
    return Revision(
        pull=pull["number"],
        branch=pull["head"]["ref"],
        into=pull["base"]["ref"],
        reviews=[*_not_done(session.ledger.history, pull["number"]), *(str(each["id"]) for each in reviews)],
        slot=first["slot"] if first else "run:unknown" if has_items else name,
        at=first["at"] if first else pull["created_at"],
        items=first.get("items", []) if first else [{"id": "", "name": name}] if has_items else [],
    )
