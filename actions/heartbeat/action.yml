name: watchclock heartbeat
description: Fails when the last work commit is too old, ignoring routine bots but not coding agents.

inputs:
  max_age:
    description: The oldest that the last work commit may be. 7d, unless there is a `schedule`.
    default: ""
  schedule:
    description: When work is due, as one cron a line, in place of `max_age`.
    default: ""
  misses:
    description: With `schedule`, how many slots in a row with no work are a failure. 2 by default.
    default: ""
  timezone:
    description: The zone of `schedule`. UTC by default.
    default: ""
  branch:
    description: The branch to read. By default the default branch.
    default: ""
  job:
    description: Only what watchclock published for this job is work.
    default: ""
  authors:
    description: Only these names or addresses count, one a line; `*` is a wildcard.
    default: ""
  ignore_authors:
    description: These names or addresses never count, one a line.
    default: ""
  subject:
    description: Only a commit whose subject holds this regular expression is work.
    default: ""
  paths:
    description: Only a commit that changes one of these patterns is work, one a line.
    default: ""
  ignore_paths:
    description: A commit that changes only these patterns is not work, one a line.
    default: ""
  since:
    description: When the job was set up, for `grace`.
    default: ""
  grace:
    description: Until this long after `since`, silence is `waiting`.
    default: ""
  replay:
    description: Whether the summary also lists the dates on which these settings would have failed.
    default: "false"
  alert:
    description: Whether a problem opens an issue.
    default: "true"
  name:
    description: The alert's name. By default the workflow, the job and its matrix leg.
    default: ""
  github_token:
    description: A token that may read the repository and, for the alert, write issues.
    default: ${{ github.token }}

outputs:
  status:
    description: The worst finding's status, which is `ok`, `waiting`, `unknown` or `failed`.
    value: ${{ steps.heartbeat.outputs.status }}
  findings:
    description: The findings with their evidence, as a JSON list.
    value: ${{ steps.heartbeat.outputs.findings }}
  sha:
    description: The last work commit, if there is one.
    value: ${{ steps.heartbeat.outputs.sha }}
  age_seconds:
    description: That commit's age.
    value: ${{ steps.heartbeat.outputs.age_seconds }}

runs:
  using: composite
  steps:
    - id: heartbeat
      name: Find the last work commit
      shell: bash
      env:
        GITHUB_TOKEN: ${{ inputs.github_token }}
        WATCHCLOCK_ALERT_TOKEN: ${{ github.token }}
        WATCHCLOCK_MATRIX: ${{ toJSON(matrix) }}
        INPUT_MAX_AGE: ${{ inputs.max_age }}
        INPUT_SCHEDULE: ${{ inputs.schedule }}
        INPUT_MISSES: ${{ inputs.misses }}
        INPUT_TIMEZONE: ${{ inputs.timezone }}
        INPUT_BRANCH: ${{ inputs.branch }}
        INPUT_JOB: ${{ inputs.job }}
        INPUT_AUTHORS: ${{ inputs.authors }}
        INPUT_IGNORE_AUTHORS: ${{ inputs.ignore_authors }}
        INPUT_SUBJECT: ${{ inputs.subject }}
        INPUT_PATHS: ${{ inputs.paths }}
        INPUT_IGNORE_PATHS: ${{ inputs.ignore_paths }}
        INPUT_SINCE: ${{ inputs.since }}
        INPUT_GRACE: ${{ inputs.grace }}
        INPUT_REPLAY: ${{ inputs.replay }}
        INPUT_ALERT: ${{ inputs.alert }}
        INPUT_NAME: ${{ inputs.name }}
      run: >-
        python3 "$GITHUB_ACTION_PATH/../../scripts/heartbeat.py"
        --max-age="$INPUT_MAX_AGE" --schedule="$INPUT_SCHEDULE" --misses="$INPUT_MISSES"
        --timezone="$INPUT_TIMEZONE" --branch="$INPUT_BRANCH" --job="$INPUT_JOB"
        --author="$INPUT_AUTHORS" --ignore-author="$INPUT_IGNORE_AUTHORS" --subject="$INPUT_SUBJECT"
        --path="$INPUT_PATHS" --ignore-path="$INPUT_IGNORE_PATHS" --since="$INPUT_SINCE"
        --grace="$INPUT_GRACE" --replay="$INPUT_REPLAY" --alert="$INPUT_ALERT"
        --name="$INPUT_NAME"
