# Runs your checks on each push. A failure opens one issue, and the next pass closes it.
name: push-checks

on:
  push:
    branches: [main, master]
  workflow_dispatch:

permissions: {}

concurrency:
  group: watchclock-push-checks
  cancel-in-progress: false

jobs:
  check:
    name: Check
    runs-on: ubuntu-24.04
    timeout-minutes: 15
    permissions:
      contents: read # The checkout.
      issues: write # Alerts.
    steps:
      - uses: actions/checkout@3d3c42e5aac5ba805825da76410c181273ba90b1 # v7.0.1
        with:
          persist-credentials: false
      - run: sh .github/watchclock/push-checks.sh
      - uses: acme/watchclock/actions/alert@v1
        if: always()
        with:
          key: push-checks
          status: ${{ job.status }}
