"""The payload of the event that a workflow gets about an issue, a pull request, a comment or a review."""

from support.github import payloads
from support.github.records import Issue, Review

ACTIONS = {"issue_comment": "created", "pull_request_review": "submitted", "pull_request_review_comment": "created"}


def event_payload(github, event, about):
    """`about` is the record that the event is named for."""
    payload = {"action": ACTIONS.get(event, "opened"), "sender": payloads.user(github, about.author)}
    if isinstance(about, Review):
        [parent] = [pull for pull in github.pulls() if about in pull.reviews]
        payload["review"] = payloads.review(github, about, parent) | {"state": about.state.lower()}
    else:
        parent = github.issue(about.number)
    if not isinstance(about, Issue | Review):
        payload["comment"] = (payloads.comment if event == "issue_comment" else payloads.review_comment)(github, about)
    if event.startswith("pull_request"):
        return payload | {"number": parent.number, "pull_request": payloads.pull(github, parent)}
    return payload | {"issue": payloads.issue(github, parent)}
