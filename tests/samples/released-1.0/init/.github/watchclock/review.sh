#!/bin/sh
# Prints the latest ledger records of every job. With `ledger.branch_prefix` in config.yml, list those branches instead.
set -eu

ledgers=$(git ls-remote origin 'refs/watchclock/jobs/*')
for ref in $(echo "$ledgers" | cut -f 2); do
  git fetch --quiet origin "$ref"
  echo "## ${ref##*/}"
  git show FETCH_HEAD:ledger.jsonl | tail -n 20
done
