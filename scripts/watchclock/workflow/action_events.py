"""The events that claude-code-action takes. It refuses every other."""

# These are about an issue or a pull request.
ENTITY_EVENTS = (
    "issues", "issue_comment", "pull_request", "pull_request_target", "pull_request_review",
    "pull_request_review_comment",
)  # fmt: skip
ACTION_EVENTS = ("schedule", "workflow_dispatch", "repository_dispatch", "workflow_run", *ENTITY_EVENTS)
