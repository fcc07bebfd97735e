name: watchclock gate
description: Claims a job's slot, or skips. Follow it with your own steps, and then the settle action.

inputs:
  job:
    description: A job's name, or the path of its file.
  prompt:
    description: A job written inline, in place of `job`. It may have front matter.
  name:
    description: The job's name in the ledger, in place of its own. Give one to each leg of a matrix that shares a job file.
  step:
    description: Names an inline job. Do not set it.
    default: ${{ github.action }} ${{ toJSON(matrix) }}
  force:
    description: Run even if the work is done. Leases, budgets and the kill switch still apply.
    default: "false"
  doctor:
    description: Run `watchclock doctor` in place of the job, with this run's token and secrets.
    default: "false"
  paused:
    description: The kill switch. Pass a repository variable.
  ledger:
    description: A git remote, `local` or `none`. The default is `origin`.
  ledger_token:
    description: A token for the ledger alone.
  ssh_signing_key:
    description: An SSH key that signs published commits. Give it to both gate and settle.
  github_token:
    description: The token for the ledger and publishing, and for alerts if the job's own token may not write issues.
    default: ${{ github.token }}
  agent_token:
    description: A token for the agent's own `gh`, such as a read-only one. In the sandbox it has no other.
  claude_args:
    description: More flags for Claude Code, merged with the job's.
  settings:
    description: More Claude Code settings, as JSON or a file's path.
  allowed_bots:
    description: Bots that may start the run. The actor of a schedule or a dispatch always may.

outputs:
  decision:
    description: "`run` or `skip`."
    value: ${{ steps.gate.outputs.decision }}
  reason:
    description: "Why a tick was skipped: `done`, `running`, `idle`, `waiting`, `paused`, `gave-up` or `late`."
    value: ${{ steps.gate.outputs.reason }}
  slot:
    description: The tick's slot.
    value: ${{ steps.gate.outputs.slot }}
  name:
    description: The job's name, for the settle action.
    value: ${{ steps.gate.outputs.name }}
  ticket:
    description: One line for the work and settle actions, where they run in other jobs. Empty if the tick skips.
    value: ${{ steps.gate.outputs.ticket }}
  item:
    description: The item of work, or several with commas between.
    value: ${{ steps.gate.outputs.item }}
  prompt:
    description: The prompt, for claude-code-action.
    value: ${{ steps.gate.outputs.prompt }}
  claude_args:
    description: The flags, for claude-code-action. They load the guard and the stop hook.
    value: ${{ steps.gate.outputs.claude_args }}
  allowed_bots:
    description: The bots to allow, for claude-code-action.
    value: ${{ steps.gate.outputs.allowed_bots }}

runs:
  using: composite
  steps:
    - name: Gate
      id: gate
      shell: bash
      run: python3 "$GITHUB_ACTION_PATH/../../scripts/gate.py" --alert
      env:
        GITHUB_TOKEN: ${{ inputs.github_token }}
        WATCHCLOCK_ALERT_TOKEN: ${{ github.token }}
        WATCHCLOCK_LEDGER_TOKEN: ${{ inputs.ledger_token }}
        WATCHCLOCK_SIGNING_KEY: ${{ inputs.ssh_signing_key || env.WATCHCLOCK_SIGNING_KEY }}
        WATCHCLOCK_AGENT_TOKEN: ${{ inputs.agent_token }}
        WATCHCLOCK_JOB_FILE: ${{ inputs.job }}
        WATCHCLOCK_PROMPT: ${{ inputs.prompt }}
        WATCHCLOCK_NAME: ${{ inputs.name }}
        WATCHCLOCK_FORCE: ${{ inputs.force }}
        WATCHCLOCK_DOCTOR: ${{ inputs.doctor }}
        WATCHCLOCK_FILLED_INPUTS: >-
          github_token=${{ inputs.github_token != '' }}
          ledger_token=${{ inputs.ledger_token != '' }}
          ssh_signing_key=${{ inputs.ssh_signing_key != '' }}
        WATCHCLOCK_PAUSED: ${{ inputs.paused || env.WATCHCLOCK_PAUSED }}
        WATCHCLOCK_LEDGER: ${{ inputs.ledger }}
        WATCHCLOCK_CLAUDE_ARGS: ${{ inputs.claude_args }}
        WATCHCLOCK_SETTINGS: ${{ inputs.settings }}
        WATCHCLOCK_ALLOWED_BOTS: ${{ inputs.allowed_bots }}
        WATCHCLOCK_STEP: ${{ inputs.step }}
