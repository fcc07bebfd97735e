# Keeps one page of every job's problems, runs and cost up to date, for those who may read this repository.
# Open the latest run: its summary has the problems, and its artifact is the page.
name: report

on:
  schedule:
    # In UTC.
    - cron: "41 6 * * *"
    - cron: "11 18 * * *"
  workflow_dispatch:

permissions: {}

concurrency:
  group: watchclock-report
  cancel-in-progress: false

jobs:
  report:
    name: Report
    runs-on: ubuntu-24.04
    timeout-minutes: 15
    permissions:
      actions: read # Disabled workflows and stuck runs.
      contents: read # The ledger.
      issues: read # A paused job whose issue was closed.
      pull-requests: read # Pull requests that wait for a person.
    steps:
      - uses: actions/checkout@3d3c42e5aac5ba805825da76410c181273ba90b1 # v7.0.1
        with:
          persist-credentials: false
          ref: ${{ github.ref }} # The branch as it is now, however late the tick.
      # For several repositories, list them in the input `repo`, and give `github_token` a token that may read them.
      - uses: OWNER/watchclock/actions/report@v1
        with:
          paused: ${{ vars.WATCHCLOCK_PAUSED }}
      # An artifact is as private as its repository. A GitHub Pages site usually is not.
      - if: ${{ !cancelled() }}
        uses: actions/upload-artifact@bbbca2ddaa5d8feaa63e36b76fdaad77386f024f # v7.0.0
        with:
          path: watchclock-report.html
          archive: false
          retention-days: 7
