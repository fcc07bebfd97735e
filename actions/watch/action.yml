name: watchclock watch
description: Looks, with no AI, for jobs that are overdue, stuck or running away, and keeps one issue for each problem.

inputs:
  ledger:
    description: Where the jobs' ledgers are, as a git remote or `none`. By default `origin`.
    default: ""
  ledger_token:
    description: A token that may read and write the ledger, if `github_token` may not.
    default: ""
  alert:
    description: Whether a problem opens an issue, which its end closes.
    default: "true"
  dispatch:
    description: Whether the workflow of a slot that is two hours late is started again, at most three times.
    default: "true"
  cancel:
    description: Whether stuck workflow runs are cancelled.
    default: "false"
  ping_url:
    description: An outside monitor's ping URL, which hears of every round. Keep it in a secret.
    default: ""
  github_token:
    description: A token that may write actions, contents and issues, and read pull requests.
    default: ${{ github.token }}

outputs:
  status:
    description: One of `ok`, `waiting`, `unknown` and `failed`.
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
