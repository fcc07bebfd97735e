# Sends the due row of a Markdown table to a webhook, with no AI, and marks it as sent.
name: daily-send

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
  group: watchclock-daily-send
  cancel-in-progress: false

jobs:
  work:
    name: Work
    if: >-
      github.event_name != 'issue_comment' ||
      github.event.sender.type == 'User' && contains(github.event.issue.body, 'watchclock')
    runs-on: ubuntu-24.04
    timeout-minutes: 15
    permissions:
      contents: write # The ledger, and the sent date in the table.
      issues: write # Alerts.
    steps:
      - uses: actions/checkout@3d3c42e5aac5ba805825da76410c181273ba90b1 # v7.0.1
        with:
          persist-credentials: false
      - uses: OWNER/watchclock@v1
        with:
          job: .github/watchclock/daily-send.md
          paused: ${{ vars.WATCHCLOCK_PAUSED }}
          doctor: ${{ inputs.doctor }}
        env:
          WEBHOOK_URL: ${{ secrets.WEBHOOK_URL }}
