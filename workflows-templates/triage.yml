# A cheap model labels new issues for the issue-to-pr job, and asks for what is missing.
name: triage

on:
  schedule:
    # In UTC: at the job's time, and later in case that run is dropped or fails. They skip once the work is done.
    - cron: "47 8 * * *"
    - cron: "27 9 * * *"
    - cron: "7 0,5,14,19 * * *"
  issue_comment: {types: [created]} # zizmor: ignore[dangerous-triggers] For answers and /retry. Needs write access.
  workflow_dispatch:
    inputs: {doctor: {type: boolean, description: Only check the set-up}}

permissions: {}

concurrency:
  group: watchclock-triage
  cancel-in-progress: false

jobs:
  work:
    name: Work
    if: >-
      github.event_name != 'issue_comment' ||
      github.event.sender.type == 'User' && contains(github.event.issue.body, 'watchclock')
    runs-on: ubuntu-24.04
    timeout-minutes: 20
    permissions:
      contents: write # The ledger.
      issues: write # Labels, comments and alerts.
    steps:
      - uses: actions/checkout@3d3c42e5aac5ba805825da76410c181273ba90b1 # v7.0.1
        with:
          persist-credentials: false
      - uses: OWNER/watchclock@v1
        with:
          job: .github/watchclock/triage.md
          paused: ${{ vars.WATCHCLOCK_PAUSED }}
          doctor: ${{ inputs.doctor }}
          github_token: ${{ github.token }}
          # Set one of these two secrets.
          claude_code_oauth_token: ${{ secrets.CLAUDE_CODE_OAUTH_TOKEN }}
          anthropic_api_key: ${{ secrets.ANTHROPIC_API_KEY }}
