name: watchclock watch
description: Finds, with no AI, jobs that are overdue or stuck, or that run too often.

inputs:
  ledger:
    description: A git remote, `local` or `none`. The default is `origin`.
    default: ""
  ledger_token:
    description: A token for the ledger alone.
    default: ""
  alert:
    description: Whether a problem opens an issue.
    default: "true"
  dispatch:
    description: Whether a late slot's workflow is started again.
    default: "true"
  cancel:
    description: Whether stuck workflow runs are cancelled.
    default: "false"
  ping_url:
    description: An outside monitor's URL, requested after every round. Keep it in a secret.
    default: ""
  github_token:
    description: A token that may write actions, contents and issues, and read pull requests.
    default: ${{ github.token }}

outputs:
  status:
    description: The worst finding's status, which is `ok`, `waiting`, `unknown` or `failed`.
    value: ${{ steps.watch.outputs.status }}
  findings:
    description: The findings with their evidence, as a JSON list.
    value: ${{ steps.watch.outputs.findings }}

runs:
  using: composite
  steps:
    - id: watch
      name: Watch the jobs
      shell: bash
      env:
        GITHUB_TOKEN: ${{ inputs.github_token }}
        WATCHCLOCK_ALERT_TOKEN: ${{ github.token }}
        WATCHCLOCK_LEDGER_TOKEN: ${{ inputs.ledger_token || env.WATCHCLOCK_LEDGER_TOKEN }}
        WATCHCLOCK_PING_URL: ${{ inputs.ping_url || env.WATCHCLOCK_PING_URL }}
        INPUT_LEDGER: ${{ inputs.ledger }}
        INPUT_ALERT: ${{ inputs.alert }}
        INPUT_DISPATCH: ${{ inputs.dispatch }}
        INPUT_CANCEL: ${{ inputs.cancel }}
      run: >-
        python3 "$GITHUB_ACTION_PATH/../../scripts/watch.py"
        --ledger="$INPUT_LEDGER" --alert="$INPUT_ALERT" --dispatch="$INPUT_DISPATCH" --cancel="$INPUT_CANCEL"
