name: watchclock alert
description: Opens one issue when a job fails, and closes it when the job succeeds again.

inputs:
  status:
    description: The job's status or result. `failure` and `cancelled` raise the alert, `success` resolves it, and `skipped` does nothing.
    default: ${{ job.status }}
  key:
    description: The alert's name. By default the workflow's file, the job and its matrix leg.
    default: ""
  title:
    description: The issue's title. By default the key and how the job ended.
    default: ""
  body:
    description: Details for the issue, which are quoted as plain text.
    default: ""
  github_token:
    description: A token that may write issues, if the job's own may not.
    default: ${{ github.token }}

outputs:
  action:
    description: What happened to the alert, such as `opened`, `updated`, `resolved` or `none`.
    value: ${{ steps.alert.outputs.action }}
  issue:
    description: The issue's number, if there is one.
    value: ${{ steps.alert.outputs.issue }}

runs:
  using: composite
  steps:
    - id: alert
      name: Raise or resolve the alert
      if: always()
      shell: bash
      env:
        GITHUB_TOKEN: ${{ inputs.github_token }}
        WATCHCLOCK_ALERT_TOKEN: ${{ github.token }}
        WATCHCLOCK_MATRIX: ${{ toJSON(matrix) }}
        INPUT_STATUS: ${{ inputs.status }}
        INPUT_KEY: ${{ inputs.key }}
        INPUT_TITLE: ${{ inputs.title }}
        INPUT_BODY: ${{ inputs.body }}
      run: >-
        python3 "$GITHUB_ACTION_PATH/../../scripts/alert.py" step
        --status="$INPUT_STATUS" --key="$INPUT_KEY" --title="$INPUT_TITLE" --body="$INPUT_BODY"
