"""Whether an issue or a pull request can still be written to."""

from watchclock.base.errors import GitHubError
from watchclock.system.github.client import GitHub, Json

MAX_COMMENTS = 2500


class IssueClosedOff(GitHubError):
    """No permission and no retry would let this be written. The fault says why."""


def read_issue(github: GitHub, number: int) -> Json:
    """The issue or pull request. Raises IssueClosedOff if this repository does not have it."""
    try:
        issue: Json = github.get(f"issues/{number}")
    except GitHubError as error:
        if error.status not in {301, 404, 410}:
            raise
        raise IssueClosedOff(
            f"#{number} cannot be found: it may be deleted or transferred, or Issues are off."
        ) from None
    # GitHub redirects to a transferred issue, and also within a repository that was renamed.
    place = str(issue.get("repository_url", "")).casefold()
    elsewhere = place and not place.endswith(f"/{github.repository.casefold()}")
    if issue.get("number") != number or (elsewhere and place != str(github.get("")["url"]).casefold()):
        raise IssueClosedOff(f"#{number} was transferred to another repository.")
    return issue


def why_no_comment(github: GitHub, number: int) -> str | None:
    """The reason why GitHub would refuse a workflow's comment there, whatever its permissions."""
    try:
        issue = read_issue(github, number)
    except IssueClosedOff as error:
        return error.fault
    if issue.get("comments", 0) >= MAX_COMMENTS:
        return f"#{number} has GitHub's limit of {MAX_COMMENTS:,} comments."
    return f"#{number} is locked." if issue.get("locked") else None
