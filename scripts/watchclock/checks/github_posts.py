"""Reads what a run may have left on GitHub: pull requests, issues and comments."""

from collections.abc import Iterator
from datetime import datetime

from watchclock.base.errors import GitHubError
from watchclock.base.times import iso
from watchclock.checks.attribution import Post, Pull
from watchclock.checks.work_commits import Commit, Person
from watchclock.system.github.client import GitHub, Json


def token_user(github: GitHub) -> str | None:
    """The token's login. A workflow's or an app's token is refused the answer."""
    try:
        return str(github.get("/user")["login"])
    except GitHubError as error:
        if error.status in {401, 403, 404}:
            return None
        raise


def run_start(github: GitHub, run_id: str) -> datetime:
    """When this attempt of a workflow run began."""
    run = github.get(f"actions/runs/{run_id}")
    return datetime.fromisoformat(run.get("run_started_at") or run["created_at"])


def pulls(github: GitHub) -> Iterator[Pull]:
    """The last updated first."""
    for pull in github.pages("pulls", state="all", sort="updated", direction="desc"):
        head_repository, base_repository = (pull.get(side, {}).get("repo") or {} for side in ("head", "base"))
        yield Pull(
            _post(pull, pull["number"]),
            updated=datetime.fromisoformat(pull["updated_at"]),
            branch=pull["head"]["ref"],
            sha=pull["head"]["sha"],
            draft=bool(pull.get("draft")),
            state="merged" if pull.get("merged_at") else pull["state"],
            from_fork=head_repository.get("full_name") != base_repository.get("full_name"),
        )


def pull_commits(github: GitHub, number: int) -> list[Commit]:
    """Without their paths, which the list does not give."""
    commits = []
    for entry in github.pages(f"pulls/{number}/commits"):
        commit = entry["commit"]
        author, committer = (Person(commit[role]["name"], commit[role]["email"]) for role in ("author", "committer"))
        at = datetime.fromisoformat(commit["committer"]["date"])
        commits.append(Commit(entry["sha"], at, author, committer, commit["message"]))
    return commits


def pull_paths(github: GitHub, number: int) -> Iterator[str]:
    return (file["filename"] for file in github.pages(f"pulls/{number}/files"))


def issues(github: GitHub, updated_since: datetime) -> Iterator[Post]:
    listed = github.pages("issues", state="all", since=iso(updated_since))
    return (_post(issue, issue["number"]) for issue in listed if not issue.get("pull_request"))


def comments_on(github: GitHub, number: int) -> Iterator[Post]:
    return (_post(comment, number) for comment in github.pages(f"issues/{number}/comments"))


def reviews_on(github: GitHub, number: int) -> Iterator[Post]:
    """A pull request's reviews that say something, and its comments on lines. An issue has none."""
    try:
        reviews = [review for review in github.pages(f"pulls/{number}/reviews") if review.get("submitted_at")]
    except GitHubError as error:
        if error.status in {403, 404}:  # Or the token may read only issues.
            return
        raise
    yield from (_post({**each, "created_at": each["submitted_at"]}, number) for each in reviews if each.get("body"))
    if reviews:  # Every comment on a line belongs to a review.
        yield from (_post(comment, number) for comment in github.pages(f"pulls/{number}/comments"))


def comments(github: GitHub, updated_since: datetime) -> Iterator[Post]:
    """On any issue or pull request."""
    listed = github.pages("issues/comments", since=iso(updated_since))
    return (_post(comment, int(comment["issue_url"].rpartition("/")[2])) for comment in listed)


def _post(entry: Json, number: int) -> Post:
    return Post(
        number,
        url=entry.get("html_url", ""),
        author=Person((entry.get("user") or {}).get("login", "ghost")),
        at=datetime.fromisoformat(entry["created_at"]),
        body=(entry.get("body") or "").replace("\r\n", "\n"),
        title=entry.get("title", ""),
        labels=tuple(label if isinstance(label, str) else label["name"] for label in entry.get("labels", ())),
        is_dropped=entry.get("state") == "closed" and not entry.get("merged_at"),
    )
