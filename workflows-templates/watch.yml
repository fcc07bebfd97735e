# Watches every job with no AI: overdue slots, stuck runs, rising cost and disabled workflows.
name: watch

on:
  schedule:
    # In UTC. Each run checks everything, so a dropped one loses nothing.
    - cron: "23 0,6,12,18 * * *"
    - cron: "53 3,9,15,21 * * *"
  workflow_dispatch:

permissions: {}

concurrency:
  group: watchclock-watch
  cancel-in-progress: false

jobs:
  watch:
    name: Watch
    runs-on: ubuntu-24.04
    timeout-minutes: 15
    permissions:
      actions: write # Reads workflow runs, and starts a late job again.
      contents: write # The ledger.
      issues: write # Alerts.
      pull-requests: read # Pull requests that wait for a person.
    steps:
      - uses: actions/checkout@3d3c42e5aac5ba805825da76410c181273ba90b1 # v7.0.1
        with:
          persist-credentials: false
          ref: ${{ github.ref }} # The branch as it is now, however late the tick.
      - uses: OWNER/watchclock/actions/watch@v1
        with:
          # Optional: an outside monitor that tells you if the watch itself stops.
          ping_url: ${{ secrets.WATCHCLOCK_PING_URL }}
