#!/bin/sh
# Add your own build and tests.
set -eu

if git grep -nE '^(<{7}|>{7}) '; then
  echo 'These files hold the markers of an unfinished merge.'
  exit 1
fi
