# Sends the due row of a Markdown table to a webhook, with no AI, and stamps it as sent.
name: daily-send

on:
  schedule:
    # In UTC: at the job's slot, soon after, and spares. A tick that finds the slot delivered skips.
    - cron: "47 8 * * *"
    - cron: "27 9 * * *"
    - cron: "7 0,5,14,19 * * *"
  issue_comment: {types: [created]} # zizmor: ignore[dangerous-triggers] An answer or /retry, from a writer only.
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
      contents: write # The ledger, and the stamp in the table.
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
