"""Pushes, finds or opens the pull request, and comments. Each step looks first, so any of them can be repeated."""

from collections.abc import Callable
from datetime import timedelta

from watchclock.base.errors import GitError, GitHubError, PublishError, WatchclockError
from watchclock.base.markers import work_in
from watchclock.base.secrets import redact
from watchclock.outputs.parcel import Parcel
from watchclock.system.branches import Branches
from watchclock.system.github.client import GitHub, Json
from watchclock.system.site import Site

_PUSHES = 6
_FAULTS = 3
_STALL = timedelta(minutes=5)
_ALLOW_PULL_REQUESTS = (
    "In the repository's Settings > Actions > General > Workflow permissions, turn on "
    '"Allow GitHub Actions to create and approve pull requests". An organisation must allow it first.'
)

# Given a commit that sits on newer work than the run saw, and its parent. Raises PublishError to stop it.
Recheck = Callable[[str, str], None]


def publish(site: Site, branches: Branches, parcel: Parcel, recheck: Recheck) -> str:
    """Gives the link to the pull request or commit."""
    try:
        if parcel.options.how == "pr":
            link = _pull_request(site, branches, parcel)
        else:
            commit = push(site, branches, parcel, parcel.named_branch or parcel.branch, recheck)
            link = f"{site.env.server_url}/{site.repository}/commit/{commit}" if site.repository else commit
        for number in parcel.issues:
            _comment(site, parcel, number, link)
    except PublishError:
        raise
    except WatchclockError as error:
        raise PublishError(error.fault, _remedy(error)) from None
    return link


def _remedy(error: WatchclockError) -> str:
    if isinstance(error, GitHubError) and "not permitted to create" in error.message:
        return _ALLOW_PULL_REQUESTS
    if isinstance(error, GitError) and any(word in error.output.lower() for word in ("protected", "rule violation")):
        return "The branch refuses direct pushes. Use `publish: {as: pr}`, or let this token bypass the rule."
    return error.remedy


def push(site: Site, branches: Branches, parcel: Parcel, target: str, recheck: Recheck) -> str:
    faults = 0
    for attempt in range(_PUSHES):
        tip = branches.tip(target)
        if tip and (landed := branches.find_work(target, tip, parcel.base, parcel.work[0])):
            return landed
        parent = tip or _start_of_branch(branches, parcel)
        message = redact(parcel.message, site.env.secrets)
        commit = branches.commit(parent, parcel.patch, parcel.edits, message, parcel.author)
        if commit is None and tip:
            return tip
        if commit and parent != parcel.base:
            recheck(commit, parent)
        try:
            if branches.push(commit or parent, target):
                return commit or parent
        except GitError:
            if (faults := faults + 1) == _FAULTS:
                raise
        site.sleep(0.2 * attempt)
    raise PublishError(f"{target} moved {_PUSHES} times while the work was being pushed.", "A later tick tries again.")


def _start_of_branch(branches: Branches, parcel: Parcel) -> str:
    """A new branch starts where the run did, unless that would publish somebody's unpushed commits."""
    tip = branches.tip(parcel.branch)
    if tip is None:
        raise PublishError(f"The remote has no branch {parcel.branch}.", "Push it first.")
    return parcel.base if branches.descends(parcel.branch, tip, parcel.base) else tip


def _pull_request(site: Site, branches: Branches, parcel: Parcel) -> str:
    github = site.github
    pull = None
    for head in parcel.head_branches:
        if pull := _find_pull(github, parcel, head):
            break
        tip = branches.tip(head)
        if tip is None or branches.find_work(head, tip, parcel.base, parcel.work[0]):
            push(site, branches, parcel, head, lambda _commit, _parent: None)
            # A runner that stalled in the push may find the pull request opened by another, and even merged.
            pull = _find_pull(github, parcel, head) or _open_pull(site, parcel, head)
            break
    if pull is None:
        raise PublishError(f"The branch {parcel.head_branches[-1]} holds other work.", "Delete or rename it.")
    if parcel.options.labels:
        github.write("POST", f"issues/{pull['number']}/labels", {"labels": list(parcel.options.labels)})
    return str(pull["html_url"])


def _find_pull(github: GitHub, parcel: Parcel, head: str) -> Json | None:
    pulls = github.pages("pulls", state="all", head=f"{github.repository.partition('/')[0]}:{head}")
    ours = (pull for pull in pulls if pull["head"]["ref"] == head and parcel.work[0] in work_in(pull["body"] or ""))
    return next(ours, None)


def _open_pull(site: Site, parcel: Parcel, head: str) -> Json:
    github, secrets = site.github, site.env.secrets
    request = {
        "title": redact(parcel.title, secrets),
        "body": redact(parcel.pull_request_body, secrets),
        "head": head,
        "base": parcel.branch,
    }

    def create(*, draft: bool) -> Json:
        return github.create("pulls", {**request, "draft": draft}, find=lambda: _find_pull(github, parcel, head))

    try:
        return create(draft=parcel.options.draft)
    except GitHubError as error:
        if error.status == 422 and "draft" in error.message.lower():  # Some plans have no drafts.
            return create(draft=False)
        if error.status != 422 or "already exists" not in error.message:
            raise
        for seconds in (0, 2, 4, 4):  # It is our own, and the list lags.
            site.sleep(seconds)
            if pull := _find_pull(github, parcel, head):
                return pull
        raise


def _comment(site: Site, parcel: Parcel, number: int, link: str) -> None:
    github, path = site.github, f"issues/{number}/comments"

    def listed() -> list[Json]:
        return [c for c in github.pages(path) if parcel.work[0] in work_in(c["body"] or "") and link in c["body"]]

    def count() -> int:
        return int(github.get(f"issues/{number}").get("comments", 0))

    def find_after_lost_reply() -> Json | None:
        """The list can lag. The issue's own count of comments does not."""
        for seconds in (0, 5):
            site.sleep(seconds)
            if (found := listed()) or count() <= count_before:
                return found[0] if found else None
        raise PublishError(f"Whether the comment on #{number} arrived cannot be seen yet.", "A later tick looks again.")

    looked_at = site.now()
    if listed():
        return
    count_before = count()
    ours = github.create(path, {"body": parcel.comment(link)}, find=find_after_lost_reply)
    # No lease can stop a request that is on its way, so a runner that stalled takes its second comment back.
    if site.now() - looked_at > _STALL:
        copies = {ours["id"], *(comment["id"] for comment in listed() if comment["user"] == ours["user"])}
        for copy in sorted(copies)[1:]:
            github.write("DELETE", f"issues/comments/{copy}")


def count_open_pulls(github: GitHub, job: str, marked_only: bool) -> int:
    """The job's open pull requests. An agent that opens its own may leave the marker out, so its bot's count too."""

    def is_ours(pull: Json) -> bool:
        if work := work_in(pull["body"] or ""):
            return any(marker.startswith(f"{job}/") for marker in work)
        return not marked_only and (pull["user"] or {}).get("login") in {"claude[bot]", "github-actions[bot]"}

    return sum(map(is_ours, github.pages("pulls", state="open")))
