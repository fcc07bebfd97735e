# Tries on real GitHub what no fake can prove. It writes refs and one issue named after this run, and clears them away.
name: Live

on:
  workflow_dispatch:

permissions: {}

concurrency:
  group: live
  cancel-in-progress: false

jobs:
  writing:
    name: Ledger and alerts
    runs-on: ubuntu-24.04
    timeout-minutes: 10
    permissions:
      contents: write # The ledger's refs.
      issues: write # The alert.
    steps:
      - uses: actions/checkout@3d3c42e5aac5ba805825da76410c181273ba90b1 # v7.0.1
        with:
          persist-credentials: false
      - id: trials
        run: python3 tests/live/trials.py race stale-lease alert-life
        env:
          GITHUB_TOKEN: ${{ github.token }}

  reading:
    name: A read-only token
    runs-on: ubuntu-24.04
    timeout-minutes: 10
    permissions:
      contents: read # The checkout.
      issues: read # So that it is the write that is refused.
    steps:
      - uses: actions/checkout@3d3c42e5aac5ba805825da76410c181273ba90b1 # v7.0.1
        with:
          persist-credentials: false
      - id: refusals
        run: python3 tests/live/trials.py read-only
        env:
          # Set the secret to try another kind of read-only token than the job's own.
          GITHUB_TOKEN: ${{ secrets.LIVE_READ_ONLY_TOKEN || github.token }}

  cleaning:
    name: Clean up
    needs: [writing, reading]
    if: always()
    runs-on: ubuntu-24.04
    timeout-minutes: 10
    permissions:
      contents: write # Deletes the refs.
      issues: write # Closes the issues.
    steps:
      - uses: actions/checkout@3d3c42e5aac5ba805825da76410c181273ba90b1 # v7.0.1
        with:
          persist-credentials: false
      - id: clean
        run: python3 tests/live/trials.py delete-refs close-issues
        env:
          GITHUB_TOKEN: ${{ github.token }}
