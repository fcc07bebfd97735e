name: watchclock audit
description: Fails unless this workflow run delivered what it promised.

inputs:
  expect:
    description: A list of checks in YAML, or the path of a file that holds one.
    required: true
  since:
    description: Where the window starts, as a time or a duration back from now. By default this workflow run's start.
    default: ""
  execution_file:
    description: claude-code-action's `execution_file`, to explain a failure.
    default: ""
  alert:
    description: Whether a failure opens an issue. If the token cannot, `auto` gives a warning and `true` an error.
    default: auto
  name:
    description: The alert's name. By default the workflow, the job and its matrix leg.
    default: ""
  github_token:
    description: A token that may read what the checks look at.
    default: ${{ github.token }}

outputs:
  status:
    description: The worst finding's status, which is `ok`, `waiting`, `unknown` or `failed`.
    value: ${{ steps.audit.outputs.status }}
  findings:
    description: The findings with their evidence, as a JSON list.
    value: ${{ steps.audit.outputs.findings }}

runs:
  using: composite
  steps:
    - id: audit
      name: Look for the promised work
      shell: bash
      env:
        GITHUB_TOKEN: ${{ inputs.github_token }}
        WATCHCLOCK_ALERT_TOKEN: ${{ github.token }}
        WATCHCLOCK_MATRIX: ${{ toJSON(matrix) }}
        INPUT_EXPECT: ${{ inputs.expect }}
        INPUT_SINCE: ${{ inputs.since }}
        INPUT_EXECUTION_FILE: ${{ inputs.execution_file }}
        INPUT_ALERT: ${{ inputs.alert }}
        INPUT_NAME: ${{ inputs.name }}
      run: >-
        python3 "$GITHUB_ACTION_PATH/../../scripts/audit.py"
        --expect="$INPUT_EXPECT" --since="$INPUT_SINCE" --execution-file="$INPUT_EXECUTION_FILE"
        --alert="$INPUT_ALERT" --name="$INPUT_NAME"
