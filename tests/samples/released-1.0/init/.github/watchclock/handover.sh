#!/bin/sh
# Nothing is pushed unless this passes. Add your own build and tests.
set -eu

if ! grep -q '^## Next' STATE.md; then
  echo 'STATE.md needs a "## Next" section, or the next run has nowhere to start.'
  exit 1
fi
