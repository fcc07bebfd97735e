#!/bin/sh
# Prints the latest ledger records of every job. The sandbox has no network, so `review.sh fetch` must run before it.
# With `ledger.branch_prefix` in config.yml, fetch those branches instead.
set -eu

if [ "${1:-}" = fetch ]; then
  # shellcheck disable=SC2016
  sign_in='!f() { echo username=x-access-token; echo "password=$GITHUB_TOKEN"; }; f'
  exec git -c "credential.helper=$sign_in" fetch --quiet origin '+refs/watchclock/jobs/*:refs/remotes/ledgers/*'
fi

ledgers=$(git for-each-ref --format='%(refname)' refs/remotes/ledgers refs/watchclock/jobs)
[ -n "$ledgers" ] || echo "This clone has no ledger. Run: sh $0 fetch"
for ref in $ledgers; do
  echo "## ${ref##*/}"
  git show "$ref:ledger.jsonl" | tail -n 20
done
