"""The guard's rules by name, as `tools.unguard` takes them."""

RULES = {
    "recursive-delete": "Deleting a directory tree.",
    "stage-all": "Staging every change at once.",
    "discard-work": "Throwing away or hiding changes.",
    "force-push": "Overwriting or deleting a remote branch.",
    "ledger-write": "Changing watchclock's ledger.",
    "background": "Detaching a process, or running a tool in the background.",
    "schedule": "Scheduling later work, or waiting for a timer or a person.",
    "start-workflow": "Starting, repeating or enabling a workflow.",
    "start-agent": "Starting another agent.",
    "merge": "Merging a branch or a pull request.",
    "read-credentials": "Reading keys, tokens or the whole environment.",
    "protected-path": "Writing to a protected path.",
    "outside-workspace": "Writing outside the workspace.",
    "domains": "Reaching a host outside `domains`.",
    "deny-input": "Giving a tool input that `deny_input` forbids.",
}
