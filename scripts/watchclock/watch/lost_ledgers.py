"""Jobs that have no ledger although their work is on the remote. The watch says what their next tick will."""

from dataclasses import replace

from watchclock.base.errors import CannotLook
from watchclock.ledger.loss import is_blank, loss_records
from watchclock.system.git import Remote
from watchclock.system.marker_search import markers_in_commits, markers_in_history, markers_on_github
from watchclock.system.remotes import default_branch, fetch_branch
from watchclock.system.site import Site
from watchclock.watch.facts import WatchedJob
from watchclock.watch.ledgers import Ledgers


def with_losses(
    site: Site, ledgers: Ledgers, watched: list[WatchedJob], left_out: list[str], *, no_fetch: bool
) -> list[WatchedJob]:
    # A job that is known to use no ledger has no schedules here.
    names = [each.name for each in watched if _has_no_ticks(each) and (each.schedules or not each.job.schedule)]
    if not (names and ledgers.on_remote and site.origin):
        return watched
    try:
        markers = markers_in_history(site.git, "HEAD", names) if no_fetch else _markers(site, site.origin, names)
    except CannotLook as error:
        left_out.append(f"Whether a job with no ledger has lost it: {error.fault}")
        return watched

    def with_loss(each: WatchedJob) -> WatchedJob:
        lost = loss_records(each.name, markers, site.now())
        return replace(each, history=each.history.of([*each.history.records, *lost])) if lost else each

    return list(map(with_loss, watched))


def _markers(site: Site, origin: Remote, names: list[str]) -> set[str]:
    branch = default_branch(site.git, origin)
    tip = fetch_branch(site.git, origin, branch) if branch else None
    markers = markers_in_commits(site.git, origin, branch, tip, names) if branch and tip else set()
    return markers | (markers_on_github(site.github, site.env.token or "", names) if site.has_github else set())


def _has_no_ticks(watched: WatchedJob) -> bool:
    return is_blank(watched.history) and not any(record["type"] == "idle" for record in watched.history.records)
