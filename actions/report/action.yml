name: watchclock report
description: Writes every job's problems, runs and cost as one HTML page, and in short as the run's summary.

inputs:
  repo:
    description: Repositories to read in place of this one, one a line, as `owner/name` or a git URL. A public repository's workflow reads public ones only.
    default: ""
  output:
    description: Where the page is written.
    default: watchclock-report.html
  paused:
    description: The kill switch. Pass a repository variable.
    default: ""
  ledger:
    description: The git remote that has the ledgers. By default `origin`.
    default: ""
  ledger_token:
    description: A token for the ledger alone.
    default: ""
  github_token:
    description: A token that may read the contents of each repository.
    default: ${{ github.token }}

outputs:
  output:
    description: The page's path.
    value: ${{ steps.report.outputs.output }}

runs:
  using: composite
  steps:
    - id: report
      name: Write the report
      shell: bash
      env:
        GITHUB_TOKEN: ${{ inputs.github_token }}
        WATCHCLOCK_LEDGER: ${{ inputs.ledger || env.WATCHCLOCK_LEDGER }}
        WATCHCLOCK_LEDGER_TOKEN: ${{ inputs.ledger_token || env.WATCHCLOCK_LEDGER_TOKEN }}
        WATCHCLOCK_PAUSED: ${{ inputs.paused || env.WATCHCLOCK_PAUSED }}
        INPUT_REPO: ${{ inputs.repo }}
        INPUT_OUTPUT: ${{ inputs.output }}
      run: python3 "$GITHUB_ACTION_PATH/../../scripts/report.py" --repo="$INPUT_REPO" --output="$INPUT_OUTPUT"
