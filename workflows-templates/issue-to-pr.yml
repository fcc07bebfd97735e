# Turns each issue labelled `ready` into a reviewed draft pull request, and comments on the issue.
name: issue-to-pr

on:
  issues:
    types: [labeled]
  schedule:
    # In UTC. Each tick takes one issue whose event was dropped, or that a workflow labelled.
    - cron: "17 2,14 * * *"
    - cron: "43 8,20 * * *"
  issue_comment: {types: [created]} # zizmor: ignore[dangerous-triggers] For answers and /retry. Needs write access.
  pull_request_review: {types: [submitted]}
  workflow_dispatch:
    inputs: {doctor: {type: boolean, description: Only check the set-up}}

permissions: {}

concurrency:
  group: watchclock-issue-to-pr
  cancel-in-progress: false

jobs:
  work:
    name: Work
    if: >-
      github.event_name == 'schedule' || github.event_name == 'workflow_dispatch' ||
      github.event.label.name == 'ready' || github.event.comment && github.event.sender.type == 'User' &&
      (contains(github.event.issue.labels.*.name, 'ready') || contains(github.event.issue.body, 'watchclock')) ||
      github.event.review.state == 'changes_requested' && contains(github.event.pull_request.body, 'watchclock') &&
      github.event.pull_request.head.repo.full_name == github.repository
    runs-on: ubuntu-24.04
    timeout-minutes: 40
    permissions:
      contents: write # The ledger, and the pull request's branch.
      issues: write # The comment, and alerts.
      pull-requests: write # The draft pull request.
    steps:
      - uses: actions/checkout@3d3c42e5aac5ba805825da76410c181273ba90b1 # v7.0.1
        with:
          persist-credentials: false
      - uses: OWNER/watchclock@v1
        with:
          job: .github/watchclock/issue-to-pr.md
          paused: ${{ vars.WATCHCLOCK_PAUSED }}
          doctor: ${{ inputs.doctor }}
          github_token: ${{ github.token }}
          # Set one of these two secrets.
          claude_code_oauth_token: ${{ secrets.CLAUDE_CODE_OAUTH_TOKEN }}
          anthropic_api_key: ${{ secrets.ANTHROPIC_API_KEY }}
