name: watchclock settle
description: Checks, publishes and records the run that the gate action claimed. It should always run.

inputs:
  job:
    description: The same as the gate's. It can be left out when one gate ran.
  name:
    description: The gate's `name`, in place of `job`.
  ticket:
    description: The gate's `ticket`, where the work ran in another job.
  bundle:
    description: With `ticket`, the file that the work action wrote. If it is missing, the run is `lost`.
    default: ${{ runner.temp }}/watchclock-bundle/bundle
  ledger:
    description: In three jobs, the gate's `ledger`, if that is a URL.
  status:
    description: The `outcome` of the step that did the work. By default, the job's status if it failed or was cancelled.
  execution_file:
    description: Claude's log. The default is where claude-code-action leaves it.
  github_token:
    description: The token for the ledger and publishing, and for alerts if the job's own token may not write issues.
    default: ${{ github.token }}
  ledger_token:
    description: A token for the ledger alone.
  ssh_signing_key:
    description: An SSH key that signs published commits. Give it to both gate and settle.

outputs:
  decision:
    description: "`run` or `skip`."
    value: ${{ steps.settle.outputs.decision }}
  reason:
    description: "Why a tick was skipped: `done`, `running`, `idle`, `waiting`, `paused`, `gave-up` or `late`."
    value: ${{ steps.settle.outputs.reason }}
  slot:
    description: The tick's slot.
    value: ${{ steps.settle.outputs.slot }}
  outcome:
    description: "`delivered`, `empty`, `unverified`, `stopped`, `waiting` or `failed`."
    value: ${{ steps.settle.outputs.outcome }}
  cause:
    description: Why the run did not deliver.
    value: ${{ steps.settle.outputs.cause }}
  cost_usd:
    description: The run's cost, or its reservation where none was reported.
    value: ${{ steps.settle.outputs.cost_usd }}

runs:
  using: composite
  steps:
    - name: Settle
      id: settle
      shell: bash
      # -E, because PYTHONPATH may name the workspace, where the agent has written.
      run: python3 -E "$GITHUB_ACTION_PATH/../../scripts/settle.py" --alert
      env:
        GITHUB_TOKEN: ${{ inputs.github_token }}
        WATCHCLOCK_ALERT_TOKEN: ${{ github.token }}
        WATCHCLOCK_LEDGER_TOKEN: ${{ inputs.ledger_token }}
        WATCHCLOCK_SIGNING_KEY: ${{ inputs.ssh_signing_key || env.WATCHCLOCK_SIGNING_KEY }}
        WATCHCLOCK_JOB_FILE: ${{ inputs.job }}
        WATCHCLOCK_TICKET: ${{ inputs.ticket }}
        WATCHCLOCK_BUNDLE: ${{ inputs.ticket && inputs.bundle || '' }}
        WATCHCLOCK_LEDGER: ${{ inputs.ledger }}
        WATCHCLOCK_NAME: ${{ inputs.name }}
        WATCHCLOCK_STATUS: ${{ inputs.status || (job.status != 'success' && job.status || '') }}
        WATCHCLOCK_EXECUTION_FILE: ${{ inputs.execution_file }}
