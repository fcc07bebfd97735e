# Runs a prompt on a schedule, and opens a draft pull request with what Claude changed.
name: agent

on:
  schedule:
    # In UTC: at the job's time, and later in case that run is dropped or fails. They skip once the work is done.
    - cron: "47 8 * * *"
    - cron: "27 9 * * *"
    - cron: "7 0,5,14,19 * * *"
  issue_comment: {types: [created]} # zizmor: ignore[dangerous-triggers] For answers and /retry. Needs write access.
  pull_request_review: {types: [submitted]}
  workflow_dispatch:
    inputs: {doctor: {type: boolean, description: Only check the set-up}}

permissions: {}

concurrency:
  group: watchclock-agent
  cancel-in-progress: false

jobs:
  work:
    name: Work
    if: >-
      github.event_name != 'issue_comment' && github.event_name != 'pull_request_review' ||
      github.event.sender.type == 'User' && contains(github.event.issue.body, 'watchclock') ||
      github.event.review.state == 'changes_requested' && contains(github.event.pull_request.body, 'watchclock') &&
      github.event.pull_request.head.repo.full_name == github.repository
    runs-on: ubuntu-24.04
    timeout-minutes: 40
    permissions:
      contents: write # The ledger, and the pull request's branch.
      issues: write # Alerts.
      pull-requests: write # The draft pull request.
    steps:
      - uses: actions/checkout@3d3c42e5aac5ba805825da76410c181273ba90b1 # v7.0.1
        with:
          persist-credentials: false
      - uses: OWNER/watchclock@v1
        with:
          job: .github/watchclock/agent.md
          paused: ${{ vars.WATCHCLOCK_PAUSED }}
          doctor: ${{ inputs.doctor }}
          github_token: ${{ github.token }}
          # Set one of these two secrets.
          claude_code_oauth_token: ${{ secrets.CLAUDE_CODE_OAUTH_TOKEN }}
          anthropic_api_key: ${{ secrets.ANTHROPIC_API_KEY }}
