# Opens one issue when no work has been committed for six days, and closes it when work resumes.
name: heartbeat

on:
  schedule:
    # In UTC. There are two, because GitHub may drop one.
    - cron: "23 3 * * *"
    - cron: "53 15 * * *"
  workflow_dispatch:

permissions: {}

concurrency:
  group: watchclock-heartbeat
  cancel-in-progress: false

jobs:
  heartbeat:
    name: Heartbeat
    runs-on: ubuntu-24.04
    timeout-minutes: 10
    permissions:
      contents: read # The checkout.
      issues: write # Alerts.
    steps:
      - uses: actions/checkout@3d3c42e5aac5ba805825da76410c181273ba90b1 # v7.0.1
        with:
          persist-credentials: false
          ref: ${{ github.ref }} # The branch as it is now, however late the tick.
      - uses: OWNER/watchclock/actions/heartbeat@v1
        with:
          max_age: 6d
