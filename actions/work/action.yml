name: watchclock work
description: Does the work that a gate in another job claimed, and writes a bundle for settle. Its job needs no token that can write.

inputs:
  ticket:
    description: The gate's `ticket`.
    required: true
  bundle:
    description: Where to write the bundle. Upload it as an artifact, for the settle job.
    default: ${{ runner.temp }}/watchclock-bundle/bundle
  ledger:
    description: In three jobs, the gate's `ledger`, if that is a URL.
  ledger_token:
    description: A token for the ledger alone.
  agent_token:
    description: A token for the agent's own `gh`, such as a read-only one. In the sandbox it has no other.
  claude_args:
    description: More flags for Claude Code, merged with the job's.
  settings:
    description: More Claude Code settings, as JSON or a file's path.
  allowed_bots:
    description: Bots that may start the run. The actor of a schedule or a dispatch always may.
  anthropic_api_key:
    description: An Anthropic API key.
  claude_code_oauth_token:
    description: A Claude subscription's token, in place of an API key.
  anthropic_federation_rule_id:
    description: "Workload identity federation: the rule."
  anthropic_organization_id:
    description: "Workload identity federation: the organisation."
  anthropic_service_account_id:
    description: "Workload identity federation: the service account."
  anthropic_workspace_id:
    description: "Workload identity federation: the workspace."
  anthropic_oidc_audience:
    description: "Workload identity federation: the token's audience."
  use_bedrock:
    description: Reach Claude through Amazon Bedrock.
    default: "false"
  use_vertex:
    description: Reach Claude through Google Vertex AI.
    default: "false"
  use_foundry:
    description: Reach Claude through Microsoft Foundry.
    default: "false"
  allowed_non_write_users:
    description: People without write access who may start the run.
  plugins:
    description: Claude Code plugins to install, one a line.
  plugin_marketplaces:
    description: Plugin marketplaces to add, one a line.
  show_full_output:
    description: Print all of Claude's output in the log, secrets that it saw included.
    default: "false"
  path_to_claude_code_executable:
    description: The path of your own Claude Code.
  path_to_bun_executable:
    description: The path of your own Bun.

outputs:
  decision:
    description: "`run`, or `skip` if the ticket's run was already settled."
    value: ${{ steps.before.outputs.decision }}
  execution_file:
    description: The path of Claude's log.
    value: ${{ steps.claude.outputs.execution_file }}

runs:
  using: composite
  steps:
    - name: Prepare
      id: before
      shell: bash
      run: python3 "$GITHUB_ACTION_PATH/../../scripts/work.py" --half before
      env:
        GITHUB_TOKEN: ${{ github.token }}
        WATCHCLOCK_LEDGER_TOKEN: ${{ inputs.ledger_token }}
        WATCHCLOCK_AGENT_TOKEN: ${{ inputs.agent_token }}
        WATCHCLOCK_TICKET: ${{ inputs.ticket }}
        WATCHCLOCK_BUNDLE: ${{ inputs.bundle }}
        WATCHCLOCK_LEDGER: ${{ inputs.ledger }}
        WATCHCLOCK_CLAUDE_ARGS: ${{ inputs.claude_args }}
        WATCHCLOCK_SETTINGS: ${{ inputs.settings }}
        WATCHCLOCK_ALLOWED_BOTS: ${{ inputs.allowed_bots }}

    # Whether this step is green decides nothing: settle does, from the evidence.
    - name: Claude
      id: claude
      if: steps.before.outputs.decision == 'run' && steps.before.outputs.claude_args != ''
      continue-on-error: true
      uses: anthropics/claude-code-action@24dcd50c0568f0fc9e9211213a4fd2d9eb15c4e0 # v1.0.200
      with:
        prompt: ${{ steps.before.outputs.prompt }}
        claude_args: ${{ steps.before.outputs.claude_args }}
        allowed_bots: ${{ steps.before.outputs.allowed_bots }}
        github_token: ${{ github.token }}
        anthropic_api_key: ${{ inputs.anthropic_api_key }}
        claude_code_oauth_token: ${{ inputs.claude_code_oauth_token }}
        anthropic_federation_rule_id: ${{ inputs.anthropic_federation_rule_id }}
        anthropic_organization_id: ${{ inputs.anthropic_organization_id }}
        anthropic_service_account_id: ${{ inputs.anthropic_service_account_id }}
        anthropic_workspace_id: ${{ inputs.anthropic_workspace_id }}
        anthropic_oidc_audience: ${{ inputs.anthropic_oidc_audience }}
        use_bedrock: ${{ inputs.use_bedrock }}
        use_vertex: ${{ inputs.use_vertex }}
        use_foundry: ${{ inputs.use_foundry }}
        allowed_non_write_users: ${{ inputs.allowed_non_write_users }}
        plugins: ${{ inputs.plugins }}
        plugin_marketplaces: ${{ inputs.plugin_marketplaces }}
        show_full_output: ${{ inputs.show_full_output }}
        path_to_claude_code_executable: ${{ inputs.path_to_claude_code_executable }}
        path_to_bun_executable: ${{ inputs.path_to_bun_executable }}

    - name: Command
      id: command
      if: steps.before.outputs.decision == 'run' && steps.before.outputs.claude_args == ''
      continue-on-error: true
      shell: bash
      run: exec python3 "$GITHUB_ACTION_PATH/../../scripts/run.py" --gated
      env:
        GITHUB_TOKEN: ${{ github.token }}
        WATCHCLOCK_LEDGER_TOKEN: ${{ inputs.ledger_token }}
        WATCHCLOCK_NAME: ${{ steps.before.outputs.name }}

    - name: Bundle
      if: always() && steps.before.outputs.decision == 'run'
      shell: bash
      # -E, because PYTHONPATH may name the workspace, where the agent has written.
      run: python3 -E "$GITHUB_ACTION_PATH/../../scripts/work.py" --half after
      env:
        GITHUB_TOKEN: ${{ github.token }}
        WATCHCLOCK_LEDGER_TOKEN: ${{ inputs.ledger_token }}
        WATCHCLOCK_AGENT_TOKEN: ${{ inputs.agent_token }}
        WATCHCLOCK_TICKET: ${{ inputs.ticket }}
        WATCHCLOCK_BUNDLE: ${{ inputs.bundle }}
        WATCHCLOCK_STATUS: ${{ steps.before.outputs.claude_args != '' && steps.claude.outcome || steps.command.outcome }}
        WATCHCLOCK_EXECUTION_FILE: ${{ steps.claude.outputs.execution_file }}
        # These are kept out of the bundle, and the one that Claude refused is named.
        ANTHROPIC_API_KEY: ${{ inputs.anthropic_api_key || env.ANTHROPIC_API_KEY }}
        CLAUDE_CODE_OAUTH_TOKEN: ${{ inputs.claude_code_oauth_token || env.CLAUDE_CODE_OAUTH_TOKEN }}
        CLAUDE_CODE_USE_BEDROCK: ${{ inputs.use_bedrock == 'true' && '1' || '' }}
        CLAUDE_CODE_USE_VERTEX: ${{ inputs.use_vertex == 'true' && '1' || '' }}
        CLAUDE_CODE_USE_FOUNDRY: ${{ inputs.use_foundry == 'true' && '1' || '' }}
        ANTHROPIC_FEDERATION_RULE_ID: ${{ inputs.anthropic_federation_rule_id }}
